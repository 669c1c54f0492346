/* The file that a command makes from its input. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "files/input.h"
#include "sigmill/output.h"

/* Starts the file, or the pipe, that the second operand names. */
outcome open_output(const settings *asked, const input *source, sgm_output **output);

/* Prints that the output was written, what it covers and how fast that went, unless --quiet. */
void report_job(const settings *asked, const input *source);

/* Gives the output its name and reports the job, unless the user has interrupted by now. */
outcome finish_output(const settings *asked, input *source, sgm_output *output);

#endif
