#include "io/edf/header.h"

#include "base/memory.h"
#include "base/text.h"
#include "io/edf/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A year of two digits from this one on is in the 1900s. */
#define FIRST_YEAR 85

sgm_range sgm_edf_file_place(sgm_edf_file_field field)
{
    static const int starts[] = {0, 8, 88, 168, 176, 184, 192, 236, 244, 252, 256};
    return (sgm_range){starts[field], starts[field + 1]};
}

sgm_range sgm_edf_signal_place(sgm_edf_signal_field field, int64_t signal, int64_t signal_count)
{
    static const int starts[] = {0, 16, 96, 104, 112, 120, 128, 136, 216, 224};
    const int64_t size = starts[field + 1] - starts[field];
    const int64_t begin = SGM_EDF_BLOCK + starts[field] * signal_count + signal * size;
    return (sgm_range){begin, begin + size};
}

double sgm_edf_rate(int64_t samples, double duration)
{
    if (duration == 0)
        return 0;
    /* In whole ticks, 3 samples in 0.012 s are 250 Hz to the last bit. */
    const double ticks = round(duration * SGM_EDF_TICKS);
    return ticks / SGM_EDF_TICKS == duration ? (double)samples * SGM_EDF_TICKS / ticks
                                             : (double)samples / duration;
}

const char *sgm_edf_month(int month)
{
    static const char *const names[] = {"JAN", "FEB", "MAR", "APR", "MAY", "JUN",
                                        "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"};
    return names[month];
}

sgm_edf_text sgm_edf_spell_unit(const char *unit)
{
    static const char *const spellings[][2] = {
        {"\xc2\xb5", "u"}, {"\xce\xbc", "u"},   {"\xb5", "u"},
        {"\x83\xca", "u"}, {"\xc2\xb0", "deg"}, {"\xb0", "deg"},
    };
    const char *prefix = "";
    for (int i = 0; i < SGM_COUNT_OF(spellings) && !*prefix; i++) {
        const size_t length = strlen(spellings[i][0]);
        if (strncmp(unit, spellings[i][0], length) == 0) {
            prefix = spellings[i][1];
            unit += length;
        }
    }
    sgm_edf_text spelt;
    snprintf(spelt.text, sizeof spelt.text, "%s%.70s", prefix, unit);
    return spelt;
}

/* Devices pad on either side, and with zeros as well as spaces. */
static sgm_edf_text text_at(const char *bytes, sgm_range place)
{
    while (place.begin < place.end && bytes[place.begin] == ' ')
        place.begin++;
    sgm_edf_text field = {{0}};
    size_t length = strnlen(bytes + place.begin, (size_t)sgm_range_size(place));
    memcpy(field.text, bytes + place.begin, length);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)field.text[i] < ' ' || field.text[i] == '\x7f')
            field.text[i] = ' ';
    while (length > 0 && field.text[length - 1] == ' ')
        field.text[--length] = '\0';
    return field;
}

static sgm_edf_text file_text(const char *bytes, sgm_edf_file_field field)
{
    return text_at(bytes, sgm_edf_file_place(field));
}

static double number_of(sgm_edf_text field)
{
    return sgm_edf_parse(field.text, strlen(field.text));
}

