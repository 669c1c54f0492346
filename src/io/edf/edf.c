/* EDF, EDF+, BDF and BDF+. Signals of one rate make a stream. */
#include "base/memory.h"
#include "io/edf/number.h"
#include "io/edf/reader.h"
#include "io/edf/writer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A table's first row may start as EDF does, with a 0 and spaces. */
static bool recognises(const char *path, const unsigned char *head)
{
    return sgm_path_has_extension(path, "edf|bdf") || memcmp(head, SGM_BDF_MAGIC, 8) == 0 ||
           (memcmp(head, "0       ", 8) == 0 && !sgm_path_has_extension(path, "csv|tsv|txt|dat"));
}

/* How many channels the stream has that begins with this signal; 0 if none does. */
static int64_t count_stream(const sgm_edf_header *header, int first)
{
    const sgm_edf_signal *signals = header->signals;
    if (signals[first].is_annotations || signals[first].samples == 0)
        return 0;
    int64_t count = 0;
    for (int i = 0; i < header->signal_count; i++) {
        if (signals[i].is_annotations || signals[i].samples != signals[first].samples)
            continue;
        if (i < first)
            return 0;
        count++;
    }
    return count;
}

/* As in "12.8Hz". */
static sgm_status add_stream(sgm_recording *recording, const sgm_edf_header *header,
                             int64_t samples, int64_t channels)
{
    const double rate = sgm_edf_rate(samples, header->duration);
    char name[48];
    if (rate >= 1e-4 && rate < 1e12)
        snprintf(name, sizeof name, "%sHz", sgm_edf_print_decimal(llround(rate * 1e6), 6).text);
    else
        snprintf(name, sizeof name, "%" PRId64 "-a-record", samples);
    return sgm_recording_add_stream(recording, name, channels, samples * header->records, rate);
}

static sgm_status list_streams(sgm_recording *recording, const sgm_edf_header *header)
{
    for (int i = 0; i < header->signal_count; i++) {
        const int64_t channels = count_stream(header, i);
        if (channels > 0)
            SGM_TRY(add_stream(recording, header, header->signals[i].samples, channels));
    }
    if (recording->stream_count == 0)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: holds no signal%s; name the recording that it belongs to",
                        recording->file.path,
                        header->signals[0].is_annotations ? ", but only annotations" : "");
    return SGM_OK;
}

static int64_t samples_of_stream(const sgm_edf_header *header, int stream)
{
    int first = 0;
    while (count_stream(header, first) == 0 || stream-- > 0)
        first++;
    return header->signals[first].samples;
}

static sgm_status warn_of_omissions(sgm_recording *recording, const sgm_edf_header *header)
{
    if (header->duration == 0)
        SGM_TRY(sgm_recording_warn(recording, "gives its records no duration, so its rate is "
                                              "unknown; --rate HZ supplies one"));
    for (int i = 0; i < header->signal_count; i++)
        if (header->signals[i].samples == 0 && !header->signals[i].is_annotations)
            return sgm_recording_warn(recording,
                                      "signals without samples, such as '%s', are left out",
                                      header->signals[i].label.text);
    return SGM_OK;
}

static sgm_status add_details(sgm_recording *recording, const sgm_edf_header *header)
{
    char variant[8];
    snprintf(variant, sizeof variant, "%s%s", header->width == 3 ? "BDF" : "EDF",
             header->is_discontinuous ? "+D"
             : header->is_plus        ? "+C"
                                      : "");
    const sgm_edf_number records = sgm_edf_print_decimal(header->records, 0);
    const sgm_edf_number duration =
        sgm_edf_print_decimal(llround(header->duration * SGM_EDF_TICKS), SGM_EDF_TICK_DIGITS);
    const char *const details[][2] = {
        {"variant", variant},
        {"records", records.text},
        {"record_time", duration.text},
        {"patient", header->patient.text},
        {"recording", header->recording.text},
    };
    for (int i = 0; i < SGM_COUNT_OF(details); i++)
        if (*details[i][1])
            SGM_TRY(sgm_recording_add_detail(recording, details[i][0], details[i][1]));
    return SGM_OK;
}

static sgm_status open_edf(sgm_recording *recording, const sgm_recording_options *options)
{
    sgm_edf_reader *own = recording->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    const sgm_edf_header *header = &own->header;
    SGM_TRY(sgm_edf_read_header(recording, &own->header));
    recording->name = header->width == 3 ? "bdf" : "edf";
    recording->layout = SGM_PLANAR;
    SGM_TRY(list_streams(recording, header));
    SGM_TRY(sgm_recording_choose_stream(recording, options));
    SGM_TRY(sgm_edf_describe(recording, samples_of_stream(header, recording->stream)));
    SGM_TRY(warn_of_omissions(recording, header));
    SGM_TRY(sgm_edf_check_times(recording));
    return add_details(recording, header);
}

static void close_edf(void *state)
{
    sgm_edf_reader *own = state;
    free(own->header.signals);
    free(own->buffer);
    free(own);
}

static const sgm_storage *storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    static const sgm_storage kinds[] = {
        {"EDF", SGM_TYPE_BIT(SGM_I16), SGM_INTERLEAVED, .physical = true, .is_lossy = true,
         .scales_itself = true},
        {"BDF", SGM_TYPE_BIT(SGM_I24), SGM_INTERLEAVED, .physical = true, .is_lossy = true,
         .scales_itself = true},
    };
    if (!sgm_path_has_extension(path, "edf|bdf"))
        return NULL;
    return &kinds[sgm_path_has_extension(path, "bdf")];
}

const sgm_file_format sgm_edf_format = {
    .recognises = recognises,
    .open = open_edf,
    .read_rows = sgm_edf_read_rows,
    .annotate = sgm_edf_annotate,
    .close = close_edf,
    .storage = storage,
    .extensions = ".edf .bdf",
    .keeps_timeline = true,
    .start = sgm_edf_start,
    .write = sgm_edf_write,
    .finish = sgm_edf_finish,
    .discard = sgm_edf_discard,
};
