/* SpikeGLX: a .bin of interleaved int16 samples, and a .meta that describes them. */
#ifndef SGM_IO_SPIKEGLX_H
#define SGM_IO_SPIKEGLX_H

#include "io/flat.h"
#include "io/spikeglx/meta.h"

/* Our own keys, and the version of their meaning. */
#define SGM_GLX_KEYS_VERSION 1
#define SGM_GLX_VERSION_KEY "sigmillKeysVersion"
#define SGM_GLX_STAGES_KEY "sigmillStages"
#define SGM_GLX_UNIT_KEY "sigmillUnit"
#define SGM_GLX_AUXILIARY_UNIT_KEY "sigmillAuxUnit"
#define SGM_GLX_AUXILIARY_TOP_KEY "sigmillAuxRangeMax"
#define SGM_GLX_ACQUIRED_RATE_KEY "sigmillAcqSampRate"

#define SGM_GLX_GROUPS 4

/* What makes a stream: a probe, an NI card or a OneBox. Its channels come in groups. */
typedef struct sgm_glx_device {
    const char *name;
    const char *acquired_key, *saved_key; /* the size of each group */
    const char *rate_key, *top_key, *bottom_key, *counts_key;
    const char *unit;
    double units_a_volt;
    const char *groups[SGM_GLX_GROUPS];
    int group_count;
    int analog_groups; /* the first groups; the rest are digital words */
    int neural_groups; /* the first groups, whose channels have rows in the maps of sites */
} sgm_glx_device;

/* Where a saved channel comes from. */
typedef struct sgm_glx_origin {
    int group;
    int64_t index;    /* in its group; for a probe, the channel of its tables */
    int64_t acquired; /* among the channels of all groups */
} sgm_glx_origin;

/* A .meta, taken apart. */
typedef struct sgm_glx_header {
    sgm_meta meta;
    const sgm_glx_device *device;
    int64_t acquired[SGM_GLX_GROUPS], saved[SGM_GLX_GROUPS];
    sgm_meta_table names, geometry, grid, readout, multiplexer;
    double top;           /* of the converter's range, in volts */
    double auxiliary_top; /* the same, unless a stage has changed only the other channels' unit */
    double acquired_rate;
    int64_t first_sample;
    sgm_glx_origin *origins;
    sgm_signal *signal; /* of no length */
} sgm_glx_header;

/* `header` starts zeroed, and is released by the caller even if this fails. */
sgm_status sgm_glx_parse(const char *path, const char *text, sgm_glx_header *header);
void sgm_glx_release(sgm_glx_header *header);

bool sgm_glx_is_probe(const sgm_glx_header *header);

/* "ap" or "lf" for a probe, or else the device's name. */
const char *sgm_glx_stream(const sgm_glx_header *header);

/* The row of a saved, neural channel in a map of sites; NULL if the map does not fit the file. */
const char *sgm_glx_site(const sgm_glx_header *header, const sgm_meta_table *map, int64_t channel);

/* Divides a probe's gains by those of its amplifiers, and gives its channels sites and skews. */
sgm_status sgm_glx_describe_probe(sgm_glx_header *header);

/* What has undone the probe's skew, or NULL. */
const char *sgm_glx_deskewed_by(const sgm_glx_header *header);

sgm_status sgm_glx_start(sgm_writer *writer, const sgm_writer_options *options);
sgm_status sgm_glx_write(sgm_writer *writer, sgm_sample_run run, const void *samples);
sgm_status sgm_glx_finish(sgm_writer *writer);
void sgm_glx_discard(void *state);

#endif
