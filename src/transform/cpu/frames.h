/* The kernels for what comes before and after a frame's FFT. */
#ifndef SGM_TRANSFORM_CPU_FRAMES_H
#define SGM_TRANSFORM_CPU_FRAMES_H

#include "simd/isa.h"
#include "transform/cpu/port.h"
#include "transform/transform.h"

/* Bins in scratch, with a vector's room to both sides of each part. */
typedef struct sgm_bins {
    void *re, *im;
    /* With twiddles, bins 0 ... half are still *tangled*: they are those of a complex transform of
     * half the length, whose parts were the even and the odd samples. Untangling doubles them. The
     * same sums tangle a half spectrum. */
    const void *twiddles; /* half + 1 real parts, then as many imaginary parts */
    int64_t half;
} sgm_bins;

typedef struct sgm_powers {
    void *to;
    int64_t count;
    double gain;  /* of all bins but 0 and `lone` */
    int64_t lone; /* 0 if no other bin lacks a twin */
    bool add;
} sgm_powers;

typedef struct sgm_frame_kernels {
    /* Detrends and windows `count` reals, which with `paired` are the parts of complex numbers. The
     * window has a value for each real. `to` may be `from`. */
    void (*taper)(const void *from, int64_t count, bool paired, sgm_detrend detrend,
                  const void *window, void *to);
    /* The first `count` values of a port's first frame, times its scale. */
    void (*read_bins)(const sgm_port *port, int64_t count, const sgm_bins *bins);
    void (*write_bins)(const sgm_bins *bins, const sgm_port *port);
    void (*write_powers)(const sgm_bins *bins, const sgm_powers *powers);
} sgm_frame_kernels;

SGM_PICK_KERNELS(sgm_frame_kernels)

#endif
