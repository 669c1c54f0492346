/* A polyphase filter as small matrices, which is how the fast candidates see it.
 *
 * Neighbouring outputs touch nearly the same samples. A block of them is therefore a matrix, the
 * block's band, times a run of samples, and one load of a sample serves them all. The bands repeat
 * after a period of outputs, so one load of a weight serves many periods and channels too.
 *
 * The corners of a band are zeros, which would spread a NaN or an infinity. Whatever comes out as
 * NaN is summed again from the true taps. */
#ifndef SGM_RESAMPLE_BANDS_H
#define SGM_RESAMPLE_BANDS_H

#include "ops/resample/resample.h"

/* The solver's tables. Starts are counted from the first sample that an origin's output touches. */
enum {
    SGM_TAPS_TABLE,
    SGM_BANDS_TABLE,  /* [block][sample][output] */
    SGM_STARTS_TABLE, /* of each block's samples */
};

typedef struct sgm_bands {
    int64_t height;                 /* a block's outputs */
    int64_t length;                 /* a block's samples */
    int64_t alignment;              /* starts are multiples of this */
    int64_t blocks;                 /* of a period; the last ones may reach past it, with zeros */
    int64_t period, period_samples; /* its outputs, and the samples that it moves on by */
} sgm_bands;

/* Picks a period that nearly fills a number of sections, each of so many blocks. */
sgm_bands sgm_bands_of(const sgm_polyphase *filter, int64_t height, int64_t section_blocks);

/* Lets the bands start at multiples of `alignment`, which divides their height. */
void sgm_bands_align(const sgm_polyphase *filter, sgm_bands *bands, int64_t alignment);

/* The most samples that so many blocks in a row touch, within a period. */
int64_t sgm_bands_extent(const sgm_polyphase *filter, const sgm_bands *bands, int64_t blocks);

/* Why the bands are not worth their memory, or NULL if they are. */
const char *sgm_bands_misfit(const sgm_bands *bands);

/* Fills the tables of bands and starts, the latter as `start_type`. */
sgm_status sgm_bands_prepare(sgm_solver *solver, const sgm_bands *bands, sgm_type start_type);

#endif
