/* Arrays of [channels, samples] in any arrangement, with guard values in every gap and around
 * them. The guards are huge numbers, so reading one spoils a result just as writing one is seen. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include "support/harness.h"

typedef enum arrangement {
    PLANAR,
    INTERLEAVED,
    PLANAR_WITH_GAPS, /* and at an odd offset, as the rest are */
    INTERLEAVED_WITH_GAPS,
    SCATTERED, /* neither axis is adjacent */
    BACKWARDS, /* both strides are negative */
    /* These two keep their layout, so kernels get them as they lie. */
    PLANAR_LAST_ROW_FIRST,
    INTERLEAVED_LAST_INSTANT_FIRST,
    ARRANGEMENTS,
} arrangement;

typedef struct placement {
    arrangement arrangement;
    bool on_device;
} placement;

typedef struct guarded {
    sgm_array array; /* what to pass to the library */
    sgm_device *device;
    int64_t channels, samples, width;
    int64_t elements; /* with the guards */
    void *memory;
} guarded;

placement random_placement(void);

/* With a `width` above 1, the array has a last axis of that size. All of it starts as guards. */
guarded guarded_make(sgm_device *device, sgm_type type, int64_t channels, int64_t samples,
                     int64_t width, placement where);

/* Values are exchanged as row-major long doubles, which hold every type exactly on x86-64. A
 * complex element is two values. */
typedef long double exact;

/* Stores `values`, and rounds them in place to what was stored. */
void guarded_put(const guarded *array, exact *values);

/* Fetches the values into new memory, fails if a guard was changed, and frees the array. */
exact *guarded_take(guarded *array);

void guarded_free(guarded *array);

/* New memory full of noise from -scale to scale. */
exact *noise_values(int64_t count, double scale);

/* Fails unless the relative error is within the bound, in norm, and the same values are not finite.
 * `floor` is the least norm to compare the error with, for results that cancel. */
void check_close(const exact *got, const exact *wanted, int64_t count, double bound, double floor);

void check_equal(const exact *got, const exact *wanted, int64_t count);

/* The accuracy that sums have in a type. */
double accuracy_of(sgm_type type);

#endif
