/* The settings of `channels`. */
#ifndef CLI_COMMANDS_CHANNELS_H
#define CLI_COMMANDS_CHANNELS_H

#include "sigmill/status.h"

typedef struct channels_settings {
    bool unused;
} channels_settings;

#endif
