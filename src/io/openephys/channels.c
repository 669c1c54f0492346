/* The channels of a stream. Their units need care, since the GUI has written none, or "uV" or "mV",
 * for inputs whose bit_volts gives volts. */
#include "io/openephys/openephys.h"

#include <math.h>
#include <string.h>

/* A converter's step in volts is smaller than this, and one in mV or uV is larger: an amplifier's
 * is 0.05 uV or more, an accelerometer's 0.0374 mV, and an ADC's 0.0003 V or less. */
#define COARSEST_VOLTS 0.002

static bool is_sync(const json_t *channel)
{
    const char *name = sgm_oe_text(channel, "channel_name");
    const size_t length = strlen(name);
    return length >= 5 && strcmp(name + length - 5, "_SYNC") == 0;
}

/* Since version 1.0 a type says so, where 0 is an electrode. */
static bool is_electrode(const json_t *stream, const json_t *channel)
{
    const char *name = sgm_oe_text(channel, "channel_name");
    return json_integer_value(json_object_get(channel, "type")) == 0 && !is_sync(channel) &&
           !strstr(name, "ADC") && !strstr(name, "AUX") &&
           !strstr(sgm_oe_text(stream, "source_processor_name"), "NI-DAQ");
}

static const char *unit_of(const json_t *stream, const json_t *channel, double gain)
{
    const char *stated = sgm_oe_text(channel, "units");
    if (is_electrode(stream, channel))
        return *stated && strcmp(stated, "µV") != 0 ? stated : "uV";
    const bool is_vague = !*stated || strcmp(stated, "uV") == 0 || strcmp(stated, "mV") == 0;
    return is_vague && fabs(gain) < COARSEST_VOLTS ? "V" : stated;
}

static sgm_status describe_channel(sgm_recording *recording, const json_t *stream, size_t index,
                                   bool has_electrodes)
{
    const json_t *entry = json_array_get(json_object_get(stream, "channels"), index);
    const char *name = sgm_oe_text(entry, "channel_name");
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.name = name[strspn(name, " ")] ? name : NULL;
    if (is_sync(entry)) {
        channel.kind = SGM_CHANNEL_DIGITAL;
    } else {
        channel.gain = json_number_value(json_object_get(entry, "bit_volts"));
        channel.unit = unit_of(stream, entry, channel.gain);
        if (has_electrodes && !is_electrode(stream, entry))
            channel.kind = SGM_CHANNEL_AUXILIARY;
    }
    if (!isnormal(channel.gain))
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: channel %zu of '%.60s' needs a bit_volts that is a number other than "
                        "0; get a sound copy",
                        recording->companion.path, index, sgm_oe_text(stream, "folder_name"));
    return sgm_signal_set_channel(recording->whole, (int64_t)index, &channel);
}

sgm_status sgm_oe_describe_channels(sgm_recording *recording)
{
    const json_t *stream = ((const sgm_oe_state *)recording->state)->stream;
    const json_t *channels = json_object_get(stream, "channels");
    bool has_electrodes = false;
    for (size_t i = 0; i < json_array_size(channels) && !has_electrodes; i++)
        has_electrodes = is_electrode(stream, json_array_get(channels, i));
    for (size_t i = 0; i < json_array_size(channels); i++)
        SGM_TRY(describe_channel(recording, stream, i, has_electrodes));
    return SGM_OK;
}
