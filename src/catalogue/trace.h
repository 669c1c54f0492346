/* What a problem launches, as found by running it on a recorder. */
#ifndef SGM_CATALOGUE_TRACE_H
#define SGM_CATALOGUE_TRACE_H

#include "catalogue/examples.h"
#include "plan/operation.h"

#define SGM_MAX_TRACED_KERNELS 8
#define SGM_MAX_ARGUMENT_WORDS 128

/* The first launch of one kernel. */
typedef struct sgm_traced {
    sgm_kernel kernel;
    const void *program; /* tells specialisations apart, on one recorder */
    sgm_kernel_options problem;
    sgm_kernel_form form; /* without its options, which are `problem` */
    int64_t groups;
    sgm_kernel_buffer buffers[SGM_MAX_BINDINGS];
    int buffer_count;
    uint32_t arguments[SGM_MAX_ARGUMENT_WORDS];
    int argument_words;
} sgm_traced;

typedef struct sgm_trace {
    sgm_traced kernels[SGM_MAX_TRACED_KERNELS];
    int kernel_count, launches;
    const char *others[SGM_MAX_CANDIDATES]; /* the other candidates that would take the problem */
    int other_count;
} sgm_trace;

sgm_status sgm_trace_problem(sgm_device *recorder, const sgm_examples *examples,
                             const sgm_kernel_options *problem, sgm_trace *trace);

/* NULL if the kernel was not launched. */
const sgm_traced *sgm_trace_find(const sgm_trace *trace, const char *name);

#endif
