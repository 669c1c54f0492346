/* Simple stages of the kinds that the stream's driver must serve, beside the library's own.
 * They compute on the host, so that they run with any device.
 *
 *   leak:A       recursive: y[t] = x[t] + A y[t - 1]
 *   ratio:U,D    local, with a new rate: y[j] = x[i] + 2 x[i + 1], where i = j D / U
 *   rims:N       local, and run in batches: y[t] = x[t - N] - x[t + N]
 *   centre       fitted: subtracts each channel's mean */
#ifndef TESTS_TEST_STAGES_H
#define TESTS_TEST_STAGES_H

#include "pipeline/pipeline.h"

/* Counts the steps of every `rims`. */
extern int64_t rims_steps;

sgm_status create_test_pipeline(sgm_device *device, const sgm_signal *input, const char *stages,
                                sgm_pipeline **pipeline);

#endif
