/* What the files of the OpenCL back end share. */
#ifndef SGM_OPENCL_OPENCL_H
#define SGM_OPENCL_OPENCL_H

#include "backends/opencl/api.h"
#include "device/kernel.h"

/* Filled once, by the first sgm_opencl_count(). */
extern sgm_opencl_api sgm_cl;

typedef struct sgm_opencl_device {
    void *platform, *id, *context;
    void *mapping_queue; /* maps and unmaps pinned memory */
} sgm_opencl_device;

sgm_status sgm_opencl_check(int32_t result, const char *doing);

/* discovery.c */
sgm_status sgm_opencl_count(int *count);
sgm_status sgm_opencl_describe(sgm_device *device);

/* program.c */
sgm_status sgm_opencl_build(sgm_device *device, const sgm_kernel *kernel, const char *source,
                            void **program, sgm_blob *binary);
sgm_status sgm_opencl_load(sgm_device *device, const sgm_kernel *kernel, const sgm_blob *binary,
                           void **program);
void sgm_opencl_unload(sgm_device *device, void *program);
sgm_status sgm_opencl_launch(sgm_queue *queue, void *program, const sgm_kernel *kernel,
                             const sgm_launch *launch);

#endif
