/* The channels of a stream. EDF has no field for a channel's kind, so its label and unit tell. */
#include "base/memory.h"
#include "base/text.h"
#include "io/edf/reader.h"

#include <math.h>
#include <string.h>

/* BioSemi's range in microvolts, which some programs give the status channel too. */
#define BIOSEMI_MIN (-262144)

/* What a label says that a channel records. Those from HEART on are auxiliary beside the first two.
 */
typedef enum origin {
    BRAIN,
    UNNAMED,
    HEART,
    EYES,
    MUSCLES,
    OTHER,
    TRIGGER,
    ORIGINS
} origin;

/* Patterns for a label's words, which are its runs of letters. A * stands for more letters. */
static const struct {
    origin origin;
    const char *words;
} vocabulary[] = {
    {TRIGGER, "status *trig trigs trigger* trg sti stim event events marker markers mk mkr dig "
              "digital din ttl sync"},
    {HEART, "ecg* *ecg ekg* *ekg"},
    {EYES, "eog* *eog loc roc"},
    {MUSCLES, "emg* *emg chin leg"},
    {OTHER, "aux* exg erg ergo resp* *flow thor* chest abd* snor* sao spo pleth* pulse ppg temp "
            "temperature gsr eda accel* gyro* photic light sound mic position battery counter"},
    {BRAIN, "eeg seeg ieeg ecog"},
};

static bool matches(const char *word, size_t length, const char *pattern, size_t size)
{
    const bool is_end = pattern[0] == '*';
    const bool is_part = is_end || pattern[size - 1] == '*';
    size -= is_part;
    if (is_part ? length < size : length != size)
        return false;
    word += is_end ? length - size : 0;
    for (size_t i = 0; i < size; i++)
        if (sgm_lower(word[i]) != pattern[i + is_end])
            return false;
    return true;
}

static bool is_listed(const char *word, size_t length, const char *patterns)
{
    while (*patterns) {
        const size_t size = strcspn(patterns, " ");
        if (matches(word, length, patterns, size))
            return true;
        patterns += size + (patterns[size] == ' ');
    }
    return false;
}

/* The first word that tells decides, but "EEG" is put before every label by some devices. */
static origin origin_of_label(const char *label)
{
    origin found = UNNAMED;
    while (*label && found <= UNNAMED) {
        size_t length = 0;
        while (sgm_is_letter(label[length]))
            length++;
        for (int i = 0; length > 0 && i < SGM_COUNT_OF(vocabulary); i++)
            if (is_listed(label, length, vocabulary[i].words))
                found = vocabulary[i].origin;
        label += length > 0 ? length : 1;
    }
    return found;
}

static bool has_unit(const sgm_edf_signal *signal, const char *units)
{
    return is_listed(signal->unit.text, strlen(signal->unit.text), units);
}

static bool is_voltage(const sgm_edf_signal *signal)
{
    return has_unit(signal, "v mv uv nv volt* microv* milliv*");
}

static bool has_scale(const sgm_edf_signal *signal)
{
    const double gain = sgm_edf_gain(signal->range);
    return isnormal(gain) && isfinite(sgm_edf_offset(signal->range));
}

/* The narrowest type that holds a trigger's physical values, if any does. */
static sgm_type type_of_codes(const sgm_edf_signal *signal)
{
    const double least = round(fmin(signal->range.physical_min, signal->range.physical_max));
    const double most = round(fmax(signal->range.physical_min, signal->range.physical_max));
    return least >= -0x1p15 && most < 0x1p15   ? SGM_I16
           : least >= -0x1p23 && most < 0x1p23 ? SGM_I24
                                               : SGM_NO_TYPE;
}

/* Whether a trigger's stored values are its codes. */
static bool holds_bits(const sgm_edf_header *header, const sgm_edf_signal *signal)
{
    const sgm_edf_range range = signal->range;
    const bool is_biosemi = header->width == 3 && strcmp(signal->label.text, "Status") == 0 &&
                            (!header->is_plus || range.physical_min == BIOSEMI_MIN);
    return is_biosemi || !has_scale(signal) ||
           (range.physical_min == range.digital_min && range.physical_max == range.digital_max);
}

/* A trigger whose values whole numbers would spoil, such as a pulse in volts, is analogue. */
static bool is_digital(const sgm_edf_header *header, const sgm_edf_signal *signal)
{
    const double span = fabs(signal->range.physical_max - signal->range.physical_min);
    return holds_bits(header, signal) ||
           (type_of_codes(signal) != SGM_NO_TYPE && span >= 1 && !has_unit(signal, "v mv"));
}

