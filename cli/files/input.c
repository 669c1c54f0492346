#include "files/input.h"

#include "files/channels.h"
#include "files/stages.h"
#include "shell/devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const command_option input_options[] = {
    {"channels", "LIST", "the channels to use, by position or name, as in 0-15,20,Cz",
     INTO(channels, OPTION_TEXT)},
    {"from", "SECONDS", "where to start", INTO(from, OPTION_NUMBER)},
    {"to", "SECONDS", "where to stop", INTO(to, OPTION_POSITIVE)},
    {"stream", "NAME", "which of a file's streams, by name or index", INTO(stream, OPTION_TEXT)},
    {"rate", "HZ", "the sample rate, for a file that states none", INTO(rate, OPTION_POSITIVE)},
    {"centre", "HZ", "the frequency that a radio capture was tuned to, in place of the file's",
     INTO(centre, OPTION_NUMBER)},
    {"raw", "TYPE",
     "the file has no header, and holds interleaved samples such as int16, or IQ such as cu8",
     INTO(raw, OPTION_STORED)},
    {"channel-count", "N", "the channels in a --raw file", INTO(channel_count, OPTION_INTEGER),
     .least = 1, .most = SGM_MAX_CHANNELS},
    {"raw-offset", "BYTES", "bytes to skip at the start of a --raw file",
     INTO(raw_offset, OPTION_INTEGER), .most = MAX_INTEGER},
    {"time-axis", "0|1", "the time axis of a .npy array (default the longer one)",
     INTO(time_axis, OPTION_CHOICE)},
    {"separator", "NAME", "a table's: comma, semicolon, tab, space, bar, none, or a character",
     INTO(separator, OPTION_TEXT)},
    {"decimal", "point|comma", "a table's decimal mark", INTO(decimal, OPTION_TEXT)},
    {"skip-lines", "N", "the lines above a table's values, with its header",
     INTO(skip_lines, OPTION_INTEGER), .most = MAX_INTEGER},
    {"header-line", "N", "the line of a table's names, from 1; 0 for none",
     INTO(header_line, OPTION_INTEGER), .most = MAX_INTEGER},
    {"columns", "LIST", "a table's columns that are channels, by position from 0 or by name",
     INTO(columns, OPTION_TEXT)},
    {"time-column", "COLUMN", "the column that gives a table's rate, or none",
     INTO(time_column, OPTION_TEXT)},
    {"time-unit", "UNIT", "of the numbers in that column, such as ms",
     INTO(time_unit, OPTION_TEXT)},
    {"date-order", "dmy|mdy", "whether a table's dates have the day or the month first",
     INTO(date_order, OPTION_CHOICE)},
    {"missing", "TEXT", "a word or number that stands for NaN in a table",
     INTO(missing, OPTION_TEXT)},
    {"empty-rows", "skip|nan", "what a table's empty rows become (default skip)",
     INTO(empty_rows, OPTION_CHOICE)},
    {"device", "NAME", "auto, cpu, cuda, hip, opencl, webgpu, or a name from 'sigmill devices'",
     INTO(device, OPTION_TEXT), .fallback = "auto"},
    {"threads", "N", "host threads (default one for each processor)", INTO(threads, OPTION_INTEGER),
     .most = MAX_THREADS},
    {"chunk", "SAMPLES", "samples a channel read at once; sets speed and memory, not results",
     INTO(chunk, OPTION_INTEGER), .least = 1, .most = MAX_INTEGER},
    {"memory-limit", "BYTES",
     "the most that the buffers of the stages or of a spectrum may take, as in 8G (default 2 GiB)",
     INTO(memory_limit, OPTION_INTEGER), .least = 1, .most = MAX_INTEGER},
    {"force", NULL, "replace the output if it exists", INTO(force, OPTION_FLAG)},
    {"quiet", NULL, "print only results, warnings and errors", INTO(quiet, OPTION_FLAG)},
    {0},
};

/* What a command does with its recording. */
typedef enum use {
    DESCRIBING,
    READING, /* the command makes its own pipelines */
    STAGING,
    STREAMING, /* staging that needs no length in advance */
} use;

static outcome check_usage(const settings *asked)
{
    if (asked->raw.type && !asked->channel_count)
        return misuse("--raw needs the number of channels; add --channel-count N");
    if (!asked->raw.type && !asked->raw.datatype && (asked->channel_count || asked->raw_offset))
        return misuse("--%s describes a file without a header; add --raw TYPE, as in --raw int16",
                      asked->channel_count ? "channel-count" : "raw-offset");
    if (asked->to > 0 && asked->from > asked->to)
        return misuse("--from %g is after --to %g; both count seconds from the recording's start",
                      asked->from, asked->to);
    if (is_pipe(asked->operands[0]) && isatty(STDIN_FILENO))
        return misuse("the standard input is a terminal; pipe samples into it, or name a file");
    return DONE;
}

void show_warnings(input *source)
{
    for (; sgm_recording_warning(source->recording, source->warnings_shown);
         source->warnings_shown++)
        warning("%s", sgm_recording_warning(source->recording, source->warnings_shown));
}

static void note_default_stream(const settings *asked, const input *source)
{
    int count = 0;
    while (sgm_recording_stream(source->recording, count))
        count++;
    const int index = sgm_recording_stream_index(source->recording);
    const sgm_recording_stream_info *stream = sgm_recording_stream(source->recording, index);
    if (count > 1 && !asked->stream && !asked->quiet)
        report("note: ", "%s has %d streams; using '%s', with %s at %s; --stream picks another",
               source->path, count, stream->name, count_phrase(stream->channels, "channel").text,
               rate_phrase(stream->rate).text);
}

