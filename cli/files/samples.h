/* Outputs that hold samples: their type and scale, and what integers lose. */
#ifndef CLI_SAMPLES_H
#define CLI_SAMPLES_H

#include "shell/command.h"
#include "sigmill/device.h"
#include "sigmill/recording.h"

/* --dtype and --scale. */
extern const command_option sample_options[];

/* --format. */
extern const command_option pipe_options[];

/* Starts the file, or the standard output for "-", as those options and --force say. They are
 * added to `options`. */
outcome open_writer(const settings *asked, const char *path, const sgm_signal *signal,
                    int64_t length, sgm_writer_options options, sgm_writer **writer);

/* Refuses a terminal for samples, and --format for a file. */
outcome check_destination(const settings *asked, const char *path);

/* Replaces a row-major array's memory with the values that those options ask for, if any. */
outcome encode_array(const settings *asked, sgm_device *device, sgm_array *array);

/* Finishes the file, and shows its warnings. */
outcome finish_writer(sgm_writer *writer);

void warn_of_losses(const char *path, sgm_type type, int64_t clipped, int64_t nans);

#endif
