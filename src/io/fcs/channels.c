/* What the keywords say of a data set's channels, and decoding their values. */
#include "base/memory.h"
#include "base/text.h"
#include "io/fcs/data_set.h"

#include <math.h>
#include <string.h>

uint64_t sgm_fcs_mask(double range)
{
    if (!(range > 1) || range > 0x1p62)
        return UINT64_MAX;
    return (UINT64_C(1) << sgm_log2_up((int64_t)ceil(range))) - 1;
}

static const char *channel_value(const sgm_data_set *set, int64_t channel, const char *suffix)
{
    return sgm_keywords_find(&set->keywords, sgm_fcs_key(channel, suffix).text);
}

static sgm_field trimmed(const char *value)
{
    return value ? sgm_field_of(value, strlen(value)) : (sgm_field){"", 0};
}

/* The letter that is the whole value, in upper case; else 0. */
static int letter_of(const char *value)
{
    const sgm_field field = trimmed(value);
    return field.length == 1 ? sgm_upper(*field.text) : 0;
}

static sgm_status refuse(const sgm_data_set *set, const char *key, const char *allowed)
{
    const char *value = sgm_keywords_find(&set->keywords, key);
    if (!value)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: lacks the keyword %s; export it again as FCS 3.1",
                        set->file->path, key);
    return sgm_fail(SGM_ERROR_FORMAT, "%s: its %s is '%.40s', not %s; export it again as FCS 3.1",
                    set->file->path, key, value, allowed);
}

static sgm_status read_byte_order(sgm_data_set *set)
{
    const char *rest = sgm_keywords_find(&set->keywords, "$BYTEORD");
    const double first = sgm_field_number(sgm_next_field(&rest));
    set->big_endian = first != 1;
    double last = first;
    while (rest && !isnan(last)) {
        const double expected = last + (set->big_endian ? -1 : 1);
        last = sgm_field_number(sgm_next_field(&rest)) == expected ? expected : NAN;
    }
    if (isnan(last) || (set->big_endian && last != 1))
        return refuse(set, "$BYTEORD", "1,2,3,4 or 4,3,2,1");
    return SGM_OK;
}

static sgm_status read_width(sgm_data_set *set, int64_t index, int kind)
{
    const char *own_kind = channel_value(set, index, "DATATYPE"); /* of FCS 3.2 */
    if (own_kind && letter_of(own_kind) != kind)
        return refuse(set, sgm_fcs_key(index, "DATATYPE").text, "that of $DATATYPE");
    const int64_t bits = sgm_as_count(sgm_value_number(channel_value(set, index, "B")));
    if (kind != 'I' && bits != (kind == 'F' ? 32 : 64))
        return refuse(set, sgm_fcs_key(index, "B").text, kind == 'F' ? "32" : "64");
    if (bits < 8 || bits > 64 || bits % 8 != 0)
        return refuse(set, sgm_fcs_key(index, "B").text, "1 to 8 whole bytes");
    set->channels[index].bits = (int)bits;
    set->event_bytes += bits / 8;
    return SGM_OK;
}

static double positive_or(double value, double otherwise)
{
    return value > 0 ? value : otherwise;
}

static sgm_status read_scale(sgm_data_set *set, int64_t index, int kind)
{
    sgm_fcs_channel *channel = &set->channels[index];
    channel->range = positive_or(sgm_value_number(channel_value(set, index, "R")), INFINITY);
    channel->gain = positive_or(sgm_value_number(channel_value(set, index, "G")), 1);
    const char *amplifier = channel_value(set, index, "E");
    channel->decades = positive_or(sgm_field_number(sgm_next_field(&amplifier)), 0);
    /* Many files say "4,0", which FCS 3.1 tells readers to take as "4,1". */
    channel->at_zero = positive_or(sgm_field_number(sgm_next_field(&amplifier)), 1);
    set->masks[index] = kind == 'I' ? sgm_fcs_mask(channel->range) : UINT64_MAX;
    if (channel->decades > 0 && isinf(channel->range))
        return refuse(set, sgm_fcs_key(index, "R").text, "the range that its log amplifier needs");
    return SGM_OK;
}

