/* The settings of `fit`. */
#ifndef CLI_COMMANDS_FIT_H
#define CLI_COMMANDS_FIT_H

#include "sigmill/status.h"

typedef struct fit_settings {
    bool unused;
} fit_settings;

#endif
