/* A random signal through a pipeline, in random blocks, ranges, chunks and memory limits. A test
 * makes the input, adds stages along with what it wants of them, and has that checked. */
#ifndef TESTS_STREAM_CASE_H
#define TESTS_STREAM_CASE_H

#include "support/guarded.h"

#include <stdio.h>
#include <string.h>

typedef struct stream_case {
    sgm_device *device;
    sgm_type stored, type;
    int64_t channels, samples;
    guarded input;
    char text[4096];
    sgm_pipeline *pipeline;

    exact *wanted;
    exact *digital; /* what is wanted of the last channel instead, if that is digital */
    int64_t outputs;
    double rate;          /* the output's over the input's */
    double largest_error; /* of any value; 0 asks for a sum's accuracy, in norm */
    /* What the filters multiply white noise by. A few samples may cancel to far less than that. */
    double noise_gain;

    int64_t samples_read;
    sgm_range touched;
} stream_case;

#define SAY(own, ...)                                                                    \
    snprintf((own)->text + strlen((own)->text), sizeof(own)->text - strlen((own)->text), \
             __VA_ARGS__)

/* For a case with its device, type and sizes. It then wants the physical values. */
sgm_signal *make_input(stream_case *own, double rate);

void replace_wanted(stream_case *own, exact *next);

/* Sets all that a new rate changes but `wanted`. */
void change_rate(stream_case *own, int64_t up, int64_t down);

/* Fits the pipeline, checks it, and frees all of the case. Returns whether it ran in groups. */
bool check_blocks_and_ranges(stream_case *own);

#endif
