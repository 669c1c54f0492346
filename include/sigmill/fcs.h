/* Flow cytometry's FCS files: what they say of their events, and writing them. Not in the minimal
 * build.
 *
 * sgm_recording_open() reads FCS 2.0, 3.0 and 3.1. A sample is then an event, a stream is a data
 * set, and the values are the stored ones, without $PnE or $PnG. */
#ifndef SIGMILL_FCS_H
#define SIGMILL_FCS_H

#include "sigmill/output.h"

SGM_BEGIN_DECLS

/* Both are the file's bytes, without escapes. The case of a key means nothing. */
typedef struct sgm_fcs_keyword {
    const char *key, *value;
} sgm_fcs_keyword;

typedef struct sgm_fcs_channel {
    const char *name;  /* $PnN, or "Pn" without one */
    const char *stain; /* $PnS, or "" */
    int bits;          /* $PnB */
    double range;      /* $PnR; infinity if it states none */
    double decades;    /* of a log amplifier, from $PnE; 0 for a linear one */
    double at_zero;    /* the linear value of a log amplifier's 0 */
    double gain;       /* $PnG, or 1 */
} sgm_fcs_channel;

/* The library makes it, so it may grow at its end. It describes all of the file's channels,
 * whichever are selected. */
typedef struct sgm_fcs_header {
    const char *version; /* "3.1" */
    int64_t channel_count;
    const sgm_fcs_channel *channels;
    int64_t keyword_count;
    const sgm_fcs_keyword *keywords; /* in the file's order, each once */
    int64_t time_channel;            /* -1 if there is none */
    double time_step;                /* its unit in seconds, from $TIMESTEP; 0 if unknown */
    /* The arguments of sgm_compensate(). The count is 0 if the file has no usable matrix. */
    int64_t spillover_count;
    const int64_t *spillover_channels;
    const double *spillover;
} sgm_fcs_header;

/* Valid until the recording is closed. A recording of another format is an error. */
SGM_API sgm_status sgm_fcs_describe(const sgm_recording *recording, const sgm_fcs_header **header);

/* Turns a channel's stored values into the standard's "scale values", in place:
 * at_zero * 10^(decades * x / range) after a log amplifier, and otherwise x / gain. */
SGM_API void sgm_fcs_linearize(const sgm_fcs_channel *channel, double *values, int64_t count);

/* Writes FCS 3.1 to an empty output, which the caller then finishes. The events are a host array of
 * [channels, events] with any strides: unsigned integers, float32 or float64.
 *
 * Of two keywords with one key, the first counts. Those that describe the file's layout are
 * replaced, and $PnN, $PnE and $PnR are added where they lack. It is an error if $PAR is given and
 * is another number, or if an integer has more bits than its $PnR lets a reader see. */
SGM_API sgm_status sgm_fcs_write(sgm_output *output, const sgm_array *events,
                                 const sgm_fcs_keyword *keywords, int64_t keyword_count);

/* Likewise for the events of an FCS recording whose byte in `good` is not 0 (all, for NULL), with
 * all its channels, in constant memory. Its own keywords come after the given ones. */
SGM_API sgm_status sgm_fcs_copy(sgm_output *output, const sgm_recording *recording,
                                const uint8_t *good, const sgm_fcs_keyword *keywords,
                                int64_t keyword_count);

SGM_END_DECLS

#endif
