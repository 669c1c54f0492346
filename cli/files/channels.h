/* --channels: a list of positions, ranges of positions and names. */
#ifndef CLI_CHANNELS_H
#define CLI_CHANNELS_H

#include "shell/report.h"
#include "sigmill/recording.h"

/* Narrows the recording to the channels in `list`, in its order. */
outcome select_channels(sgm_recording *recording, const char *path, const char *list);

#endif
