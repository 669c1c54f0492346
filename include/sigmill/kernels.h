/* The catalogue of GPU kernels, and their source for use outside the library. It needs no GPU: a
 * problem is planned and run on a device that only takes note of what it is asked to launch. */
#ifndef SIGMILL_KERNELS_H
#define SIGMILL_KERNELS_H

#include "sigmill/array.h"

SGM_BEGIN_DECLS

#define SGM_KERNEL_SIZES 3

/* A problem, which decides how a kernel is specialised. What is NULL or 0 is taken from the
 * kernel's first form that suits the rest, except that layouts are planar unless set. */
typedef struct sgm_kernel_options {
    size_t size;
    const char *operation; /* one of those that use the kernel */
    const char *candidate; /* NULL prefers the rule of thumb's */
    sgm_type type;         /* of the input */
    sgm_type output_type;  /* for an operation that lets you choose it */
    sgm_layout layout, output_layout;
    int64_t channels, samples;       /* of the input */
    int64_t sizes[SGM_KERNEL_SIZES]; /* see a form's `sizes_are`; a 0 repeats the one before */
    int64_t shared_limit;            /* bytes a group may use; 0 for the target's usual limit */
} sgm_kernel_options;

/* clang-format off */
#define SGM_KERNEL_DEFAULTS {sizeof(sgm_kernel_options), NULL, NULL, SGM_NO_TYPE, SGM_NO_TYPE, \
                             SGM_PLANAR, SGM_PLANAR, 0, 0, {0, 0, 0}, 0}
/* clang-format on */

/* One specialisation of a kernel. Its strings are constants. */
typedef struct sgm_kernel_form {
    const sgm_kernel_options *options; /* what exports it */
    const char *sizes_are;             /* "taps", or NULL if the operation has no sizes */
    int group_size;                    /* threads */
    int64_t shared_bytes;              /* a group */
    double operations_a_byte; /* the problem's floating-point operations over its traffic */
    bool bound_by_arithmetic; /* rather than by memory, on a middling GPU */
} sgm_kernel_form;

typedef struct sgm_kernel_info {
    const char *name;
    const char *summary;
    const sgm_type *types; /* all that it takes as input */
    int type_count;
    const sgm_kernel_form *const *forms; /* a selection of its range, the most usual first */
    int form_count;
} sgm_kernel_info;

/* Calls `visit` for each kernel. The info lasts as long as that call. */
SGM_API sgm_status sgm_kernel_list(void (*visit)(void *user, const sgm_kernel_info *info),
                                   void *user);

typedef struct sgm_kernel_buffer {
    char contents[160]; /* in words */
    int64_t bytes;      /* kernels read whole 16-byte words, so this is a multiple of 16 */
    bool by_value;      /* CUDA and HIP take these bytes themselves, in place of a pointer */
} sgm_kernel_buffer;

/* A kernel that stands alone, and the launch that solves the problem of `form->options`. */
typedef struct sgm_kernel_source {
    char *text; /* opens with a comment on launching it; for SPIR-V, the GLSL that it is from */
    uint32_t *spirv; /* NULL for other targets */
    size_t spirv_words;
    const char *entry; /* the function to launch */
    const sgm_kernel_form *form;
    int64_t groups;
    const sgm_kernel_buffer *buffers; /* by slot */
    int buffer_count;
    uint32_t *arguments; /* the struct that goes in the slot after the buffers */
    int argument_words;
    int launches; /* that the library makes for this problem; with more than 1, this is one step */
} sgm_kernel_source;

/* `target` is "cuda", "hip", "opencl", "metal", "glsl", "spirv", or "slang", whose compiler makes
 * WGSL. Metal and WGSL have no float64, and SPIR-V needs shaderc, which is loaded on first use. */
SGM_API sgm_status sgm_kernel_export(const char *name, const char *target,
                                     const sgm_kernel_options *options, sgm_kernel_source **source);

SGM_API void sgm_kernel_source_free(sgm_kernel_source *source);

SGM_END_DECLS

#endif
