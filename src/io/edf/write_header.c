#include "base/memory.h"
#include "base/text.h"
#include "io/edf/number.h"
#include "io/edf/reader.h"
#include "io/edf/writer.h"

#include <stdio.h>
#include <string.h>

/* The years since 1900 that a date of two digits can mean. */
#define FIRST_YEAR 85
#define LAST_YEAR 184

/* Puts as much of the text as fits, with _ for each character that is not plain ASCII, and says
 * whether that was the text itself. */
static bool put(char *bytes, sgm_range place, const char *text)
{
    bool is_same = true;
    for (; *text && place.begin < place.end; text++) {
        const unsigned char byte = (unsigned char)*text;
        const bool is_plain = byte >= ' ' && byte <= '~';
        if ((byte & 0xc0) != 0x80)
            bytes[place.begin++] = (char)(is_plain ? byte : '_');
        is_same &= is_plain;
    }
    return is_same && !*text;
}

static void put_fact(char *bytes, sgm_edf_file_field field, const char *text)
{
    put(bytes, sgm_edf_file_place(field), text);
}

/* An unknown start is the first day that EDF has, and an X. */
static sgm_status put_start(sgm_writer *writer, char *bytes)
{
    const sgm_datetime start = writer->timeline.start;
    struct tm at = sgm_datetime_fields(start);
    const bool fits = start.is_known && at.tm_year >= FIRST_YEAR && at.tm_year <= LAST_YEAR;
    char text[64] = "Startdate X X X X";
    if (fits)
        snprintf(text, sizeof text, "Startdate %02d-%s-%d X X X", at.tm_mday,
                 sgm_edf_month(at.tm_mon), at.tm_year + 1900);
    else
        at = (struct tm){.tm_mday = 1, .tm_year = FIRST_YEAR};
    put_fact(bytes, SGM_EDF_RECORDING, text);
    snprintf(text, sizeof text, "%02d.%02d.%02d", at.tm_mday, at.tm_mon + 1, at.tm_year % 100);
    put_fact(bytes, SGM_EDF_DATE, text);
    snprintf(text, sizeof text, "%02d.%02d.%02d", at.tm_hour, at.tm_min, at.tm_sec);
    put_fact(bytes, SGM_EDF_TIME, text);
    if (fits || !start.is_known)
        return SGM_OK;
    return sgm_writer_warn(writer, "has no start time, since EDF's years are 1985 to 2084");
}

static void put_facts(char *bytes, int width, int64_t count, const sgm_edf_records *records)
{
    memcpy(bytes, width == 3 ? SGM_BDF_MAGIC : "0       ", 8); /* NOLINT: the field has no end */
    put_fact(bytes, SGM_EDF_PATIENT, "X X X X");
    put_fact(bytes, SGM_EDF_HEADER_BYTES,
             sgm_edf_print_decimal(SGM_EDF_BLOCK * (count + 1), 0).text);
    put_fact(bytes, SGM_EDF_VARIANT, width == 3 ? "BDF+C" : "EDF+C");
    put_fact(bytes, SGM_EDF_RECORDS, sgm_edf_print_decimal(records->count, 0).text);
    put_fact(bytes, SGM_EDF_DURATION,
             sgm_edf_print_decimal(records->ticks, SGM_EDF_TICK_DIGITS).text);
    put_fact(bytes, SGM_EDF_SIGNALS, sgm_edf_print_decimal(count, 0).text);
}

/* One of `count` signals in a header. */
typedef struct entry {
    char *bytes;
    int64_t index, count;
} entry;

static bool put_field(entry own, sgm_edf_signal_field field, const char *text)
{
    return put(own.bytes, sgm_edf_signal_place(field, own.index, own.count), text);
}

static void put_numbers(entry own, sgm_edf_range range, int64_t samples)
{
    put_field(own, SGM_EDF_PHYSICAL_MIN, sgm_edf_print(range.physical_min).text);
    put_field(own, SGM_EDF_PHYSICAL_MAX, sgm_edf_print(range.physical_max).text);
    put_field(own, SGM_EDF_DIGITAL_MIN, sgm_edf_print(range.digital_min).text);
    put_field(own, SGM_EDF_DIGITAL_MAX, sgm_edf_print(range.digital_max).text);
    put_field(own, SGM_EDF_SAMPLES, sgm_edf_print_decimal(samples, 0).text);
}

/* Says whether the name and the unit are whole. */
static bool put_channel(entry own, const sgm_channel *channel, const char *history)
{
    const bool is_digital = channel->kind == SGM_CHANNEL_DIGITAL;
    const bool is_reserved = *channel->name && sgm_starts_as(channel->name + 1, "DF Annotations");
    put_field(own, SGM_EDF_TRANSDUCER,
              is_digital                               ? SGM_EDF_DIGITAL_MARK
              : channel->kind == SGM_CHANNEL_AUXILIARY ? SGM_EDF_AUXILIARY_MARK
                                                       : "");
    put_field(own, SGM_EDF_FILTERS, is_digital ? "" : history);
    const bool has_name = put_field(own, SGM_EDF_LABEL, channel->name + (is_reserved ? 4 : 0));
    const bool has_unit = put_field(own, SGM_EDF_UNIT, sgm_edf_spell_unit(channel->unit).text);
    return has_name && has_unit && !is_reserved;
}

static sgm_status put_signals(sgm_writer *writer, char *bytes, int width,
                              const sgm_edf_records *records, const sgm_edf_range *ranges)
{
    const sgm_signal *signal = writer->signal;
    entry own = {bytes, 0, signal->channel_count + 1};
    const char *example = NULL;
    int64_t changed = 0;
    for (; own.index < signal->channel_count; own.index++) {
        const sgm_channel *channel = &signal->channels[own.index];
        if (!put_channel(own, channel, sgm_signal_history(signal)) && changed++ == 0)
            example = channel->name;
        put_numbers(own, ranges[own.index], records->samples);
    }
    const double limit = width == 3 ? 0x1p23 : 0x1p15;
    put_field(own, SGM_EDF_LABEL, width == 3 ? "BDF Annotations" : "EDF Annotations");
    put_numbers(own, (sgm_edf_range){-1, 1, -limit, limit - 1}, records->text_bytes / width);
    if (!example)
        return SGM_OK;
    return sgm_writer_warn(writer,
                           "a name has 16 ASCII characters and a unit 8, so those of %" PRId64
                           " of its channels, such as '%s', were changed",
                           changed, example);
}

sgm_status sgm_edf_write_header(sgm_writer *writer, int width, const sgm_edf_records *records,
                                const sgm_edf_range *ranges)
{
    const int64_t count = writer->signal->channel_count + 1;
    const size_t size = SGM_EDF_BLOCK * (size_t)(count + 1);
    char *bytes = sgm_allocate(count + 1, SGM_EDF_BLOCK);
    if (!bytes)
        return SGM_ERROR_MEMORY;
    memset(bytes, ' ', size);
    put_facts(bytes, width, count, records);
    sgm_status status = put_start(writer, bytes);
    if (status == SGM_OK)
        status = put_signals(writer, bytes, width, records, ranges);
    if (status == SGM_OK)
        status = sgm_output_write(writer->output, bytes, size);
    free(bytes);
    return status;
}
