/* Averages over segments: what their plans, their cutter and their pieces share. */
#ifndef SGM_SPECTRUM_AVERAGE_H
#define SGM_SPECTRUM_AVERAGE_H

#include "ops/spectrum/spectrum.h"

/* A spectrum's `parts`. */
enum {
    SGM_PARTS_POWER = 1,
    SGM_PARTS_CROSS = 2,     /* the real and the imaginary part */
    SGM_PARTS_COHERENCE = 4, /* those, and both powers */
};

/* A piece is one batch of segments: some rows, a run of their segments, and the bins from its
 * output_position on. The runs of one average are equal but for the last, and follow each other on
 * one queue. These are its `sizes`. */
enum {
    SGM_RUN_INDEX,
    SGM_RUN_SEGMENTS,
    SGM_ALL_SEGMENTS,
};

/* The scratch that one row of a piece takes. */
typedef struct sgm_average_room {
    int64_t batch; /* bytes for the run's spectra */
    int64_t kept;  /* bytes that last from one run to the next */
} sgm_average_room;

sgm_average_room sgm_average_room_for(const sgm_solver *solver, const sgm_piece *piece);

sgm_status sgm_average_run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece);
sgm_status sgm_average_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive);

#endif
