/* What NVRTC and hiprtc have in common. */
#ifndef SGM_CUDA_COMPILER_H
#define SGM_CUDA_COMPILER_H

#include "backends/cuda/api.h"
#include "base/cache.h"

typedef struct sgm_cuda_compilation {
    const sgm_cuda_compiler *compiler;
    const char *compiler_name; /* for messages */
    const char *const *options;
    int option_count;
    /* Which of the compiler's outputs is wanted. */
    int (*output_size)(void *program, size_t *size);
    int (*output)(void *program, char *bytes);
} sgm_cuda_compilation;

/* Free the binary's data even if this fails. */
sgm_status sgm_cuda_compile(const sgm_cuda_compilation *job, const char *source, const char *name,
                            sgm_blob *binary);

#endif
