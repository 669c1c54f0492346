/* Statistics of each channel: what the operations' files share. To the driver a row's results are
 * one wide output sample, which needs all of the row. */
#ifndef SGM_STATISTICS_STATISTICS_H
#define SGM_STATISTICS_STATISTICS_H

#include "ops/statistics/search.h"
#include "plan/operation.h"
#include "sigmill/statistics.h"

/* The `cut`, `check` and `needs` of each of the operations. */
sgm_status sgm_statistics_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive);
sgm_status sgm_statistics_check(const sgm_problem *problem, const sgm_piece *call);
sgm_range sgm_statistics_needs(const sgm_problem *problem, const sgm_piece *call,
                               sgm_range outputs);

#define SGM_STATISTICS_CUTTING                                                               \
    .check = sgm_statistics_check, .needs = sgm_statistics_needs, .cut = sgm_statistics_cut, \
    .cuts_channels = true

sgm_status sgm_statistics_check_input(const sgm_array *input);

/* Adds a checked input, an output of `width` results for each row, and the cost. */
void sgm_statistics_describe(sgm_problem *problem, const sgm_array *input, sgm_type result,
                             int64_t width, double operations_a_value);

/* sgm_moments_merge() but for the RMS, which only sgm_moments_finish() sets. */
void sgm_moments_join(sgm_moments *into, sgm_moments other);
sgm_moments sgm_moments_finish(sgm_moments moments);

/* To and from a plan's output. */
sgm_moments sgm_moments_load(const void *fields, sgm_type type);
void sgm_moments_store(sgm_moments moments, sgm_type type, void *fields);

/* The parameters of quantiles. The MAD and the noise level have the one share 0.5. */
typedef struct sgm_quantiles {
    sgm_quantile_kind kind;
    int64_t count;
    double shares[];
} sgm_quantiles;

sgm_status sgm_check_shares(const double *shares, int64_t count);

/* What the last step multiplies by. Every device rounds a product alike, but not a quotient. */
static inline double sgm_quantile_factor(sgm_quantile_kind kind, sgm_type type)
{
    return kind == SGM_NOISE ? sgm_rounded(1 / SGM_NOISE_DIVISOR, type) : 1;
}

/* One pass of a search for each of a row's shares, over an input that comes in blocks. */
typedef struct sgm_digit_pass {
    sgm_digit digit;
    int64_t shares;
    const sgm_rank_search *searches; /* [rows, shares] */
    sgm_quantile_kind kind;
    const double *centres; /* for SGM_MAD: each row's median */
} sgm_digit_pass;

/* The parameters of the operation that counts: the values in bins, or the digits of a pass. */
typedef struct sgm_tally {
    bool streams; /* a call whose input_position is past 0 adds to its output */
    int64_t bins; /* 0 for digits */
    bool has_ranges;
    sgm_digit_pass pass;
    double ranges[]; /* a low and a high for all rows, or with `has_ranges` for each */
} sgm_tally;

static inline bool sgm_tally_adds(const sgm_tally *tally, const sgm_piece *piece)
{
    return piece->accumulate || (tally->streams && piece->input_position > 0);
}

/* These two plans stream, so their outputs must be on their device. The second's has
 * sgm_pass_width() counts a row, and what the pass points to must outlive it. */
sgm_status sgm_histogram_stream_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_histogram_options *options, sgm_plan **plan);
sgm_status sgm_digit_plan(sgm_device *device, const sgm_array *input, const sgm_digit_pass *pass,
                          sgm_plan **plan);

static inline int64_t sgm_pass_width(const sgm_digit_pass *pass)
{
    return sgm_searches_counted(pass->digit, pass->shares) * sgm_digit_counts(pass->digit);
}

sgm_status sgm_check_bins(int64_t bins);
sgm_status sgm_check_bin_range(double low, double high);

/* NumPy's bins + 1 edges. */
void sgm_bin_edges(double low, double high, int64_t bins, double *edges);

/* The `prepare` of a histogram. Table 0 gets, for each range, the least value of the input's type
 * in each bin, and the least one past the last. */
sgm_status sgm_prepare_thresholds(sgm_solver *solver);

/* The most bits that a digit may have on a GPU, for planar rows. */
#define SGM_GPU_DIGIT_BITS 11

/* Interleaved rows share a group's counts, so their digits are this much shorter. Eight of float32
 * fill a sector of memory. */
#define SGM_GPU_DIGIT_LANES_LOG 3

extern const sgm_candidate *const sgm_moments_cpu_candidates[];
extern const sgm_candidate *const sgm_moments_gpu_candidates[];
extern const sgm_candidate *const sgm_quantile_cpu_candidates[];
extern const sgm_candidate *const sgm_quantile_gpu_candidates[];
extern const sgm_candidate *const sgm_tally_cpu_candidates[];
extern const sgm_candidate *const sgm_tally_gpu_candidates[];

extern const char sgm_moments_parts_kernel[], sgm_moments_merge_kernel[];
extern const char sgm_quantile_digits_kernel[], sgm_quantile_narrow_kernel[];
extern const char sgm_quantile_finish_kernel[], sgm_histogram_bins_kernel[];
extern const char sgm_counts_widen_kernel[];

#endif
