/* The settings of `peaks` and `edges`. */
#ifndef CLI_COMMANDS_PEAKS_H
#define CLI_COMMANDS_PEAKS_H

#include "sigmill/status.h"

typedef struct peaks_settings {
    const char *polarity;
    const char *height, *sigmas, *threshold, *prominence, *width, *plateau_size;
    int64_t distance, wlen;
    double rel_height;
    int64_t exclusion, neighbours;
    double radius;

    const char *level, *bits, *direction;
} peaks_settings;

#endif
