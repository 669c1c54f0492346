/* The settings of `stats`. */
#ifndef CLI_COMMANDS_STATS_H
#define CLI_COMMANDS_STATS_H

#include "sigmill/status.h"

typedef struct stats_settings {
    bool unused;
} stats_settings;

#endif
