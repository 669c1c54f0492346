/* What a command line asks for, once it is parsed. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "sigmill/array.h"
#include "sigmill/cytometry.h"

typedef struct given_option {
    const char *name;
    const char *value;
} given_option;

/* A file's sample type: one of the library's, or else a datatype such as "cu8". */
typedef struct file_type {
    sgm_type type;
    const char *datatype;
} file_type;

/* Of `stats`. */
typedef struct stats_settings {
    bool moments;
    const char *quantiles;
    int64_t bins;
    double range[2];
} stats_settings;

/* Of `peaks` and `edges`. */
typedef struct peaks_settings {
    const char *polarity;
    const char *height, *sigmas, *threshold, *prominence, *width, *plateau_size;
    int64_t distance, wlen;
    double rel_height;
    int64_t exclusion, neighbours;
    double radius;

    const char *level, *bits, *direction;
} peaks_settings;

/* Of `fit`. */
typedef struct fit_settings {
    int64_t neighbours;
    double epsilon;
    int64_t components;
    const char *exclude;
    int64_t ddof;
} fit_settings;

/* Of `channels`, and of `synth` that give it something to find. */
typedef struct channels_settings {
    double dead_below, noisy_above;
    const char *dead, *noisy; /* lists of channels */
    const char *spikes;       /* a path */
} channels_settings;

/* Of `peacoqc`. */
typedef struct peacoqc_settings {
    const char *out, *figure;

    bool margins, doublets;
    const char *doublet_channels;
    double doublet_nmad, doublet_b;

    bool linearize, compensate;
    const char *transform, *transform_channels, *logicle;
    double cofactor;

    const char *determine_good_cells;
    sgm_peacoqc_options method; /* just the fields that are numbers or flags */
} peacoqc_settings;

/* An option that has no default and was not given leaves its field zero. */
typedef struct settings {
    const char **operands; /* the words after the command's name that are no options */
    int operand_count;
    const char **stages; /* those of them that are stages */
    int stage_count;
    const char *output; /* the operand before the stages, if that is not the input */
    const given_option *given;
    int given_count;

    const char *device;
    int64_t threads;
    int64_t chunk;
    int64_t memory_limit;

    const char *channels;
    double from;
    double to;
    const char *stream;
    double rate;
    file_type raw;
    int64_t channel_count;
    int64_t raw_offset;
    const char *time_axis;
    const char *separator, *decimal, *columns, *time_column, *time_unit, *date_order, *missing;
    const char *empty_rows;
    int64_t skip_lines, header_line;

    file_type dtype;
    double scale;
    const char *format;
    bool force;
    bool quiet;
    bool json;
    bool stats;
    bool pyramid;
    bool annotations;
    bool no_annotations;

    int64_t port;
    bool no_browser;

    const char *kind;
    const char *title;
    int64_t width;
    int64_t height;
    const char *frequency_axis;
    double frequencies[2];
    double decibels[2];

    int64_t segment;
    int64_t overlap;
    int64_t fft_length;
    const char *window;
    const char *detrend;
    const char *scaling;
    const char *average;
    double centre;

    double seconds;
    double mains;
    int64_t seed;

    int64_t samples;
    const char *layout;
    const char *workload_type;
    const char *candidate;
    bool all_candidates;

    const char *target;
    const char *operation;
    sgm_type type;
    const char *output_layout;
    const char *sizes;
    int64_t shared_limit;

    stats_settings for_stats;
    peaks_settings for_peaks;
    fit_settings for_fit;
    channels_settings for_channels;
    peacoqc_settings for_peacoqc;
} settings;

#endif
