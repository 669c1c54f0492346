/* Compiled kernels, kept with their device and in the disk cache. */
#ifndef SGM_DEVICE_PROGRAM_H
#define SGM_DEVICE_PROGRAM_H

#include "device/kernel.h"

typedef struct sgm_program {
    sgm_kernel kernel;
    void *handle; /* the back end's own */
    struct sgm_program *next;
} sgm_program;

/* The whole text that is compiled: the #defines, a prelude, the dialect's common part and the
 * kernel. Release it with free(). */
sgm_status sgm_program_source(const char *prelude, const sgm_kernel *kernel, char **source);

/* The handle lives as long as the device. */
sgm_status sgm_program_get(sgm_device *device, const sgm_kernel *kernel, void **handle);

void sgm_free_programs(sgm_device *device);

#endif