static sgm_status read_names(sgm_data_set *set, int64_t index)
{
    sgm_fcs_channel *channel = &set->channels[index];
    const sgm_field name = trimmed(channel_value(set, index, "N"));
    const sgm_field stain = trimmed(channel_value(set, index, "S"));
    channel->name = name.length > 0 ? sgm_format("%.*s", name.length, name.text)
                                    : sgm_format("P%" PRId64, index + 1);
    channel->stain = sgm_format("%.*s", stain.length, stain.text);
    return channel->name && channel->stain ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_type type_of(int kind, int bits)
{
    if (kind != 'I')
        return kind == 'F' ? SGM_F32 : SGM_F64;
    if (bits <= 16)
        return bits == 8 ? SGM_U8 : SGM_U16;
    return bits <= 32 ? SGM_U32 : SGM_U64;
}

static void find_time(sgm_data_set *set)
{
    sgm_fcs_header *header = &set->header;
    header->time_channel = -1;
    for (int64_t i = header->channel_count - 1; i >= 0; i--)
        if (sgm_is_among(set->channels[i].name, "Time|HDR-T")) /* the second is Miltenyi's */
            header->time_channel = i;
    header->time_step =
        positive_or(sgm_value_number(sgm_keywords_find(&set->keywords, "$TIMESTEP")), 0);
}

sgm_status sgm_data_set_read_channels(sgm_data_set *set)
{
    const char *mode = sgm_keywords_find(&set->keywords, "$MODE");
    if (mode && letter_of(mode) != 'L')
        return refuse(set, "$MODE", "L, a list of events");
    const int kind = letter_of(sgm_keywords_find(&set->keywords, "$DATATYPE"));
    if (kind != 'I' && kind != 'F' && kind != 'D')
        return refuse(set, "$DATATYPE", "I, F or D");
    SGM_TRY(read_byte_order(set));
    const int64_t count = sgm_as_count(sgm_value_number(sgm_keywords_find(&set->keywords, "$PAR")));
    if (count < 1 || count > sgm_min(SGM_MAX_CHANNELS, set->keywords.count))
        return refuse(set, "$PAR", "the number of its channels, of 65536 at most");

    set->header.channels = set->channels = sgm_allocate(count, sizeof *set->channels);
    set->masks = sgm_allocate(count, sizeof *set->masks);
    if (!set->channels || !set->masks)
        return SGM_ERROR_MEMORY;
    set->header.channel_count = count;
    int widest = 0;
    for (int64_t i = 0; i < count; i++) {
        SGM_TRY(read_width(set, i, kind));
        SGM_TRY(read_scale(set, i, kind));
        SGM_TRY(read_names(set, i));
        widest = (int)sgm_max(widest, set->channels[i].bits);
    }
    set->type = type_of(kind, widest);
    find_time(set);
    return SGM_OK;
}

/* Inlined for each size, and for whether every channel has that size in the file too. */
static inline __attribute__((always_inline)) void decode(const sgm_data_set *set,
                                                         const unsigned char *from, int64_t count,
                                                         unsigned char *to, int size, bool is_even)
{
    const int64_t channels = set->header.channel_count;
    const uint64_t *masks = set->masks;
    const bool big_endian = set->big_endian;
    for (int64_t event = 0; event < count; event++) {
        for (int64_t c = 0; c < channels; c++, to += size) {
            const int width = is_even ? size : set->channels[c].bits / 8;
            uint64_t value = 0;
            memcpy(&value, from, (size_t)width);
            from += width;
            if (big_endian)
                value = __builtin_bswap64(value) >> (64 - 8 * width);
            value &= masks[c];
            memcpy(to, &value, (size_t)size);
        }
    }
}

sgm_status sgm_data_set_read(const sgm_data_set *set, int64_t first, int64_t count, void *events)
{
    /* Narrow values land at the end of their room, so that widening never overtakes them. */
    const int size = (int)sgm_type_size(set->type);
    const int64_t growth = count * (set->header.channel_count * size - set->event_bytes);
    unsigned char *packed = (unsigned char *)events + growth;
    SGM_TRY(sgm_file_read(set->file, set->first_byte + first * set->event_bytes,
                          count * set->event_bytes, packed));
    if (growth == 0 && !set->big_endian && !sgm_type_is_integer(set->type))
        return SGM_OK;
    if (growth == 0 && size == 2)
        decode(set, packed, count, events, 2, true);
    else if (growth == 0 && size == 4)
        decode(set, packed, count, events, 4, true);
    else
        decode(set, packed, count, events, size, false);
    return SGM_OK;
}

void sgm_fcs_linearize(const sgm_fcs_channel *channel, double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = channel->decades > 0
                        ? channel->at_zero * pow(10, channel->decades * values[i] / channel->range)
                        : values[i] / channel->gain;
}
