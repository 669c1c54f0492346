/* What a finder asks of a device, in planar pieces that lie on it. */
#ifndef SGM_PEAKS_PIECES_H
#define SGM_PEAKS_PIECES_H

#include "ops/peaks/finder.h"

/* A GPU's group marks a tile of this many samples, with one bit each. */
#define SGM_MARK_TILE 8192

/* A walk passes a block of this many samples at once, if its least and greatest allow that. */
#define SGM_WALK_BLOCK 128

/* Scratch, beside the first two slots, which a copy may use. */
enum {
    SGM_SLOT_PIECE = 2,
    SGM_SLOT_BITS, /* or the blocks */
    SGM_SLOT_COUNTS,
    SGM_SLOT_STARTS,
    SGM_SLOT_PLACES = SGM_SLOT_WORK,
    SGM_SLOT_VALUES = SGM_SLOT_MORE_WORK,
    SGM_SLOT_FOUND = SGM_SLOT_SPECTRA,
    SGM_SLOT_MORE_FOUND = SGM_SLOT_MORE_SPECTRA,
};
_Static_assert((int)SGM_SLOT_STARTS < (int)SGM_SLOT_TALLY, "the slots differ");

typedef struct sgm_piece_size {
    int64_t rows, samples;
} sgm_piece_size;

/* The size of a view's pieces, which are as long as they can be, up to `longest`. A piece may take
 * two more samples. */
sgm_piece_size sgm_piece_size_for(const sgm_finder *finder, const sgm_view *x, int64_t longest);

/* Part of a stretch, where it lies or else in scratch. */
sgm_status sgm_cut_piece(sgm_finder *finder, const sgm_stretch *whole, sgm_range rows,
                         sgm_range samples, sgm_stretch *piece);

/* Tells the call, if it wants to know, that so many more samples have been marked. */
sgm_status sgm_finder_report(sgm_finder *finder, int64_t samples);

/* These note the marks among some samples. A neighbour outside the piece is the sample itself. */
sgm_status sgm_mark_on_cpu(sgm_finder *finder, const sgm_stretch *piece, sgm_range samples);
sgm_status sgm_mark_on_gpu(sgm_finder *finder, const sgm_stretch *piece, sgm_range samples);

/* These do the work of sgm_finder_measure(). */
sgm_status sgm_measure_on_cpu(sgm_finder *finder, const sgm_stretch *stretch);
sgm_status sgm_measure_on_gpu(sgm_finder *finder, const sgm_stretch *stretch);

/* A GPU's walk within one piece. It looks at the heights (samples times a sign) from `from` to
 * `last`, and stops early at the first that is above `level`, or with SGM_LEG_ABOVE at the first
 * that is not. It also stops at a NaN. */
enum {
    SGM_LEG_NEGATED = 1,
    SGM_LEG_ABOVE = 2,
};

typedef struct sgm_leg {
    uint32_t row, from, last, flags;
    double level;
    uint32_t stop, lowest_at; /* the first place of the lowest height that it passed */
    double lowest;            /* infinite if it passed none */
    double height, previous;  /* at the stop, and one step before unless that is `from` */
} sgm_leg;

sgm_status sgm_walk_on_gpu(sgm_finder *finder, const sgm_view *piece, sgm_leg *legs, int64_t count);

/* Why a GPU cannot make the search's decisions itself, or NULL if it can. */
const char *sgm_resident_declines(const sgm_solver *solver);

/* Appends the peaks of whole channels without the host, unless they are too crowded or too long.
 * The table may then have some of them. */
sgm_status sgm_find_resident(sgm_finder *finder, const sgm_stretch *stretch, sgm_event_table *table,
                             bool *is_crowded);

#endif
