/* The settings of `fit`. */
#ifndef CLI_COMMANDS_FIT_H
#define CLI_COMMANDS_FIT_H

#include "sigmill/status.h"

typedef struct fit_settings {
    int64_t neighbours;
    double epsilon;
    int64_t components;
    const char *exclude;
    int64_t ddof;
} fit_settings;

#endif
