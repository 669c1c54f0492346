/* Outputs that hold samples: their type and scale, and what integers lose. */
#ifndef CLI_SAMPLES_H
#define CLI_SAMPLES_H

#include "shell/command.h"
#include "sigmill/device.h"
#include "sigmill/recording.h"

/* --dtype and --scale. */
extern const command_option sample_options[];

/* Starts the file as those options and --force say. `source` may be NULL. */
outcome open_writer(const settings *asked, const char *path, const sgm_signal *signal,
                    int64_t length, const sgm_recording *source, sgm_writer **writer);

/* Replaces a row-major array's memory with the values that those options ask for, if any. */
outcome encode_array(const settings *asked, sgm_device *device, sgm_array *array);

void warn_of_losses(const char *path, int64_t clipped, int64_t nans);

#endif
