/* Finding the catalogue's example problems. */
#ifndef TESTS_EXAMPLES_H
#define TESTS_EXAMPLES_H

#include "catalogue/call.h"

#include <string.h>

static inline const sgm_examples *examples_of(const char *operation)
{
    int index = 0;
    while (strcmp(sgm_examples_at(index)->operation, operation) != 0)
        index++;
    return sgm_examples_at(index);
}

/* An example with no more than that many channels and samples, and with small matrices. */
static inline sgm_kernel_options small_problem(const sgm_examples *examples, int index,
                                               int64_t channels, int64_t samples)
{
    sgm_kernel_options problem = sgm_example_problem(examples, index);
    problem.channels = sgm_min(problem.channels, channels);
    problem.samples = sgm_min(problem.samples, samples);
    const bool has_matrices = problem.sizes[1] > 0;
    for (int i = 0; i < SGM_KERNEL_SIZES; i++) {
        if (i > 0 && problem.sizes[i] == 0)
            problem.sizes[i] = problem.sizes[i - 1];
        if (has_matrices && problem.sizes[i] > 200)
            problem.sizes[i] = 70;
    }
    return problem;
}

#endif
