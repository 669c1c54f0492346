#include "pipeline/signal.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <math.h>
#include <stdio.h>

static sgm_status check_signal(sgm_type type, int64_t channels, int64_t length, double rate)
{
    if (sgm_type_size(type) == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the type is %d, which is not an sgm_type", (int)type);
    if (channels < 1 || channels > SGM_MAX_CHANNELS)
        return sgm_fail(channels < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%" PRId64 " channels; a signal has 1 to %d", channels, SGM_MAX_CHANNELS);
    if (length < SGM_UNKNOWN_LENGTH || length >= SGM_MAX_POSITION)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the length is %" PRId64 "; it must be 0 to 2^60 - 1, or unknown", length);
    if (!(rate >= 0) || !isfinite(rate))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the rate is %g; it must be positive, or 0 if unknown",
                        rate);
    return SGM_OK;
}

/* The channels are left blank. */
static sgm_status allocate_signal(sgm_type type, int64_t channels, int64_t length, double rate,
                                  sgm_signal **result)
{
    SGM_TRY(check_signal(type, channels, length, rate));
    sgm_signal *signal = sgm_allocate(1, sizeof *signal);
    sgm_channel *list = sgm_allocate(channels, sizeof *list);
    if (!signal || !list) {
        free(signal);
        free(list);
        return SGM_ERROR_MEMORY;
    }
    *signal = (sgm_signal){type, length, rate, channels, list, NULL, 0};
    *result = signal;
    return SGM_OK;
}

static sgm_status hand_over(sgm_status status, sgm_signal *signal, sgm_signal **result)
{
    if (status == SGM_OK)
        *result = signal;
    else
        sgm_signal_free(signal);
    return status;
}

sgm_status sgm_signal_create(sgm_type type, int64_t channels, int64_t length, double rate,
                             sgm_signal **signal)
{
    SGM_REQUIRE(signal);
    *signal = NULL;
    sgm_signal *made = NULL;
    sgm_status status = allocate_signal(type, channels, length, rate, &made);
    for (int64_t i = 0; status == SGM_OK && i < channels; i++) {
        char name[24];
        snprintf(name, sizeof name, "ch%" PRId64, i);
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.name = name;
        status = sgm_signal_set_channel(made, i, &channel);
    }
    return hand_over(status, made, signal);
}

static sgm_status check_index(const sgm_signal *signal, int64_t index)
{
    if (index < 0 || index >= signal->channel_count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "there is no channel %" PRId64 "; the channels are 0 to %" PRId64, index,
                        signal->channel_count - 1);
    return SGM_OK;
}

sgm_status sgm_signal_select(const sgm_signal *signal, const int64_t *channels, int64_t count,
                             sgm_signal **copy)
{
    SGM_REQUIRE(copy);
    *copy = NULL;
    SGM_REQUIRE(signal);
    if (!channels)
        count = signal->channel_count;
    sgm_signal *made = NULL;
    sgm_status status = allocate_signal(signal->type, count, signal->length, signal->rate, &made);
    for (int64_t i = 0; status == SGM_OK && i < count; i++) {
        const int64_t index = channels ? channels[i] : i;
        status = check_index(signal, index);
        if (status == SGM_OK)
            status = sgm_signal_set_channel(made, i, &signal->channels[index]);
    }
    if (status == SGM_OK)
        made->centre = signal->centre;
    if (status == SGM_OK && signal->history)
        status = sgm_signal_set_history(made, signal->history);
    return hand_over(status, made, copy);
}

static void free_strings(const sgm_channel *channel)
{
    free((char *)channel->name);
    free((char *)channel->unit);
}

void sgm_signal_free(sgm_signal *signal)
{
    if (!signal)
        return;
    for (int64_t i = 0; i < signal->channel_count; i++)
        free_strings(&signal->channels[i]);
    free(signal->channels);
    free(signal->history);
    free(signal);
}

sgm_type sgm_signal_type(const sgm_signal *signal)
{
    return signal->type;
}

int64_t sgm_signal_channels(const sgm_signal *signal)
{
    return signal->channel_count;
}

int64_t sgm_signal_length(const sgm_signal *signal)
{
    return signal->length;
}

double sgm_signal_rate(const sgm_signal *signal)
{
    return signal->rate;
}

double sgm_signal_centre(const sgm_signal *signal)
{
    return signal->centre;
}

sgm_status sgm_signal_set_centre(sgm_signal *signal, double frequency)
{
    SGM_REQUIRE(signal);
    if (!isfinite(frequency))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the centre is %g; it must be finite, or 0 for none",
                        frequency);
    signal->centre = frequency;
    return SGM_OK;
}

const sgm_channel *sgm_signal_channel(const sgm_signal *signal, int64_t index)
{
    return index >= 0 && index < signal->channel_count ? &signal->channels[index] : NULL;
}

sgm_status sgm_signal_set_channel(sgm_signal *signal, int64_t index, const sgm_channel *channel)
{
    SGM_REQUIRE(signal);
    SGM_TRY(check_index(signal, index));
    sgm_channel copy = SGM_CHANNEL_DEFAULTS;
    SGM_TRY(sgm_read_options(&copy, sizeof copy, channel));
    if (!isfinite(copy.gain) || copy.gain == 0 || !isfinite(copy.offset))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "channel %" PRId64 " has gain %g and offset %g; both must be finite, and "
                        "the gain not 0",
                        index, copy.gain, copy.offset);
    if ((unsigned)copy.kind > SGM_CHANNEL_DIGITAL)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "channel %" PRId64 " has kind %d, which is not an sgm_channel_kind", index,
                        (int)copy.kind);
    sgm_channel *slot = &signal->channels[index];
    copy.name = sgm_format("%s", copy.name ? copy.name : slot->name);
    copy.unit = sgm_format("%s", copy.unit ? copy.unit : "");
    if (!copy.name || !copy.unit) {
        free_strings(&copy);
        return SGM_ERROR_MEMORY;
    }
    free_strings(slot);
    *slot = copy;
    return SGM_OK;
}

const char *sgm_signal_history(const sgm_signal *signal)
{
    return signal->history ? signal->history : "";
}

sgm_status sgm_signal_set_history(sgm_signal *signal, const char *stages)
{
    SGM_REQUIRE(signal);
    SGM_REQUIRE(stages);
    char *copy = sgm_format("%s", stages);
    if (!copy)
        return SGM_ERROR_MEMORY;
    free(signal->history);
    signal->history = copy;
    return SGM_OK;
}
