/* Flow cytometry: preparing events, and quality control by PeacoQC (Emmaneel et al. 2022,
 * Cytometry A 101:325-338), with the results of its R package.
 *
 * Events are an array of [channels, events] of any real type and strides; the rows of an FCS file
 * are sgm_interleaved(). All arithmetic is float64. A mask has a byte for each event, and 1 keeps
 * it. Only sgm_peacoqc() computes on a GPU: the others take host arrays, and use just the host
 * threads of their device. */
#ifndef SIGMILL_CYTOMETRY_H
#define SIGMILL_CYTOMETRY_H

#include "sigmill/device.h"

SGM_BEGIN_DECLS

/* Filters, for raw values */

typedef struct sgm_margin_options {
    size_t size;
    const int64_t *channels; /* those to look at; NULL for all */
    int64_t channel_count;
    /* The instrument's range, for each of those. NULL for `min_range` is what R's reader gives a
     * linear channel: the least value, kept within -111 to 0. That reader's `max_range` is
     * $PnR - 1; NULL is no limit. */
    const double *min_range, *max_range;
} sgm_margin_options;

/* clang-format off */
#define SGM_MARGIN_DEFAULTS {sizeof(sgm_margin_options), NULL, 0, NULL, NULL}
/* clang-format on */

/* Fills a mask that keeps the events which, in every chosen channel, lie strictly between
 * max(min(min_range, 0), the least value) and min(max_range, the greatest value). NaN does not. */
SGM_API sgm_status sgm_remove_margins(const sgm_array *events, const sgm_margin_options *options,
                                      uint8_t *good);

typedef struct sgm_doublet_options {
    size_t size;
    double nmad, b;
} sgm_doublet_options;

/* clang-format off */
#define SGM_DOUBLET_DEFAULTS {sizeof(sgm_doublet_options), 4, 0}
/* clang-format on */

/* Fills a mask that keeps the events whose ratio r = area / (1e-10 + height + b) is less than
 * median(r) + nmad * mad(r). The two channels are usually FSC-A and FSC-H. An event whose ratio is
 * NaN is removed, and is left out of the medians. */
SGM_API sgm_status sgm_remove_doublets(const sgm_array *events, int64_t area, int64_t height,
                                       const sgm_doublet_options *options, uint8_t *good);

/* Moves the events that a mask keeps to the front, in order, and shortens the array to them. */
SGM_API sgm_status sgm_keep_events(sgm_array *events, const uint8_t *good);

/* Transforms. Each changes `channel_count` different channels (or all, for NULL) of a float32 or
 * float64 array in place. */

/* Multiplies each event's row of those channels by the inverse of `spillover`. That is row-major,
 * as in an FCS file: row i is what dye i gives in each of the channels. */
SGM_API sgm_status sgm_compensate(sgm_device *device, const sgm_array *events,
                                  const int64_t *channels, int64_t channel_count,
                                  const double *spillover);

/* asinh(x / cofactor). 150 is usual for fluorescence, and 5 for mass cytometry. */
SGM_API sgm_status sgm_arcsinh(sgm_device *device, const sgm_array *events, const int64_t *channels,
                               int64_t channel_count, double cofactor);

/* The parameters of Parks, Roederer and Moore (2006, Cytometry A 69:541-551). */
typedef struct sgm_logicle_options {
    size_t size;
    double t; /* the top of the scale, above 0 */
    double w; /* the decades that are nearly linear, 0 to m / 2 */
    double m; /* the decades in all, above 0 */
    double a; /* further decades of negative values, -w to m - 2 w */
    bool inverse;
} sgm_logicle_options;

/* clang-format off */
#define SGM_LOGICLE_DEFAULTS {sizeof(sgm_logicle_options), 262144, 0.5, 4.5, 0, false}
/* clang-format on */

/* The logicle scale as Gating-ML has it: t becomes 1, and 0 becomes (w + a) / (m + a). */
SGM_API sgm_status sgm_logicle(sgm_device *device, const sgm_array *events, const int64_t *channels,
                               int64_t channel_count, const sgm_logicle_options *options);

/* PeacoQC */

typedef enum sgm_peacoqc_mode {
    SGM_PEACOQC_ALL,
    SGM_PEACOQC_IT_ONLY, /* R's "IT" */
    SGM_PEACOQC_MAD_ONLY,
} sgm_peacoqc_mode;

