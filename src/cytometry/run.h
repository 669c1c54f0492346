/* One run of PeacoQC: what its steps hand on to each other. */
#ifndef SGM_CYTOMETRY_RUN_H
#define SGM_CYTOMETRY_RUN_H

#include "base/error.h"
#include "cytometry/events.h"

/* The peaks of one channel's density in one bin. */
typedef struct sgm_bin_peaks {
    int64_t first, count; /* in the run's `positions`, the lowest first */
} sgm_bin_peaks;

typedef struct sgm_qc_run {
    sgm_peacoqc_result result; /* first, so that the caller's pointer leads back here */
    struct sgm_qc_block *owned;

    /* The result's arrays, to be written. */
    uint8_t *verdicts;
    sgm_peacoqc_channel *channels;
    sgm_peacoqc_column *columns;
    const char **warnings;

    /* The rest lasts only as long as the call. */
    sgm_peacoqc_options options;
    sgm_event_array events;
    double *medians;      /* [channels, bins] */
    bool *is_constant;    /* for each channel */
    sgm_bin_peaks *peaks; /* [channels, bins] */
    double *positions;
    int64_t position_count, position_room;
} sgm_qc_run;

/* Zeroed memory that is freed with the result. */
void *sgm_qc_allocate(sgm_qc_run *run, int64_t count, size_t size);

/* How messages name a chosen channel. */
typedef struct sgm_qc_name {
    char text[128];
} sgm_qc_name;

sgm_qc_name sgm_qc_name_of(const sgm_qc_run *run, int64_t channel);

/* There is room for two warnings for each channel, and one more. */
sgm_status sgm_qc_warn(sgm_qc_run *run, const char *format, ...) SGM_PRINTF(2);

/* The share of the events that lie in the bins which have this mark. */
double sgm_qc_percent(const sgm_qc_run *run, const uint8_t *marks, uint8_t mark);

static inline sgm_range sgm_qc_bin(const sgm_qc_run *run, int64_t bin)
{
    const sgm_peacoqc_result *result = &run->result;
    const int64_t begin = bin * result->hop;
    return (sgm_range){begin, sgm_min(begin + result->events_per_bin, result->event_count)};
}

/* The steps, in order. */
sgm_status sgm_qc_find_peaks(sgm_qc_run *run, sgm_device *device);
sgm_status sgm_qc_make_columns(sgm_qc_run *run);
sgm_status sgm_qc_isolate(sgm_qc_run *run);
sgm_status sgm_qc_reject_outliers(sgm_qc_run *run);

#endif
