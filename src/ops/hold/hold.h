/* A change of rate for one digital channel, whose values mean nothing in between.
 *
 * Output j spans the inputs from j * down / up to (j + 1) * down / up, both rounded down. It is the
 * first of them that differs from the input before it, or else the value that is held there. A
 * pulse therefore survives however short it is. Only real parts are compared. */
#ifndef SGM_HOLD_HOLD_H
#define SGM_HOLD_HOLD_H

#include "plan/operation.h"
#include "plan/reach.h"

sgm_reach sgm_hold_reach(int64_t up, int64_t down);

/* The types are real or complex, and of one precision. A call gives both positions, and an input
 * that covers its outputs' reach as far as the signal does. */
sgm_status sgm_hold_plan(sgm_device *device, sgm_type from, sgm_type to, int64_t up, int64_t down,
                         sgm_plan **plan);

#endif
