/* The description of a signal: everything about it but its samples. */
#ifndef SIGMILL_SIGNAL_H
#define SIGMILL_SIGNAL_H

#include "sigmill/array.h"

SGM_BEGIN_DECLS

#define SGM_MAX_CHANNELS 65536
#define SGM_UNKNOWN_LENGTH (-1)

typedef enum sgm_channel_kind {
    SGM_CHANNEL_SIGNAL,    /* what the recording is about */
    SGM_CHANNEL_AUXILIARY, /* filtered like the others, but of another source: ECG beside EEG */
    SGM_CHANNEL_DIGITAL,   /* sync, trigger or status: never scaled, and skips the stages */
} sgm_channel_kind;

typedef struct sgm_channel {
    size_t size;
    const char *name; /* NULL when setting keeps the name; it starts as "ch" and the index */
    const char *unit; /* of the physical values; "" if unknown */
    double gain;      /* physical value = stored value * gain + offset; not 0 */
    double offset;    /* of each part, if the values are complex */
    sgm_channel_kind kind;
    bool has_position;
    double position[3]; /* in micrometres */
    double skew;        /* how late it is sampled, as a fraction of a sample */
    int64_t shank;      /* of a probe that has several; else 0 */
} sgm_channel;

/* clang-format off */
#define SGM_CHANNEL_DEFAULTS \
    {sizeof(sgm_channel), NULL, "", 1.0, 0.0, SGM_CHANNEL_SIGNAL, false, {0.0, 0.0, 0.0}, 0.0, 0}
/* clang-format on */

typedef struct sgm_signal sgm_signal;

/* Describes `channels` default channels stored as `type`. A rate of 0 means that it is unknown,
 * and the length may be SGM_UNKNOWN_LENGTH. */
SGM_API sgm_status sgm_signal_create(sgm_type type, int64_t channels, int64_t length, double rate,
                                     sgm_signal **signal);

/* A copy that holds the listed channels, in that order; all of them if `channels` is NULL. */
SGM_API sgm_status sgm_signal_select(const sgm_signal *signal, const int64_t *channels,
                                     int64_t count, sgm_signal **copy);

SGM_API void sgm_signal_free(sgm_signal *signal);

SGM_API sgm_type sgm_signal_type(const sgm_signal *signal);
SGM_API int64_t sgm_signal_channels(const sgm_signal *signal);
SGM_API int64_t sgm_signal_length(const sgm_signal *signal);
SGM_API double sgm_signal_rate(const sgm_signal *signal);

/* The radio frequency that 0 Hz stands for, or 0 if there is none. A pipeline's mix moves it, and a
 * stage that makes a complex signal real drops it. */
SGM_API double sgm_signal_centre(const sgm_signal *signal);
SGM_API sgm_status sgm_signal_set_centre(sgm_signal *signal, double frequency);

/* NULL past the last channel. Valid until that channel is set. */
SGM_API const sgm_channel *sgm_signal_channel(const sgm_signal *signal, int64_t index);

/* Copies the channel, with its strings. */
SGM_API sgm_status sgm_signal_set_channel(sgm_signal *signal, int64_t index,
                                          const sgm_channel *channel);

/* The stages that the signal has been through, apart by spaces; "" for none. A pipeline adds its
 * own, each cut to 200 bytes and "...". Valid until the history is set. */
SGM_API const char *sgm_signal_history(const sgm_signal *signal);
SGM_API sgm_status sgm_signal_set_history(sgm_signal *signal, const char *stages);

SGM_END_DECLS

#endif
