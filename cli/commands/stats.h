/* The settings of `stats`. */
#ifndef CLI_COMMANDS_STATS_H
#define CLI_COMMANDS_STATS_H

#include "sigmill/status.h"

typedef struct stats_settings {
    bool moments;
    const char *quantiles;
    int64_t bins;
    double range[2];
} stats_settings;

#endif
