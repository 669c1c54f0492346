/* The driver, which runs every call. */
#ifndef SGM_PLAN_DRIVER_H
#define SGM_PLAN_DRIVER_H

#include "plan/call.h"
#include "plan/split.h"

/* sgm_submit(), for a call of this library's own size. */
sgm_status sgm_drive_call(const sgm_solver *solver, const sgm_call *call);

/* The rest is for an operation's `cut`. */

/* The cutter of operations that have none of their own. */
sgm_status sgm_cut_channels(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive);

/* Its last step, which runs each block's rows in the order of time. Pieces that depend on each
 * other must not overlap. */
sgm_status sgm_drive_blocks(sgm_drive *drive, const sgm_blocks *blocks, sgm_split split,
                            bool may_overlap);

/* For a call that is made of other calls: sgm_drive_call() with any cutter, and the queue to make
 * them on. */
sgm_status sgm_drive_call_with(const sgm_solver *solver, const sgm_call *call, sgm_cutter cut);
sgm_queue *sgm_drive_queue(const sgm_drive *drive);

/* The size to keep a piece's operands to, for the sake of progress reports. */
int64_t sgm_drive_wanted_bytes(const sgm_drive *drive);

/* Comes before the first piece. `work` is that of all pieces, in any unit. They are `overlapped` if
 * there are several and sgm_wants_lanes() holds. */
sgm_status sgm_drive_begin(sgm_drive *drive, double work, bool overlapped);

/* Stages and queues a piece. Unless it `is_last`, the next one accumulates into its outputs. */
sgm_status sgm_drive_piece(sgm_drive *drive, const sgm_piece *piece, bool is_last, double work);

#endif