static bool is_whole(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

static sgm_status refuse_field(const sgm_recording *recording, const char *what, sgm_edf_text field,
                               const char *allowed)
{
    for (char *c = field.text; *c; c++)
        if ((unsigned char)*c > '~')
            *c = '?';
    return sgm_fail(SGM_ERROR_FORMAT,
                    "%s: its EDF header gives %s as '%s', where %s belongs; it is damaged or in "
                    "another format, so export it again",
                    recording->file.path, what, field.text, allowed);
}

/* Three numbers, whatever stands between them. Those that are missing are -1. */
static void read_triple(const char *text, int *first, int *second, int *third)
{
    int *const values[] = {first, second, third};
    for (int i = 0; i < SGM_COUNT_OF(values); i++) {
        text += strcspn(text, "0123456789");
        char *end = NULL;
        const long value = strtol(text, &end, 10);
        *values[i] = end > text && value < 10000 ? (int)value : -1;
        text = end;
    }
}

/* EDF+ gives the date again with its century, as in "Startdate 02-MAR-2002". */
static void read_full_date(const char *date, struct tm *fields)
{
    int day = 0;
    int year = 0;
    int next = 0;
    read_triple(date, &day, &year, &next);
    const char *dash = strchr(date, '-');
    for (int month = 0; dash && day > 0 && year >= 1000 && month < 12; month++) {
        if (sgm_starts_as(dash + 1, sgm_edf_month(month))) {
            fields->tm_mday = day;
            fields->tm_mon = month;
            fields->tm_year = year - 1900;
        }
    }
}

static sgm_datetime read_start(const char *bytes)
{
    struct tm fields = {0};
    int year = 0;
    read_triple(file_text(bytes, SGM_EDF_DATE).text, &fields.tm_mday, &fields.tm_mon, &year);
    read_triple(file_text(bytes, SGM_EDF_TIME).text, &fields.tm_hour, &fields.tm_min,
                &fields.tm_sec);
    fields.tm_mon = year >= 0 && year < 100 ? fields.tm_mon - 1 : -1;
    fields.tm_year = year < FIRST_YEAR ? year + 100 : year;
    char date[12] = "";
    if (sscanf(file_text(bytes, SGM_EDF_RECORDING).text, "Startdate %11s", date) == 1)
        read_full_date(date, &fields);
    return strcmp(date, "X") == 0 ? (sgm_datetime){0} : sgm_datetime_of(fields, false);
}

static sgm_status read_file_fields(const sgm_recording *recording, const char *bytes,
                                   sgm_edf_header *header)
{
    const sgm_edf_text count = file_text(bytes, SGM_EDF_SIGNALS);
    const sgm_edf_text duration = file_text(bytes, SGM_EDF_DURATION);
    if (!is_whole(number_of(count), 1, SGM_EDF_MAX_SIGNALS))
        return refuse_field(recording, "the number of signals", count, "one from 1 to 9999");
    header->signal_count = (int)number_of(count);
    header->bytes = SGM_EDF_BLOCK * ((int64_t)header->signal_count + 1);
    header->duration = number_of(duration);
    if (header->duration != 0 &&
        !(header->duration >= 1e-12 && header->duration <= SGM_EDF_MAX_NUMBER))
        return refuse_field(recording, "a record's duration", duration, "a number of seconds");
    const sgm_edf_text variant = file_text(bytes, SGM_EDF_VARIANT);
    header->width = (unsigned char)*bytes == 0xff ? 3 : 2;
    header->is_plus = strncmp(variant.text + 1, "DF+", 3) == 0;
    header->is_discontinuous = header->is_plus && variant.text[4] == 'D';
    header->patient = file_text(bytes, SGM_EDF_PATIENT);
    header->recording = file_text(bytes, SGM_EDF_RECORDING);
    header->start = read_start(bytes);
    return SGM_OK;
}

static sgm_status read_signal(const sgm_recording *recording, const char *bytes, int index,
                              sgm_edf_header *header)
{
    sgm_edf_text fields[SGM_EDF_SAMPLES + 1];
    for (int i = 0; i < SGM_COUNT_OF(fields); i++)
        fields[i] = text_at(
            bytes, sgm_edf_signal_place((sgm_edf_signal_field)i, index, header->signal_count));
    const double samples = number_of(fields[SGM_EDF_SAMPLES]);
    if (!is_whole(samples, 0, SGM_EDF_MAX_NUMBER)) {
        char what[64];
        snprintf(what, sizeof what, "the samples a record of signal %d", index);
        return refuse_field(recording, what, fields[SGM_EDF_SAMPLES], "a whole number");
    }
    const char *label = fields[SGM_EDF_LABEL].text;
    header->signals[index] = (sgm_edf_signal){
        .label = fields[SGM_EDF_LABEL],
        .transducer = fields[SGM_EDF_TRANSDUCER],
        .unit = sgm_edf_spell_unit(fields[SGM_EDF_UNIT].text),
        .range = {number_of(fields[SGM_EDF_PHYSICAL_MIN]), number_of(fields[SGM_EDF_PHYSICAL_MAX]),
                  number_of(fields[SGM_EDF_DIGITAL_MIN]), number_of(fields[SGM_EDF_DIGITAL_MAX])},
        .samples = (int64_t)samples,
        .start = header->record_bytes,
        .is_annotations = *label && sgm_is_among(label + 1, "DF Annotations"),
    };
    header->record_bytes += (int64_t)samples * header->width;
    return SGM_OK;
}

static sgm_status check_size(const sgm_file *file, int64_t needed)
{
    if (file->size < needed)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: ends inside its EDF header, after %" PRId64 " of %" PRId64
                        " bytes; get a whole copy",
                        file->path, file->size, needed);
    return SGM_OK;
}

