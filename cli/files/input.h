/* The recording that a command reads, the stages that it goes through, and the part wanted. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "shell/command.h"
#include "shell/progress.h"
#include "shell/text.h"
#include "sigmill/job.h"

/* The options of every command that reads a recording. */
extern const command_option input_options[];

typedef struct input {
    const char *path;
    sgm_device *device;
    sgm_recording *recording;
    int64_t *positions;     /* in the file, of the channels that --channels picks; or NULL */
    sgm_pipeline *pipeline; /* NULL for a command that takes no stages */
    bool has_stages;
    const sgm_signal *signal; /* what comes out of the stages */
    sgm_job_options job;      /* the part of that signal to work on; it reports to `meter` */
    progress meter;
    int warnings_shown;
} input;

/* Opens the recording that the first operand names, hands it to `work` and closes it. A pipe is
 * spooled first, so that it has a length. Samples may be missing unless --stats needs them. */
outcome with_recording(const settings *asked, outcome (*work)(const settings *, input *));

/* Likewise, but the samples must be there. */
outcome with_samples(const settings *asked, outcome (*work)(const settings *, input *));

/* Likewise, with a pipeline of the stages, and with interrupts deferred. */
outcome with_pipeline(const settings *asked, outcome (*work)(const settings *, input *));

/* Likewise, but a pipe is taken as it comes, and the job's count is then -1 unless --to sets it. */
outcome with_stream(const settings *asked, outcome (*work)(const settings *, input *));

/* Prints the recording's warnings that have not been printed yet. */
void show_warnings(input *source);

/* For a heading: the name of the file or folder, and of the stream if there are several. */
phrase input_name(const input *source);

#endif
