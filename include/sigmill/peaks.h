/* Events: peaks as scipy.signal.find_peaks finds them, threshold crossings, and the edges of bits.
 *
 * A plan takes float32 or float64 channels. Its output is a table: a float64 array of
 * [room, fields] with one row for each event, ordered by channel and then by sample. Rows past the
 * last event are left alone. Samples count from the call's input_position, and stay below 2^53.
 *
 * The call's `counts` receives one value, the number of events. If that is more than the room, the
 * call gives SGM_ERROR_TOO_SMALL and the table's contents are unspecified; a room of 0 only counts.
 * A call always waits for its count. The result is the same on every device. */
#ifndef SIGMILL_PEAKS_H
#define SIGMILL_PEAKS_H

#include "sigmill/job.h"
#include "sigmill/plan.h"

#include <math.h>

SGM_BEGIN_DECLS

/* The columns of a table of peaks, with SciPy's names. A trough is measured as the peak of the
 * negated signal, but its amplitude and its width's height are values of the signal itself. */
typedef enum sgm_peak_field {
    SGM_PEAK_CHANNEL,
    SGM_PEAK_SAMPLE, /* the middle of a plateau, rounded down */
    SGM_PEAK_AMPLITUDE,
    SGM_PEAK_SIGN, /* 1, or -1 for a trough; a peak's height is its sign times its amplitude */
    SGM_PEAK_PLATEAU_SIZE,
    SGM_PEAK_LEFT_EDGE,
    SGM_PEAK_RIGHT_EDGE,
    SGM_PEAK_LEFT_THRESHOLD,
    SGM_PEAK_RIGHT_THRESHOLD,
    SGM_PEAK_PROMINENCE,
    SGM_PEAK_LEFT_BASE,
    SGM_PEAK_RIGHT_BASE,
    SGM_PEAK_WIDTH,
    SGM_PEAK_WIDTH_HEIGHT,
    SGM_PEAK_LEFT_IP,
    SGM_PEAK_RIGHT_IP,
    SGM_PEAK_FIELDS,
} sgm_peak_field;

typedef enum sgm_polarity {
    SGM_POLARITY_POSITIVE,
    SGM_POLARITY_NEGATIVE,
    SGM_POLARITY_BOTH, /* peaks and troughs then compete by their heights */
} sgm_polarity;

/* Both ends are allowed. An infinite end sets no condition. */
typedef struct sgm_bounds {
    double least, most;
} sgm_bounds;

/* The conditions apply in this order. */
typedef struct sgm_peak_options {
    size_t size;
    const char *candidate; /* NULL lets the tuner pick */
    sgm_tune tune;
    sgm_polarity polarity;
    int64_t fields; /* how many of the columns the table has, from the first on: 2 or more */
    sgm_bounds plateau_size;
    sgm_bounds height;
    const sgm_bounds *heights; /* one for each channel instead; a channel with a NaN has no peaks */
    sgm_bounds threshold;
    /* The fewest samples between a channel's peaks. The higher one stays, or else the later. */
    int64_t distance;
    sgm_bounds prominence;
    int64_t wlen; /* the samples around a peak in which its bases are sought; 0 for all */
    sgm_bounds width;
    double rel_height;
    /* Unless `exclusion` is -1, a peak is dropped if a higher one lies within that many samples, on
     * its own or a nearby channel. Of equal ones the later stays, and then the later channel's.
     * Channels are near if their indices differ by `neighbours` at most, or if their positions lie
     * within `radius`. Give only one of the two. */
    int64_t exclusion;
    int64_t neighbours;
    double radius;
    const double *positions; /* [channels, 3]; a job takes its signal's if this is NULL */
} sgm_peak_options;

/* clang-format off */
#define SGM_UNBOUNDED {-HUGE_VAL, HUGE_VAL}
#define SGM_PEAK_DEFAULTS                                                                     \
    {sizeof(sgm_peak_options), NULL, SGM_TUNE_AUTO, SGM_POLARITY_POSITIVE, 3, SGM_UNBOUNDED,  \
     SGM_UNBOUNDED, NULL, SGM_UNBOUNDED, 1, SGM_UNBOUNDED, 0, SGM_UNBOUNDED, 0.5, -1, 0, 0.0, NULL}
/* clang-format on */

SGM_API sgm_status sgm_peak_plan(sgm_device *device, const sgm_array *input,
                                 const sgm_peak_options *options, sgm_plan **plan);

