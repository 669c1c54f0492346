/* The kernels for whole frames, one in each lane, that stay in their block from first to last. */
#ifndef SGM_TRANSFORM_CPU_LANES_H
#define SGM_TRANSFORM_CPU_LANES_H

#include "base/sizes.h"
#include "simd/isa.h"
#include "transform/cpu/frames.h"

/* The real or the imaginary parts of some frames' values. Zeros follow a source's. */
typedef struct sgm_strand {
    char *data;
    int64_t count;
    int64_t value_step, frame_step; /* in bytes */
    double scale;
} sgm_strand;

typedef struct sgm_strand_kernels {
    /* Both take a real and an imaginary strand with any steps. They are fastest if the frames lie
     * side by side, as along any axis but an array's last. */
    void (*read)(const sgm_strand *parts, int64_t frames, int64_t length, void *block);
    void (*write)(const sgm_strand *parts, int64_t frames, const void *block,
                  const int32_t *places);
    /* From the half spectrum of `length` real values, in order, to what transforms into them: in
     * pairs by half the length, or else as the real parts of their analytic signal. The twiddles
     * are those of sgm_bins. */
    void (*tangle)(void *block, int64_t length, const void *twiddles);
    void (*double_twins)(void *block, int64_t length);
    /* From the transform of such pairs to twice their half spectrum. Its last bin goes to the place
     * after the others. */
    void (*untangle)(void *block, int64_t length, const void *twiddles, const int32_t *places);
    /* The sum over the frames of each bin's power, after it is scaled. */
    void (*sum_powers)(const void *block, const int32_t *places, int64_t frames, double scale,
                       const sgm_powers *powers);
} sgm_strand_kernels;

SGM_PICK_KERNELS(sgm_strand_kernels)

#endif
