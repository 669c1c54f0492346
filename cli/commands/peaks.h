/* The settings of `peaks`. */
#ifndef CLI_COMMANDS_PEAKS_H
#define CLI_COMMANDS_PEAKS_H

#include "sigmill/status.h"

typedef struct peaks_settings {
    bool unused;
} peaks_settings;

#endif
