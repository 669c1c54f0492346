/* Sample conversion: what the operation's files share. */
#ifndef SGM_CONVERT_CONVERT_H
#define SGM_CONVERT_CONVERT_H

#include "plan/operation.h"
#include "sigmill/convert.h"

typedef struct sgm_conversion {
    sgm_type precision;
    int64_t channels;
    double scales[]; /* the gains, then the offsets */
} sgm_conversion;

/* sgm_convert_plan(), short of making the plan. */
sgm_status sgm_convert_problem(const sgm_array *input, const sgm_array *output,
                               const sgm_convert_options *options, sgm_problem *problem);

/* Puts the scales in the solver's first table. */
sgm_status sgm_convert_prepare(sgm_solver *solver);

extern const sgm_candidate *const sgm_convert_cpu_candidates[];
extern const sgm_candidate *const sgm_convert_gpu_candidates[];
extern const char sgm_convert_kernel[];

#endif
