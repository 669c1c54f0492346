/* The settings of `peacoqc`. */
#ifndef CLI_COMMANDS_PEACOQC_H
#define CLI_COMMANDS_PEACOQC_H

#include "sigmill/cytometry.h"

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

#endif
