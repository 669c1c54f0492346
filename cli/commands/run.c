#include "files/input.h"
#include "files/samples.h"

static outcome write_result(const settings *asked, input *source, sgm_writer *writer)
{
    int64_t clipped = 0;
    int64_t nans = 0;
    TRY(check(
        sgm_job_write(source->recording, source->pipeline, &source->job, writer, &clipped, &nans)));
    TRY(check(sgm_writer_finish(writer)));
    warn_of_losses(asked->operands[1], clipped, nans);
    report_job(asked, source);
    return DONE;
}

static outcome filter_recording(const settings *asked, input *source)
{
    sgm_writer *writer = NULL;
    TRY(open_writer(asked, asked->operands[1], source->signal, source->job.count, source->recording,
                    &writer));
    const outcome result = write_result(asked, source, writer);
    sgm_writer_close(writer);
    return result;
}

static outcome run(const settings *asked)
{
    return with_pipeline(asked, filter_recording);
}

const command run_command = {
    .name = "run",
    .usage = "IN OUT [STAGE...]",
    .summary = "pass a recording through stages into a new file",
    .details = "Passes a recording of any length through the stages, and writes it in the format "
               "that OUT's extension names. A .npy file holds physical values as [channels, "
               "samples]; audio and raw files keep the input's sample type and scale.",
    .example = "sigmill run in.wav out.npy bandpass:300,6000,taps=129",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {sample_options, input_options},
    .run = run,
};
