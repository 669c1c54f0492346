/* The CPU's kernel for pointwise functions. */
#ifndef SGM_POINTWISE_CPU_H
#define SGM_POINTWISE_CPU_H

#include "ops/pointwise/pointwise.h"
#include "simd/isa.h"

/* The oscillator is a table of this many samples, turned to the exact phase at the start of each
 * block. It fits the first cache, and makes that block's sine and cosine a small cost. */
#define SGM_OSCILLATOR_BLOCK 1024

/* Adjacent elements of the input and of the output. */
typedef struct sgm_pointwise_run {
    const sgm_pointwise *parameters;
    const void *x;
    void *y;
    int64_t count;
    bool complex_input, streaming;
    bool at_start, at_end; /* of the signal */
    /* How many elements away the neighbours are; 0 past those ends. */
    int64_t before, after;
    /* For a mix: the table's cosines and then its sines, and the same two of the first phase. */
    const void *oscillator;
    double start[2];
} sgm_pointwise_run;

typedef struct sgm_pointwise_kernels {
    void (*apply)(const sgm_pointwise_run *run);
    /* Follows the runs that were streaming. */
    void (*finish)(void);
} sgm_pointwise_kernels;

SGM_PICK_KERNELS(sgm_pointwise_kernels)

#endif
