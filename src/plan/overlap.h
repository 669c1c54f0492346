/* Where arrays lie in memory, and whether they share any of it. */
#ifndef SGM_PLAN_OVERLAP_H
#define SGM_PLAN_OVERLAP_H

#include "plan/plan.h"

typedef struct sgm_operand {
    const char *name;
    sgm_array array; /* without channel axes of size 1, or the axis of a sample's width */
    sgm_range bytes; /* as sgm_bytes_spanned() gives them */
} sgm_operand;

/* The bytes that an array spans, counted from its data or its buffer's origin. */
sgm_range sgm_bytes_within(const sgm_array *array);

/* That data or origin: an address where there is one, else a place in the buffer. */
int64_t sgm_start_of(const sgm_array *array);

/* The two added together. */
sgm_range sgm_bytes_spanned(const sgm_array *array);

bool sgm_same_elements(const sgm_operand *a, const sgm_operand *b);

/* Whether each row of one begins where that row of the other does, and ends before any other. */
bool sgm_same_rows(const sgm_operand *a, const sgm_operand *b);

/* Whether the two may share an element. */
bool sgm_operands_overlap(const sgm_operand *a, const sgm_operand *b);

/* The same for two checked arrays. */
bool sgm_arrays_overlap(const sgm_array *a, const sgm_array *b);

#endif
