/* GLSL to SPIR-V through shaderc, which is loaded on first use. It needs no GPU. */
#ifndef SGM_WEBGPU_SPIRV_H
#define SGM_WEBGPU_SPIRV_H

#include "base/cache.h"
#include "sigmill/status.h"

extern const char sgm_glsl_prelude_kernel[];

/* Fails, saying what to install, if there is no shaderc. */
sgm_status sgm_spirv_load(void);

/* Compiles and optimises a compute shader whose entry point is main(). `name` is for messages. */
sgm_status sgm_spirv_compile(const char *source, const char *name, sgm_blob *binary);

#endif
