#include "files/output.h"
#include "files/samples.h"
#include "sigmill/pyramid.h"

static const command_option run_options[] = {
    {"pyramid", NULL, "also build OUT's pyramid, so that view and plot need not read it again",
     INTO(pyramid, OPTION_FLAG)},
    {"no-annotations", NULL, "carry none of IN's annotations over to OUT",
     INTO(no_annotations, OPTION_FLAG)},
    {0},
};

/* Only now is it known how long a pipe was. */
static void note_length(const settings *asked, input *source, int64_t length)
{
    const double rate = sgm_signal_rate(source->signal);
    show_warnings(source);
    if (length == 0 && source->job.first > 0 && source->job.count != 0)
        warning("%s ended before --from %g, so the output is empty", source->path, asked->from);
    source->job.count = length;
    source->meter.signal_seconds = rate > 0 ? (double)length / rate : 0;
}

static outcome write_result(const settings *asked, input *source, sgm_writer *writer)
{
    if (asked->pyramid)
        TRY(check_about("--pyramid", sgm_writer_add_pyramid(writer, NULL)));
    TRY(check(sgm_job_write(source->recording, source->pipeline, &source->job, writer)));
    TRY(finish_writer(writer));
    note_length(asked, source, sgm_signal_length(sgm_writer_signal(writer)));
    int64_t clipped = 0;
    int64_t nans = 0;
    sgm_writer_losses(writer, &clipped, &nans);
    warn_of_losses(asked->operands[1], sgm_signal_type(source->signal), clipped, nans);
    report_job(asked, source);
    return DONE;
}

static outcome filter_recording(const settings *asked, input *source)
{
    sgm_writer *writer = NULL;
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.source = source->recording;
    options.first = source->job.first;
    options.progress = update_last_pass;
    options.user = &source->meter;
    const sgm_annotation none[1] = {0};
    options.annotations = asked->no_annotations ? none : NULL;
    const bool is_endless = sgm_signal_length(source->signal) == SGM_UNKNOWN_LENGTH;
    TRY(open_writer(asked, asked->operands[1], source->signal,
                    is_endless ? SGM_UNKNOWN_LENGTH : source->job.count, options, &writer));
    const outcome result = write_result(asked, source, writer);
    sgm_writer_close(writer);
    return result;
}

static outcome run(const settings *asked)
{
    TRY(check_destination(asked, asked->operands[1]));
    return with_stream(asked, filter_recording);
}

const command run_command = {
    .name = "run",
    .usage = "IN OUT [STAGE...]",
    .summary = "pass a recording through stages into a new file",
    .details =
        "Passes a recording of any length through the stages, and writes it in the format "
        "that OUT's extension names. A .npy file holds physical values as [channels, "
        "samples]; audio, raw and SpikeGLX files keep the input's sample type and scale. After a "
        "SpikeGLX input, a .bin gets its .meta. An IN or OUT of - is WAV or raw samples on a pipe.",
    .example = "sigmill run in.wav out.npy bandpass:300,6000",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {run_options, sample_options, pipe_options, input_options},
    .run = run,
};
