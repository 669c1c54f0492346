/* Pointwise functions: what the operation's files share. */
#ifndef SGM_POINTWISE_POINTWISE_H
#define SGM_POINTWISE_POINTWISE_H

#include "plan/operation.h"
#include "plan/reach.h"
#include "sigmill/pointwise.h"

/* An angle as a binary fraction of a turn. Whole turns overflow and vanish, so a multiple of one is
 * exact however large. */
typedef __uint128_t sgm_turn;

typedef struct sgm_pointwise {
    sgm_reach reach; /* first, for sgm_fir_needs() */
    sgm_pointwise_function function;
    double low, high;
    sgm_turn step; /* of the oscillator, from one sample to the next */
} sgm_pointwise;

sgm_status sgm_pointwise_check(sgm_type input, const sgm_pointwise_options *options);
sgm_type sgm_pointwise_type(sgm_type input, sgm_pointwise_function function);
sgm_reach sgm_pointwise_reach(const sgm_pointwise_options *options);

/* The floating-point operations for each output, roughly. */
double sgm_pointwise_operations(sgm_pointwise_function function);

/* sgm_pointwise_plan(), short of making the plan. */
sgm_status sgm_pointwise_problem(const sgm_array *input, const sgm_pointwise_options *options,
                                 sgm_problem *problem);

static inline bool sgm_has_neighbours(sgm_pointwise_function function)
{
    return function >= SGM_POINTWISE_FM;
}

/* The input sample that the piece's first output belongs to. */
static inline int64_t sgm_pointwise_first(const sgm_pointwise *own, const sgm_piece *piece)
{
    return sgm_has_neighbours(own->function) ? piece->output_position - piece->input_position : 0;
}

extern const sgm_candidate *const sgm_pointwise_cpu_candidates[];
extern const sgm_candidate *const sgm_pointwise_gpu_candidates[];
extern const char sgm_pointwise_kernel[];

#endif
