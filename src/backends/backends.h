/* The table of back ends, and the choice that "auto" makes. */
#ifndef SGM_BACKENDS_BACKENDS_H
#define SGM_BACKENDS_BACKENDS_H

#include "device/device.h"

extern const sgm_backend sgm_cpu_backend;
extern const sgm_backend sgm_cuda_backend;
extern const sgm_backend sgm_hip_backend;
extern const sgm_backend sgm_opencl_backend;
extern const sgm_backend sgm_webgpu_backend;

/* What a job asks of a device, roughly. */
typedef struct sgm_cost {
    double operations;     /* floating-point operations */
    double bytes;          /* read and written */
    double transfer_bytes; /* that would cross to and from a GPU */
    bool float64;
    bool wants_float64; /* a device without it would be less accurate, or refuse */
} sgm_cost;

/* About how long the job computes on a device, without transfers. */
double sgm_cost_seconds(const sgm_device *device, const sgm_cost *cost);

/* The device itself, or for "auto" the one that should finish first, which lives as long as
 * `device` does. Fails if the job needs float64 and a named device has none. */
sgm_status sgm_device_resolve(sgm_device *device, const sgm_cost *cost, sgm_device **resolved);

/* The first real GPU that opens, fed by `host`; NULL if there is none. */
sgm_device *sgm_open_best_gpu(sgm_device *host);

#endif
