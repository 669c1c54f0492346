/* Picking the channels that a stage across channels works on. */
#ifndef SGM_PIPELINE_CHANNELS_H
#define SGM_PIPELINE_CHANNELS_H

#include "pipeline/signal.h"

/* Marks the channels that spatial stages work on: those of the kind SGM_CHANNEL_SIGNAL that have
 * the unit which most of them have. It refuses a signal with none. */
sgm_status sgm_find_main_channels(const sgm_signal *signal, bool *is_main);

/* The option exclude=LIST: marks the channels of a list such as 1+10-12, which may be NULL. */
sgm_status sgm_read_excluded(const char *list, int64_t channels, bool *excluded);

/* Refuses a channel without a position, or with one that is not finite. */
sgm_status sgm_check_position(const sgm_signal *signal, int64_t index);

#endif