/* The columns of a table of samples that are to be measured as peaks. */
typedef enum sgm_peak_measure_field {
    SGM_PEAK_MEASURE_CHANNEL,
    SGM_PEAK_MEASURE_SAMPLE,
    SGM_PEAK_MEASURE_PROMINENCE,
    SGM_PEAK_MEASURE_LEFT_BASE,
    SGM_PEAK_MEASURE_RIGHT_BASE,
    SGM_PEAK_MEASURE_WIDTH,
    SGM_PEAK_MEASURE_WIDTH_HEIGHT,
    SGM_PEAK_MEASURE_LEFT_IP,
    SGM_PEAK_MEASURE_RIGHT_IP,
    SGM_PEAK_MEASURE_FIELDS,
} sgm_peak_measure_field;

typedef struct sgm_peak_measure_options {
    size_t size;
    const char *candidate; /* NULL lets the tuner pick */
    sgm_tune tune;
    int64_t fields; /* how many of the columns the table has, from the first on */
    int64_t wlen;   /* these two are as for a search */
    double rel_height;
    bool has_bases; /* the prominences and bases are given too, and only widths are measured */
} sgm_peak_measure_options;

/* clang-format off */
#define SGM_PEAK_MEASURE_DEFAULTS \
    {sizeof(sgm_peak_measure_options), NULL, SGM_TUNE_AUTO, SGM_PEAK_MEASURE_FIELDS, 0, 0.5, false}
/* clang-format on */

/* Plans scipy.signal.peak_prominences and peak_widths. A call's output is a table in which the
 * caller has put each row's channel and sample, in the order of the channels; the call fills the
 * other columns. The samples may come in any order, and need not be peaks. */
SGM_API sgm_status sgm_peak_measure_plan(sgm_device *device, const sgm_array *input,
                                         const sgm_peak_measure_options *options, sgm_plan **plan);

/* The columns of a table of crossings. Those of one sample are ordered by their bits. */
typedef enum sgm_crossing_field {
    SGM_CROSSING_CHANNEL,
    SGM_CROSSING_SAMPLE,    /* the first in the new state */
    SGM_CROSSING_AMPLITUDE, /* that sample's value */
    SGM_CROSSING_SIGN,      /* 1 for rising, -1 for falling */
    SGM_CROSSING_BIT,       /* from 0, or -1 for a threshold */
    SGM_CROSSING_FIELDS,
} sgm_crossing_field;

/* What is watched in one channel. Without bits, it turns high at a sample of `high` or more, and
 * low at one below `low`; the first such sample sets its state and is no crossing. With bits, its
 * values are rounded towards 0 and taken in two's complement, and each change of one of those bits
 * is a crossing. NaN changes no state, and a channel with a NaN level and no bits has none. */
typedef struct sgm_trigger {
    double low, high;
    uint64_t bits;
} sgm_trigger;

typedef struct sgm_crossing_options {
    size_t size;
    const char *candidate; /* NULL lets the tuner pick */
    sgm_tune tune;
    sgm_polarity polarity; /* positive for rising crossings, negative for falling ones */
    int64_t fields;        /* as for peaks */
    sgm_trigger trigger;
    const sgm_trigger *triggers; /* one for each channel instead */
} sgm_crossing_options;

/* clang-format off */
#define SGM_CROSSING_DEFAULTS \
    {sizeof(sgm_crossing_options), NULL, SGM_TUNE_AUTO, SGM_POLARITY_BOTH, 5, {0.0, 0.0, 0}, NULL}
/* clang-format on */

SGM_API sgm_status sgm_crossing_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_crossing_options *options, sgm_plan **plan);

/* The rest is not in the minimal build. */

/* Takes the next rows of a table, [count, fields] with no gaps. A failure ends the job. */
typedef sgm_status (*sgm_event_handler)(void *user, const double *rows, int64_t count);

/* These find what a plan would in the job's part of the result, whatever the chunk, and hand it
 * over in the order of samples and then of channels. Samples count from the result's start.
 *
 * Memory does not grow with the length, with exceptions that the pipeline's memory limit bounds.
 * Prominences and widths without `wlen` hold all of the part. And peaks wait out the exclusion, and
 * for an earlier one that is undecided: a plateau that goes on, or a run of peaks that never fall
 * and are closer than `distance`. Digital channels have no peaks. */
SGM_API sgm_status sgm_job_peaks(sgm_recording *recording, sgm_pipeline *pipeline,
                                 const sgm_job_options *options, const sgm_peak_options *peaks,
                                 sgm_event_handler handler, void *user);
SGM_API sgm_status sgm_job_crossings(sgm_recording *recording, sgm_pipeline *pipeline,
                                     const sgm_job_options *options,
                                     const sgm_crossing_options *crossings,
                                     sgm_event_handler handler, void *user);

SGM_END_DECLS

#endif
