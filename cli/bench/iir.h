/* The rows' band-pass, by plain loops. */
#ifndef CLI_BENCH_IIR_H
#define CLI_BENCH_IIR_H

#include "bench/rows.h"

/* Gives `count` outputs of a channel from `first` on, or NaNs if memory runs out. */
void filter_plainly(const problem *task, bool zero_phase, int64_t channel, int64_t first,
                    int64_t count, double *outputs);

#endif