static sgm_status read_signals(const sgm_recording *recording, sgm_edf_header *header)
{
    SGM_TRY(check_size(&recording->file, header->bytes));
    header->signals = sgm_allocate(header->signal_count, sizeof *header->signals);
    char *bytes = header->signals ? sgm_allocate(header->bytes, 1) : NULL;
    sgm_status status =
        bytes ? sgm_file_read(&recording->file, 0, header->bytes, bytes) : SGM_ERROR_MEMORY;
    for (int i = 0; status == SGM_OK && i < header->signal_count; i++)
        status = read_signal(recording, bytes, i, header);
    free(bytes);
    return status;
}

/* A header may be longer than its signals need, which the file's size then bears out. */
static sgm_status find_records(sgm_recording *recording, double stated, sgm_edf_header *header)
{
    if (stated == (double)header->bytes)
        return SGM_OK;
    const int64_t size = recording->file.size;
    if (is_whole(stated, (double)header->bytes, (double)size) &&
        (size - (int64_t)stated) % header->record_bytes == 0 &&
        (size - header->bytes) % header->record_bytes != 0) {
        header->bytes = (int64_t)stated;
        return SGM_OK;
    }
    return sgm_recording_warn(recording,
                              "misstates the size of its header; the %" PRId64
                              " bytes that its signals need are taken",
                              header->bytes);
}

/* A recorder that is cut off leaves -1, 0 or an old count, so the file's size decides. */
static sgm_status count_records(sgm_recording *recording, double stated, sgm_edf_header *header)
{
    const int64_t size = recording->file.size - header->bytes;
    const int64_t spare = size % header->record_bytes;
    header->records = size / header->record_bytes;
    char rest[96] = "";
    if (spare > 0)
        snprintf(rest, sizeof rest, ", and not the %" PRId64 " bytes after them", spare);
    if (!is_whole(stated, 0, SGM_EDF_MAX_NUMBER))
        return sgm_recording_warn(recording,
                                  "states no number of records, as if it were still being "
                                  "recorded; the %" PRId64 " whole ones are read%s",
                                  header->records, rest);
    if (stated == (double)header->records && spare == 0)
        return SGM_OK;
    return sgm_recording_warn(
        recording, "%s: it states %.0f records; the %" PRId64 " whole ones are read%s",
        stated > (double)header->records ? "is truncated" : "is longer than its header says",
        stated, header->records, rest);
}

sgm_status sgm_edf_read_header(sgm_recording *recording, sgm_edf_header *header)
{
    static const char eye_tracker[] = "SR_RESEARCH";
    const sgm_file *file = &recording->file;
    char bytes[SGM_EDF_BLOCK] = {0};
    SGM_TRY(sgm_file_read(file, 0, sgm_min(file->size, SGM_EDF_BLOCK), bytes));
    if (memcmp(bytes, eye_tracker, sizeof eye_tracker - 1) == 0)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: is an EyeLink file, and not in the European Data Format; export its "
                        "samples as text",
                        file->path);
    SGM_TRY(check_size(file, SGM_EDF_BLOCK));
    SGM_TRY(read_file_fields(recording, bytes, header));
    SGM_TRY(read_signals(recording, header));
    if (header->record_bytes == 0)
        return SGM_OK;
    SGM_TRY(find_records(recording, number_of(file_text(bytes, SGM_EDF_HEADER_BYTES)), header));
    return count_records(recording, number_of(file_text(bytes, SGM_EDF_RECORDS)), header);
}
