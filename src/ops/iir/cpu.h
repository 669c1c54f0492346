/* The CPU's kernels for recursive filters. They compute in float64. For float32 signals that is in
 * SciPy's form, which is the cheapest. Its rounding can come to 1e-6 at low cut-offs, so float64
 * signals take the delta form. */
#ifndef SGM_OPS_IIR_CPU_H
#define SGM_OPS_IIR_CPU_H

#include "ops/iir/delta.h"
#include "simd/isa.h"

#define SGM_MOST_IIR_LINES 16

/* Interleaved rows go this many samples at a time, which stay in the cache for the next rows. */
#define SGM_IIR_RUN 128

/* Stretches of equal length, of any channels, that are filtered side by side. */
typedef struct sgm_iir_lines {
    int count;
    const void *from[SGM_MOST_IIR_LINES];
    void *to[SGM_MOST_IIR_LINES]; /* all NULL if only the states are wanted */
    int64_t samples, from_step, to_step;
    bool is_large;  /* the output will have left the caches before it is read */
    double *states; /* each line's in turn, before and after */
} sgm_iir_lines;

typedef struct sgm_iir_kernels {
    int lanes; /* the most lines */
    void (*in_lanes)(const sgm_delta *delta, const sgm_iir_lines *lines);
} sgm_iir_kernels;

SGM_PICK_KERNELS(sgm_iir_kernels)

typedef struct sgm_few_line_kernels {
    void (*one_by_one)(const sgm_delta *delta, const sgm_iir_lines *lines);
    /* Two at a time, with their states in registers. */
    void (*in_pairs)(const sgm_delta *delta, const sgm_iir_lines *lines);
} sgm_few_line_kernels;

SGM_PICK_KERNELS(sgm_few_line_kernels)

#endif
