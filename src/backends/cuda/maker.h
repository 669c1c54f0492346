/* What differs between NVIDIA's CUDA and AMD's HIP. cuda.c is the rest of both back ends. */
#ifndef SGM_CUDA_MAKER_H
#define SGM_CUDA_MAKER_H

#include "backends/cuda/api.h"
#include "device/device.h"

typedef struct sgm_cuda_device {
    int id;
    void *context;   /* CUDA's, once the device is open */
    char target[64]; /* what to compile for */
} sgm_cuda_device;

/* Functions that return an int return the driver's result. */
typedef struct sgm_cuda_maker {
    const char *name; /* for messages */
    const sgm_cuda_driver *driver;
    int constants[SGM_CUDA_CONSTANT_COUNT];

    /* Loads the driver. Fails, saying why, rather than counting no device. */
    sgm_status (*count)(int *count);
    /* The words for a call's failure; NULL if there are none. */
    const char *(*explain)(int result);
    /* Loads the compiler, and fills own->target and device->driver. */
    sgm_status (*choose_target)(sgm_device *device, sgm_cuda_device *own);
    sgm_status (*compile)(const char *source, const char *name, const char *target,
                          sgm_blob *binary);

    /* Makes the device this thread's current one, and afterwards restores the one before. */
    int (*enter)(const sgm_cuda_device *own);
    void (*leave)(const sgm_cuda_device *own);

    /* These are NULL where there is nothing to do. */
    int (*retain)(sgm_cuda_device *own);
    void (*release)(sgm_cuda_device *own);
    int (*allow_shared)(void *function, int bytes);
} sgm_cuda_maker;

extern const sgm_cuda_maker sgm_nvidia, sgm_amd;

/* The status for a driver's result. `doing` follows "failed in". */
sgm_status sgm_cuda_check(const sgm_cuda_maker *maker, int result, const char *doing);

#endif