static void pass_table_options(const settings *asked, sgm_recording_options *options)
{
    options->separator = asked->separator;
    options->decimal = asked->decimal;
    options->skip_lines = was_given(asked, "skip-lines") ? asked->skip_lines : -1;
    options->header_line = was_given(asked, "header-line") ? asked->header_line : -1;
    options->columns = asked->columns;
    options->time_column = asked->time_column;
    options->time_unit = asked->time_unit;
    options->date_order = asked->date_order;
    options->missing = asked->missing;
    options->empty_rows = asked->empty_rows;
}

static outcome open_recording(const settings *asked, use purpose, input *source)
{
    TRY(check_usage(asked));
    TRY(open_device(asked->device, asked->threads, &source->device));
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    options.rate = asked->rate;
    options.stream = asked->stream;
    options.time_axis = asked->time_axis ? *asked->time_axis - '0' : -1;
    options.raw_type = asked->raw.type;
    options.raw_datatype = asked->raw.datatype;
    options.raw_channels = asked->channel_count;
    options.raw_offset = asked->raw_offset;
    pass_table_options(asked, &options);
    options.header_suffices = purpose == DESCRIBING && !asked->stats;
    if (is_pipe(source->path)) {
        source->path = "the standard input";
        TRY(check(
            sgm_recording_open_pipe(STDIN_FILENO, source->path, &options, &source->recording)));
    } else {
        TRY(check(sgm_recording_open(source->path, &options, &source->recording)));
    }
    note_default_stream(asked, source);
    show_warnings(source);
    if (was_given(asked, "centre"))
        TRY(check(sgm_recording_set_centre(source->recording, asked->centre)));
    if (asked->channels)
        TRY(select_channels(source->recording, source->path, asked->channels, &source->positions));
    if (purpose != STREAMING)
        TRY(check(sgm_recording_spool(source->recording)));
    show_warnings(source);
    source->signal = sgm_recording_signal(source->recording);
    return DONE;
}

/* Turns --from and --to into the nearest samples of `source->signal`. */
static outcome choose_part(const settings *asked, input *source)
{
    const int64_t length = sgm_signal_length(source->signal);
    const double rate = sgm_signal_rate(source->signal);
    if (rate == 0 && (asked->from > 0 || asked->to > 0))
        return fail("--from and --to are in seconds, and %s states no sample rate; give --rate HZ",
                    source->path);
    const double first = round(asked->from * rate);
    const double end = asked->to > 0 ? round(asked->to * rate) : INFINITY;
    if (length == SGM_UNKNOWN_LENGTH) {
        source->job.first = (int64_t)fmin(first, (double)MAX_INTEGER);
        source->job.count = end < (double)MAX_INTEGER ? (int64_t)end - source->job.first : -1;
        return DONE;
    }
    if (first > (double)length)
        return fail("--from %g is past the end of %s; give less than %.9g seconds", asked->from,
                    source->path, (double)length / rate);
    source->job.first = (int64_t)first;
    source->job.count = (end < (double)length ? (int64_t)end : length) - source->job.first;
    source->meter.signal_seconds = rate > 0 ? (double)source->job.count / rate : 0;
    return DONE;
}

static outcome add_pipeline(const settings *asked, input *source)
{
    char *stages = NULL;
    TRY(join_stages(asked->stages, asked->stage_count, &stages));
    sgm_pipeline_options options = SGM_PIPELINE_DEFAULTS;
    options.expected_length = source->job.count > 0 ? source->job.count : source->job.count == 0;
    options.memory_limit = asked->memory_limit;
    const sgm_status status =
        sgm_pipeline_create(source->device, source->signal, stages, &options, &source->pipeline);
    free(stages);
    TRY(check(status));
    source->has_stages = asked->stage_count > 0;
    source->signal = sgm_pipeline_output(source->pipeline);
    return choose_part(asked, source); /* again, since stages may change the rate */
}

static outcome with_input(const settings *asked, use purpose,
                          outcome (*work)(const settings *, input *))
{
    input source = {.path = asked->operands[0],
                    .job = SGM_JOB_DEFAULTS,
                    .meter = start_progress(0, asked->quiet)};
    source.job.chunk = asked->chunk;
    source.job.progress = update_progress;
    source.job.user = &source.meter;

    outcome result = open_recording(asked, purpose, &source);
    if (result == DONE)
        result = choose_part(asked, &source);
    if (result == DONE && purpose >= STAGING)
        result = add_pipeline(asked, &source);
    /* A pipe leaves nothing to remove, and a write to it may wait for ever. */
    if (result == DONE && purpose >= STAGING && !(asked->output && is_pipe(asked->output)))
        defer_interrupts();
    if (result == DONE)
        result = work(asked, &source);
    sgm_pipeline_free(source.pipeline);
    sgm_recording_close(source.recording);
    sgm_device_close(source.device);
    free(source.positions);
    return result;
}

outcome with_recording(const settings *asked, outcome (*work)(const settings *, input *))
{
    return with_input(asked, DESCRIBING, work);
}

outcome with_samples(const settings *asked, outcome (*work)(const settings *, input *))
{
    return with_input(asked, READING, work);
}

outcome with_pipeline(const settings *asked, outcome (*work)(const settings *, input *))
{
    return with_input(asked, STAGING, work);
}

outcome with_stream(const settings *asked, outcome (*work)(const settings *, input *))
{
    return with_input(asked, STREAMING, work);
}

phrase input_name(const input *source)
{
    const char *path = source->path;
    int end = (int)strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    int start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    const phrase name = phrase_of("%.*s", end - start, path + start);
    if (!sgm_recording_stream(source->recording, 1))
        return name;
    const int index = sgm_recording_stream_index(source->recording);
    return phrase_of("%s: %s", name.text, sgm_recording_stream(source->recording, index)->name);
}
