/* The arrays, folders and signals that a sweep's work needs. */
#ifndef TESTS_FAULTS_PROPS_H
#define TESTS_FAULTS_PROPS_H

#include "support/unit.h"

/* A host array of that shape, until the work ends. It holds noise, or zeros for results. */
sgm_array with_noise(sgm_array shape);
sgm_array with_zeros(sgm_array shape);
void release_arrays(void);

void witness_array(const sgm_array *array);

/* Goes into a new folder, whose subfolder "cache" is the library's cache, and back out of it. */
void enter_scratch_folder(void);
void leave_scratch_folder(void);

/* Removes a file or a folder with all in it, if it is there. */
void remove_all(const char *path);

/* A probe at 1 kHz whose channels have positions, shanks and skews, and the last is digital. */
void describe_probe(sgm_type type, int64_t channels, int64_t length, sgm_signal **signal);

#endif
