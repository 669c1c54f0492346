/* Compiling with hiprtc, which needs no GPU. */
#ifndef SGM_CUDA_HIPRTC_H
#define SGM_CUDA_HIPRTC_H

#include "base/cache.h"
#include "sigmill/status.h"

/* The first call decides which is loaded: none newer than HIP `newest_major`, since a runtime may
 * not know a later one's format of code. */
sgm_status sgm_hiprtc_load(int newest_major);

/* `target` is like "gfx1100" or "gfx90a:xnack-". */
sgm_status sgm_hiprtc_compile(const char *source, const char *name, const char *target,
                              sgm_blob *binary);

#endif
