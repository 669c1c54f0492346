/* Checking a call against its plan, and turning its arrays into views. */
#ifndef SGM_PLAN_CALL_H
#define SGM_PLAN_CALL_H

#include "plan/overlap.h"
#include "plan/plan.h"

/* Channel axes that can be walked with one stride in every array become the rows of one block.
 * The remaining, outer axes are looped over. */
typedef struct sgm_blocks {
    sgm_piece first;
    int64_t count;
    int outer_axes;
    int64_t size[SGM_MAX_AXES];
    int64_t stride[SGM_MAX_OPERANDS][SGM_MAX_AXES];
} sgm_blocks;

/* Checks all of a call but its arrays. */
sgm_status sgm_check_call(const sgm_problem *problem, const sgm_call *call);

/* Checks that a device can use the memory of an array whose shape has been checked. An array in a
 * CPU's buffer becomes one of host memory. */
sgm_status sgm_check_array(const sgm_device *device, sgm_array *array, const char *name,
                           bool is_output);

/* Checks the arrays, which are channels of samples. */
sgm_status sgm_call_blocks(const sgm_solver *solver, const sgm_call *call, sgm_blocks *blocks);

sgm_piece sgm_block_at(const sgm_blocks *blocks, int64_t index);

#endif
