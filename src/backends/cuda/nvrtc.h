/* Compiling with NVRTC, which needs no GPU. */
#ifndef SGM_CUDA_NVRTC_H
#define SGM_CUDA_NVRTC_H

#include "base/cache.h"
#include "sigmill/status.h"

/* Loads it, and gives its version as major * 10 + minor. The first call decides which is loaded:
 * none newer than `newest_major`, since a driver cannot run a later major version's code. */
sgm_status sgm_nvrtc_load(int newest_major, int *version);

/* What to compile for a GPU of compute capability major * 10 + minor: "sm_90", or for one that is
 * newer than the compiler, assembly that the driver finishes ("compute_90"). */
sgm_status sgm_nvrtc_target(int capability, char *target, size_t size);

sgm_status sgm_nvrtc_compile(const char *source, const char *name, const char *target,
                             sgm_blob *binary);

#endif