static origin origin_of(const sgm_edf_header *header, const sgm_edf_signal *signal)
{
    const char *transducer = signal->transducer.text;
    const origin found = strcmp(transducer, SGM_EDF_DIGITAL_MARK) == 0
                             ? TRIGGER
                             : origin_of_label(signal->label.text);
    if (found == TRIGGER)
        return is_digital(header, signal) ? TRIGGER : OTHER;
    return found <= UNNAMED && strcmp(transducer, SGM_EDF_AUXILIARY_MARK) == 0 ? OTHER : found;
}

/* What most of a stream's channels record. */
typedef struct subject {
    origin first, last;
    bool is_voltage;
} subject;

/* A stream without EEG is about what it has most of, such as the leads of an ECG. */
static subject find_subject(const sgm_edf_header *header, const int64_t *slots, int64_t count)
{
    int64_t tally[ORIGINS] = {0};
    int64_t voltages[ORIGINS] = {0};
    for (int64_t i = 0; i < count; i++) {
        const origin own = origin_of(header, &header->signals[slots[i]]);
        tally[own]++;
        voltages[own] += is_voltage(&header->signals[slots[i]]);
    }
    const bool has_voltage = voltages[BRAIN] + voltages[UNNAMED] > 0;
    const int64_t *counted = has_voltage ? voltages : tally;
    if (counted[BRAIN] + counted[UNNAMED] > 0)
        return (subject){BRAIN, counted[BRAIN] > counted[UNNAMED] ? BRAIN : UNNAMED, has_voltage};
    origin most = HEART;
    for (int own = HEART; own < TRIGGER; own++)
        most = tally[own] > tally[most] ? (origin)own : most;
    return (subject){most, most, false};
}

static sgm_channel make_channel(const sgm_edf_header *header, const sgm_edf_signal *signal,
                                subject main)
{
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.name = *signal->label.text ? signal->label.text : NULL;
    channel.unit = signal->unit.text;
    const origin own = origin_of(header, signal);
    if (own == TRIGGER) {
        channel.kind = SGM_CHANNEL_DIGITAL;
        return channel;
    }
    if (own < main.first || own > main.last || (main.is_voltage && !is_voltage(signal)))
        channel.kind = SGM_CHANNEL_AUXILIARY;
    if (has_scale(signal)) {
        channel.gain = sgm_edf_gain(signal->range);
        channel.offset = sgm_edf_offset(signal->range);
    } else {
        channel.unit = "";
    }
    return channel;
}

static sgm_status set_channels(sgm_recording *recording, const sgm_edf_header *header)
{
    const int64_t count = recording->whole->channel_count;
    const subject main = find_subject(header, recording->slots, count);
    const char *example = NULL;
    int64_t unscaled = 0;
    for (int64_t i = 0; i < count; i++) {
        const sgm_edf_signal *signal = &header->signals[recording->slots[i]];
        const sgm_channel channel = make_channel(header, signal, main);
        SGM_TRY(sgm_signal_set_channel(recording->whole, i, &channel));
        if (channel.kind != SGM_CHANNEL_DIGITAL && !has_scale(signal) && unscaled++ == 0)
            example = recording->whole->channels[i].name;
    }
    if (!example)
        return SGM_OK;
    return sgm_recording_warn(recording,
                              "has no usable physical or digital range for %" PRId64
                              " of its channels, such as '%s'; they are read as stored",
                              unscaled, example);
}

sgm_status sgm_edf_describe(sgm_recording *recording, int64_t samples)
{
    sgm_edf_header *header = &((sgm_edf_reader *)recording->state)->header;
    const sgm_recording_stream_info *stream = &recording->streams[recording->stream];
    recording->slots = sgm_allocate(stream->channels, sizeof *recording->slots);
    if (!recording->slots)
        return SGM_ERROR_MEMORY;
    sgm_type type = header->width == 3 ? SGM_I24 : SGM_I16;
    for (int i = 0, count = 0; i < header->signal_count; i++) {
        sgm_edf_signal *signal = &header->signals[i];
        if (signal->is_annotations || signal->samples != samples)
            continue;
        recording->slots[count++] = i;
        signal->is_coded = origin_of(header, signal) == TRIGGER && !holds_bits(header, signal);
        if (signal->is_coded && type_of_codes(signal) == SGM_I24)
            type = SGM_I24;
    }
    SGM_TRY(
        sgm_recording_describe(recording, type, stream->channels, stream->length, stream->rate));
    return set_channels(recording, header);
}
