/* Polyphase filters: what the operation's files share. */
#ifndef SGM_RESAMPLE_RESAMPLE_H
#define SGM_RESAMPLE_RESAMPLE_H

#include "plan/operation.h"
#include "plan/reach.h"
#include "sigmill/resample.h"

/* y[j] = sum of taps[j * down + centre - k * up] x[k], with the ratio in its lowest terms. */
typedef struct sgm_polyphase {
    sgm_reach reach;
    int64_t centre;
    bool has_tail; /* the outputs go on for as long as the taps touch the signal */
    int64_t tap_count;
    double taps[];
} sgm_polyphase;

/* The reach of a resampler, which also checks its options. */
sgm_status sgm_resample_reach(const sgm_resample_poly_options *options, sgm_reach *reach);

/* sgm_resample_poly_plan(), short of making the plan. */
sgm_status sgm_resample_problem(const sgm_array *input, const sgm_resample_poly_options *options,
                                sgm_problem *problem);

/* The problem of keeping every `factor`-th result of a low-pass by firwin's defaults. */
sgm_status sgm_fir_decimation_problem(const sgm_array *input, int64_t factor, int64_t tap_count,
                                      sgm_phase phase, sgm_problem *problem);

/* The taps repeat their pattern every `up` outputs, so candidates count from the last such place.
 * That keeps their numbers small, however far into a recording they work. */
typedef struct sgm_origin {
    int64_t skipped; /* outputs from there to the first that is wanted */
    int64_t input;   /* the sample of the piece that lies there; may be negative */
} sgm_origin;

static inline sgm_origin sgm_origin_of(const sgm_polyphase *filter, const sgm_piece *piece,
                                       int64_t output)
{
    const int64_t position = piece->output_position + output;
    return (sgm_origin){position % filter->reach.up,
                        position / filter->reach.up * filter->reach.down - piece->input_position};
}

/* The samples that an output's taps touch, both counted from an origin. There may be none. */
static inline sgm_range sgm_touched(const sgm_polyphase *filter, int64_t output)
{
    const int64_t up = filter->reach.up;
    const int64_t place = output * filter->reach.down + filter->centre;
    const int64_t end = place / up + 1;
    return (sgm_range){end - (filter->tap_count - place % up + up - 1) / up, end};
}

/* The most taps that an output has. */
static inline int64_t sgm_taps_an_output(const sgm_polyphase *filter)
{
    return sgm_divide_up(filter->tap_count, filter->reach.up);
}

extern const sgm_candidate *const sgm_resample_cpu_candidates[];
extern const sgm_candidate *const sgm_resample_gpu_candidates[];
extern const char sgm_resample_direct_kernel[];
extern const char sgm_resample_banded_kernel[];

#endif
