/* The arrays that most example problems have. */
#ifndef SGM_CATALOGUE_EXAMPLES_ARRAYS_H
#define SGM_CATALOGUE_EXAMPLES_ARRAYS_H

#include "catalogue/examples.h"

#define SGM_EXAMPLE_RECORDING .channels = 64, .samples = 1 << 20

static inline sgm_array sgm_example_samples(const sgm_kernel_options *problem, sgm_type type,
                                            sgm_layout layout)
{
    return (layout == SGM_PLANAR ? sgm_planar : sgm_interleaved)(NULL, type, problem->channels,
                                                                 problem->samples);
}

static inline sgm_example_call sgm_example_one_to_one(const sgm_kernel_options *problem,
                                                      sgm_array output)
{
    return (sgm_example_call){
        .arrays = {sgm_example_samples(problem, problem->type, problem->layout), output},
        .inputs = 1,
        .outputs = 1,
    };
}

#endif
