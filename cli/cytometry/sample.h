/* One FCS file on its way through `peacoqc`. */
#ifndef CLI_CYTOMETRY_SAMPLE_H
#define CLI_CYTOMETRY_SAMPLE_H

#include "shell/command.h"
#include "shell/progress.h"
#include "sigmill/fcs.h"

/* What all files of a batch share. */
typedef struct procedure {
    const settings *asked;
    sgm_device *device; /* for the method */
    sgm_device *host;   /* for all else */
    sgm_peacoqc_options method;
    sgm_logicle_options logicle;
} procedure;

/* Positions in the file. */
typedef struct channel_list {
    int64_t *positions;
    int64_t count;
} channel_list;

typedef struct sample {
    const procedure *steps;
    const char *path;
    progress meter;
    sgm_recording *recording;
    const sgm_fcs_header *header;
    int64_t length; /* the file's events */
    channel_list judged, transformed, doublet_pair;

    uint8_t *good; /* for each of the file's events, whether it has passed all steps so far */
    int64_t margin_count, doublet_count; /* the events that those steps removed */
    /* The events that the method is given: [judged channels, events that passed those two]. */
    sgm_array events;
    sgm_array times; /* theirs, as [1, events]; without data if the file has none */
    sgm_peacoqc_result *result;
} sample;

/* Sets the three lists of channels. */
outcome choose_channels(sample *own);

bool is_listed(channel_list list, int64_t position);

/* Takes an open sample with its channels through all steps, up to its result. */
outcome judge_sample(sample *own);

void close_sample(sample *own);

/* Copies host arrays of one shape and any types. */
outcome copy_values(const procedure *steps, const sgm_array *from, const sgm_array *to);

#endif
