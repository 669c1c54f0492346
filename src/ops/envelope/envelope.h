/* Min/max envelopes: what the operation's files share. */
#ifndef SGM_ENVELOPE_ENVELOPE_H
#define SGM_ENVELOPE_ENVELOPE_H

#include "plan/operation.h"
#include "sigmill/envelope.h"

/* Column x begins at start + x * whole + (phase + x * remainder) / divisor. Buckets have no
 * remainder. */
typedef struct sgm_column_grid {
    int64_t start, whole;
    int64_t phase, remainder,
        divisor; /* the first two are less than the third, itself below 2^31 */
} sgm_column_grid;

static inline sgm_column_grid sgm_even_columns(int64_t start, int64_t length, int64_t columns)
{
    return (sgm_column_grid){start, length / columns, 0, length % columns, columns};
}

static inline sgm_column_grid sgm_buckets(int64_t start, int64_t size)
{
    return (sgm_column_grid){start, size, 0, 0, 1};
}

/* The same columns, with column x as column 0. */
static inline sgm_column_grid sgm_columns_from(sgm_column_grid columns, int64_t x)
{
    const int64_t fraction = columns.phase + x * columns.remainder;
    columns.start += x * columns.whole + fraction / columns.divisor;
    columns.phase = fraction % columns.divisor;
    return columns;
}

static inline int64_t sgm_column_begin(sgm_column_grid columns, int64_t x)
{
    return sgm_columns_from(columns, x).start;
}

/* Which of the first `count` columns lie on or between the ends of `samples`; any others are empty
 * there. */
sgm_range sgm_columns_touching(sgm_column_grid columns, int64_t count, sgm_range samples);

/* A piece's columns: column 0 is its first output, and position 0 its first input. */
sgm_column_grid sgm_envelope_columns(const sgm_problem *problem, const sgm_piece *piece);

extern const sgm_candidate *const sgm_envelope_cpu_candidates[];
extern const sgm_candidate *const sgm_envelope_gpu_candidates[];
extern const char sgm_envelope_kernel[];

#endif
