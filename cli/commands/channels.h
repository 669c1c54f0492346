/* The settings of `channels`, and those of `synth` that give it something to find. */
#ifndef CLI_COMMANDS_CHANNELS_H
#define CLI_COMMANDS_CHANNELS_H

#include "sigmill/status.h"

typedef struct channels_settings {
    double dead_below, noisy_above;
    const char *dead, *noisy; /* lists of channels */
    const char *spikes;       /* a path */
} channels_settings;

#endif
