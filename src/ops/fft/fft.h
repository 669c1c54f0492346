/* FFTs: what the operation's files share. */
#ifndef SGM_FFT_FFT_H
#define SGM_FFT_FFT_H

#include "sigmill/fft.h"
#include "transform/candidates.h"

/* A plan transforms the last axis that was listed itself, and holds a plan for each other one. */
typedef struct sgm_fft {
    sgm_transforming work;
    sgm_fft_kind kind;
    int axis;
    sgm_array input, output; /* the planned shapes */
    sgm_plan *others[SGM_MAX_AXES - 1];
    int other_count;
} sgm_fft;

/* The same elements with `axis` last, and the others from the widest stride of `like` to the
 * narrowest, so that as many as can be are walked with one stride. */
sgm_array sgm_fft_turned(const sgm_array *array, int axis, const sgm_array *like);

sgm_status sgm_fft_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive);

/* An operation's `check`, for calls that must have the planned lengths. */
sgm_status sgm_fft_check_lengths(const sgm_problem *problem, const sgm_piece *call);

/* The frames of a piece's operands from `first` on. */
sgm_frames sgm_fft_frames(const sgm_piece *piece, int first, int count);

sgm_status sgm_fft_check_length(int64_t length);

#endif
