/* FIR filters: what the operation's files share. */
#ifndef SGM_FIR_FIR_H
#define SGM_FIR_FIR_H

#include "plan/operation.h"
#include "plan/reach.h"

/* y[t] = sum of weights[k] x[t - reach.before + k]: the taps, last first. */
typedef struct sgm_fir {
    sgm_reach reach;
    int64_t tap_count;
    int64_t records; /* if not 0, the weights are a record for each channel, or one for all */
    double weights[];
} sgm_fir;

/* A record is one channel's own filter, of up to `tap_count` weights. */
enum {
    SGM_RECORD_SKIP,  /* the samples within the reach that lie before its first weight's */
    SGM_RECORD_COUNT, /* of its weights */
    SGM_RECORD_WEIGHTS,
};

static inline int64_t sgm_fir_record_size(const sgm_fir *fir)
{
    return SGM_RECORD_WEIGHTS + fir->tap_count;
}

/* The values in `weights`. */
static inline int64_t sgm_fir_table_size(const sgm_fir *fir)
{
    return fir->records > 0 ? fir->records * sgm_fir_record_size(fir) : fir->tap_count;
}

/* float32 sums of more terms than this go in blocks, which keeps the error near 1e-6. */
#define SGM_FIR_BLOCK_TAPS 1024

sgm_reach sgm_fir_reach(const sgm_fir_options *options);

/* `what` is the operation, for the message. */
sgm_status sgm_check_filter_input(const sgm_array *input, const char *what);

sgm_status sgm_check_edge(sgm_edge edge);
sgm_status sgm_check_tap_count(const double *taps, int64_t count);

/* Checks that `count` taps, of `parts` values each, are finite in a real type. */
sgm_status sgm_check_taps(const double *taps, int64_t count, int parts, sgm_type type);

/* The floating-point operations for each output, roughly. */
double sgm_fir_operations(const sgm_fir_options *options);

/* sgm_fir_plan(), short of making the plan. */
sgm_status sgm_fir_problem(const sgm_array *input, const sgm_fir_options *options,
                           sgm_problem *problem);

/* An operation's `needs`, where its parameters begin with an sgm_reach. */
sgm_range sgm_fir_needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs);

/* The input sample that the piece's first output multiplies by the first weight. */
static inline int64_t sgm_fir_first_input(const sgm_fir *fir, const sgm_piece *piece)
{
    return piece->output_position - piece->input_position - fir->reach.before;
}

extern const sgm_candidate *const sgm_fir_cpu_candidates[];
extern const sgm_candidate *const sgm_fir_gpu_candidates[];
extern const sgm_candidate *const sgm_delay_cpu_candidates[]; /* those that take records */
extern const sgm_candidate *const sgm_delay_gpu_candidates[];
extern const sgm_candidate sgm_fir_gpu_fft_16, sgm_fir_gpu_fft_32;
extern const char sgm_fir_direct_kernel[];
extern const char sgm_fir_repair_kernel[];
extern const char sgm_fir_tiled_kernel[];

#endif
