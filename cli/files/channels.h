/* --channels: a list of positions, ranges of positions and names. */
#ifndef CLI_CHANNELS_H
#define CLI_CHANNELS_H

#include "shell/report.h"
#include "sigmill/recording.h"

/* The positions of the channels in `list`, which is the value of `option`, in its order. Free them,
 * also after a failure. */
outcome find_channels(const sgm_signal *signal, const char *path, const char *option,
                      const char *list, int64_t **positions, int64_t *count);

/* Narrows the recording to the channels in `list`, in its order, and gives their positions in the
 * file. Free those, also after a failure. */
outcome select_channels(sgm_recording *recording, const char *path, const char *list,
                        int64_t **positions);

/* Whether `length` bytes are "7" or "0-15". A name may well hold digits and hyphens too. */
bool read_range(const char *item, int length, int64_t *first, int64_t *last);

/* "signal", "auxiliary" or "digital". */
const char *kind_name(const sgm_channel *channel);

#endif
