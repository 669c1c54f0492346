/* Gaussian kernel density estimates of many data sets at once, with the numbers of R's density():
 * the values are binned linearly on a grid, smoothed, and interpolated at evenly spaced points. */
#ifndef SIGMILL_DENSITY_H
#define SIGMILL_DENSITY_H

#include "sigmill/plan.h"

#include <math.h>

SGM_BEGIN_DECLS

#define SGM_MAX_DENSITY_POINTS 65536

/* A set's summary. NaN and infinities are left out of everything, so NaN can pad shorter sets. */
typedef enum sgm_density_field {
    SGM_DENSITY_COUNT, /* of the values that are left; float32 rounds it past 2^24 */
    SGM_DENSITY_MIN,
    SGM_DENSITY_LOWER_QUARTILE, /* quantile p lies at p * (count - 1) among the sorted values */
    SGM_DENSITY_MEDIAN,
    SGM_DENSITY_UPPER_QUARTILE,
    SGM_DENSITY_MAX,
    SGM_DENSITY_MEAN,
    SGM_DENSITY_DEVIATION, /* the standard deviation, whose divisor is count - 1 */
    SGM_DENSITY_BANDWIDTH,
    SGM_DENSITY_FROM, /* point i of the curve lies at from + i * ((to - from) / (points - 1)) */
    SGM_DENSITY_TO,
    SGM_DENSITY_PEAKS, /* how many the curve has, which may be more than there is room for */
    SGM_DENSITY_FIELDS,
} sgm_density_field;

/* A peak is a point above both its neighbours, or the first point of a flat top. If none passes
 * the threshold, the first highest point is the one peak, even at an end, unless all are 0. */
typedef enum sgm_density_peak_field {
    SGM_DENSITY_PEAK_POSITION,
    SGM_DENSITY_PEAK_HEIGHT,
    SGM_DENSITY_PEAK_POINT, /* its index in the curve */
    SGM_DENSITY_PEAK_FIELDS,
} sgm_density_peak_field;

typedef struct sgm_density_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    /* Set j of a channel is its `segment` samples from j * hop on, or as many of them as there are.
     * With a segment of 0, each channel is one set. A hop of 0 is a whole segment. */
    int64_t segment, hop;
    /* The Gaussian's standard deviation. 0 is R's bw.nrd0: 0.9 count^(-1/5) times the first of
     * these that is not 0: min(deviation, interquartile range / 1.34), deviation, |mean|, 1. */
    double bandwidth;
    double adjust;   /* multiplies the bandwidth */
    double from, to; /* the curve's ends; NAN is `cut` bandwidths past the outermost value */
    double cut;
    int64_t points; /* R's n. Past 512, the time for smoothing grows with its square */
    /* The share of the curve's maximum that a peak must pass, from 0 to 1. It is at least the
     * type's accuracy, 2e-6 or 1e-13. */
    double peak_threshold;
    int64_t peak_room; /* peaks to store for each set; points / 2 is always enough */
    bool curves;       /* whether the curves are an output */
    bool skip_zeros;   /* leave out zeros too */
} sgm_density_options;

/* clang-format off */
#define SGM_DENSITY_DEFAULTS \
    {sizeof(sgm_density_options), NULL, SGM_TUNE_AUTO, 0, 0, 0, 1, NAN, NAN, 3, 512, 0, 0, true, false}
/* clang-format on */

/* Plans the densities of the sets in arrays like `input`, which is float32 or float64. A call has
 * one to three outputs of that type, in this order, with no gaps within one set's part:
 *
 *     summaries  [channels..., sets, SGM_DENSITY_FIELDS]
 *     curves     [channels..., sets, points]                              if `curves`
 *     peaks      [channels..., sets, peak_room, SGM_DENSITY_PEAK_FIELDS]  if `peak_room` is not 0
 *
 * They have the axis of sets only with a `segment`, and then receive the sets from the call's
 * output_position on, of an input that holds the samples from input_position on. Peaks are stored
 * from left to right until the room is used up, and any room that is left is NaN.
 *
 * What is not defined is NaN: all but the counts for an empty set, and the deviation and the rule's
 * bandwidth for one value. Such a set has a curve of NaN and no peaks, as has one whose `to` is
 * less than its `from`, or whose curve the type cannot hold. */
SGM_API sgm_status sgm_density_plan(sgm_device *device, const sgm_array *input,
                                    const sgm_density_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