/* The method's parameters have R's names. */
typedef struct sgm_peacoqc_options {
    size_t size;
    const int64_t *channels; /* those to judge by, in an order that breaks ties; NULL for all */
    int64_t channel_count;
    const char *const *names; /* for messages: one for every channel of the array, or NULL */
    sgm_peacoqc_mode determine_good_cells;
    double mad;               /* how many MADs a smoothed peak may lie from its median */
    double it_limit;          /* the gain that the isolation tree's first split must pass */
    int64_t consecutive_bins; /* shorter runs of good bins are removed */
    /* A bin has at least `min_cells` events, and otherwise the least multiple of `step` that makes
     * fewer than about `max_bins` bins. */
    int64_t min_cells, max_bins, step;
    int64_t force_it;    /* with fewer bins than this, no isolation tree is grown */
    double peak_removal; /* the share of a density's maximum that its peaks must pass */
    /* A channel has as many clusters as the most peaks that over this percentage of bins have. */
    double min_nr_bins_peakdetection;
    bool remove_zeros;     /* leave zeros out of the densities, as mass cytometry needs */
    sgm_progress progress; /* may be NULL */
    void *user;
} sgm_peacoqc_options;

/* clang-format off */
#define SGM_PEACOQC_DEFAULTS \
    {sizeof(sgm_peacoqc_options), NULL, 0, NULL, SGM_PEACOQC_ALL, 6, 0.6, 5, 150, 500, 500, 150, \
     1.0 / 3, 10, false, NULL, NULL}
/* clang-format on */

/* What became of a bin. The steps run in this order, each on the bins that are still good. */
typedef enum sgm_peacoqc_verdict {
    SGM_BIN_GOOD,
    SGM_BIN_ISOLATED,  /* by the isolation tree */
    SGM_BIN_OUTLYING,  /* by the MAD step */
    SGM_BIN_SHORT_RUN, /* by `consecutive_bins` */
} sgm_peacoqc_verdict;

typedef enum sgm_trend {
    SGM_TREND_NONE,
    SGM_TREND_INCREASING,
    SGM_TREND_DECREASING,
} sgm_trend;

typedef struct sgm_peacoqc_channel {
    int64_t index; /* in the array */
    sgm_trend trend;
    const double *medians; /* of each bin's finite values, zeros included; NaN if it has none */
} sgm_peacoqc_channel;

/* One cluster of a channel's peaks, followed through the bins. */
typedef struct sgm_peacoqc_column {
    int64_t channel;        /* its index in the array */
    int64_t cluster;        /* from 0, the lowest first */
    const double *peaks;    /* for each bin */
    const uint8_t *found;   /* 0 where the bin has no such peak, and the median stands in */
    const double *smoothed; /* by the MAD step; NaN for the bins that it did not see */
    double low, high;       /* the limits on those; NaN if that step did not run */
    double percent_mad;     /* the events in the bins that pass them */
} sgm_peacoqc_column;

/* The isolation tree's nodes are in the order of their making, the root first. */
typedef struct sgm_peacoqc_node {
    int64_t depth, bin_count;
    int64_t left;   /* the child with the bins up to `value`; the right one is next. -1 in a leaf */
    int64_t column; /* -1 in a leaf, where the next two are NaN */
    double value, gain;
} sgm_peacoqc_node;

/* The library makes it, so it may grow at its end. It owns all that it points to. */
typedef struct sgm_peacoqc_result {
    int64_t event_count, good_count;
    const uint8_t *good; /* the mask: 0 for each event of any bin that is not good */
    /* Bin j has `events_per_bin` events from j * hop on, or as many of them as there are. */
    int64_t bin_count, events_per_bin, hop;
    const uint8_t *verdicts; /* an sgm_peacoqc_verdict for each bin */
    /* The events in the bins that each step rejected, or NaN if it did not run. Bins overlap, so
     * these three may add up to more than `percent_removed`. */
    double percent_it, percent_mad, percent_consecutive;
    double percent_removed;
    int64_t channel_count, column_count, node_count, warning_count;
    const sgm_peacoqc_channel *channels; /* the chosen ones */
    const sgm_peacoqc_column *columns;   /* by channel; one that was skipped has none */
    const sgm_peacoqc_node *nodes;
    const char *const *warnings; /* a line each: skipped channels, trends, too few bins */
} sgm_peacoqc_result;

/* Finds the stretches of a run in which the peaks of the channels' densities shift. The events are
 * on the host or on `device`, which needs float64; only peaks and medians come back from it.
 *
 * Values that are not finite are left out, and a constant channel is skipped with a warning. It is
 * an SGM_ERROR_ARGUMENT if a channel has only zeros with `remove_zeros`, if no number of peaks is
 * common enough in a channel, if no column remains, or if the MAD step gets under 4 bins. */
SGM_API sgm_status sgm_peacoqc(sgm_device *device, const sgm_array *events,
                               const sgm_peacoqc_options *options, sgm_peacoqc_result **result);

SGM_API void sgm_peacoqc_result_free(sgm_peacoqc_result *result);

SGM_END_DECLS

#endif
