/* What rows that end in an envelope share. */
#ifndef CLI_BENCH_ENVELOPE_H
#define CLI_BENCH_ENVELOPE_H

#include "bench/rows.h"

outcome plan_envelope(sgm_device *device, const problem *task, sgm_plan **made);
int64_t column_start(const problem *task, int64_t column);
double expected_envelope(const problem *task, int64_t channel, int64_t index);

#endif
