/* Cutting a call into pieces. */
#ifndef SGM_PLAN_SPLIT_H
#define SGM_PLAN_SPLIT_H

#include "plan/plan.h"

/* The size of each piece but the last. */
typedef struct sgm_split {
    int64_t rows, outputs;
    int64_t inputs; /* less than the outputs need only if the operation folds */
} sgm_split;

/* Whether the operand goes through scratch: from the host to a GPU, or into the plan's layout. */
bool sgm_is_staged(const sgm_solver *solver, const sgm_piece *piece, int operand);

/* Whether such pieces gain from several queues, as they do if an operand crosses to a GPU. */
bool sgm_wants_lanes(const sgm_solver *solver, const sgm_piece *piece);

/* How many times too large a piece is: for what is wanted, and for what the device can take. */
typedef struct sgm_excess {
    double wanted, possible;
} sgm_excess;

/* Staged operands are wanted within the device's staging size, and all within `wanted_bytes`. */
sgm_excess sgm_operand_excess(const sgm_solver *solver, const sgm_piece *piece, int operand,
                              int64_t wanted_bytes);

/* Pieces of an operation that has a reach are sized by their outputs. Where those are far fewer
 * than the inputs, as for a median, `wanted_bytes` is to be only this share of a piece's bytes. */
double sgm_output_share(const sgm_operation *operation, double input_bytes, double output_bytes);

/* Finds pieces that fit the device. Where it can, it also keeps them to what is wanted. */
sgm_status sgm_split_choose(const sgm_solver *solver, const sgm_piece *call, int64_t wanted_bytes,
                            sgm_split *split);

sgm_range sgm_inputs_needed(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs);

sgm_piece sgm_piece_part(const sgm_problem *problem, const sgm_piece *call, sgm_range rows,
                         sgm_range inputs, sgm_range outputs);

#endif
