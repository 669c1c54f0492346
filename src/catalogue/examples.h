/* Problems that make the operations launch their kernels. This is all that the catalogue is told;
 * it learns the rest by running them. */
#ifndef SGM_CATALOGUE_EXAMPLES_H
#define SGM_CATALOGUE_EXAMPLES_H

#include "device/queue.h"
#include "sigmill/kernels.h"
#include "sigmill/plan.h"

/* A planned problem, and the arrays of one call of it. */
typedef struct sgm_example_call {
    sgm_plan *plan; /* NULL for a copy, which needs none */
    sgm_array arrays[SGM_MAX_OPERANDS];
    int inputs, outputs;
} sgm_example_call;

typedef struct sgm_examples {
    const char *operation;
    int variant;               /* tells apart operations that share `plan` */
    const char *sizes_are;     /* NULL if it has no sizes */
    const char *table_is;      /* what its table of constants holds, if it has one */
    bool converts;             /* whether the output's type and layout can be chosen */
    int64_t channels, samples; /* of a typical call; no samples if its sizes settle them */
    /* Sets the arrays' shapes, and plans by the rule of thumb unless a candidate is named. */
    sgm_status (*plan)(sgm_device *device, const sgm_kernel_options *problem, int variant,
                       sgm_example_call *call);
    /* Enough to reach each #if of its kernels, the most usual first. Ends with one of no type. */
    const sgm_kernel_options *problems;
} sgm_examples;

/* Those of each operation in turn; NULL past the last. */
const sgm_examples *sgm_examples_at(int index);

#endif
