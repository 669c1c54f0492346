#include "files/output.h"

#include <unistd.h>

outcome open_output(const settings *asked, const input *source, sgm_output **output)
{
    const char *path = asked->operands[1];
    if (is_pipe(path))
        return check(
            sgm_output_open_pipe(STDOUT_FILENO, output_name(path), source->recording, output));
    return check(sgm_output_open(path, source->recording, asked->force, output));
}

void report_job(const settings *asked, const input *source)
{
    if (asked->quiet)
        return;
    report("", "wrote %s: %s of %s on %s, %s", output_name(asked->operands[1]),
           count_phrase(sgm_signal_channels(source->signal), "channel").text,
           count_phrase(source->job.count, "sample").text,
           sgm_device_describe(sgm_pipeline_device(source->pipeline))->name,
           speed_phrase(&source->meter).text);
}

outcome finish_output(const settings *asked, input *source, sgm_output *output)
{
    if (!update_progress(&source->meter, 1))
        return check(SGM_ERROR_CANCELLED);
    TRY(check(sgm_output_finish(output)));
    report_job(asked, source);
    return DONE;
}
