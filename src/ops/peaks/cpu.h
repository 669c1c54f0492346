/* The CPU's kernels of a search. All are sgm_tile_functions. */
#ifndef SGM_PEAKS_CPU_H
#define SGM_PEAKS_CPU_H

#include "ops/peaks/pieces.h"
#include "simd/isa.h"

/* A word has the marks of so many samples. */
#define SGM_MARK_WORD 64

typedef struct sgm_marking {
    sgm_finder *finder;
    const sgm_stretch *piece;
    sgm_range samples;
    uint64_t *words;
    int64_t words_a_row;
} sgm_marking;

typedef struct sgm_search_kernels {
    void (*mark)(void *marking, sgm_range rows, sgm_range words, void *scratch);
    void (*note)(void *marking, sgm_range rows, sgm_range unused, void *scratch);
} sgm_search_kernels;

SGM_PICK_KERNELS(sgm_search_kernels)

typedef struct sgm_measuring {
    const sgm_finder *finder;
    const sgm_stretch *piece;
    int64_t blocks_a_row;
} sgm_measuring;

typedef struct sgm_measure_kernels {
    void (*sum_up)(void *measuring, sgm_range rows, sgm_range blocks, void *scratch);
    /* A row's peaks count from the first that has not been measured. */
    void (*measure)(void *measuring, sgm_range rows, sgm_range peaks, void *scratch);
} sgm_measure_kernels;

SGM_PICK_KERNELS(sgm_measure_kernels)

#endif
