/* The kernels for what comes before and after a frame's FFT. */
#ifndef SGM_TRANSFORM_CPU_FRAMES_H
#define SGM_TRANSFORM_CPU_FRAMES_H

#include "simd/isa.h"
#include "transform/cpu/port.h"
#include "transform/transform.h"

typedef struct sgm_taper {
    int64_t count; /* reals */
    bool paired;   /* they are the parts of complex numbers */
    sgm_detrend detrend;
    const void *window; /* a value for each real */
    int64_t ahead;      /* as a port's */
} sgm_taper;

typedef struct sgm_taper_kernels {
    /* Detrends and windows a frame. `to` may be `from`. */
    void (*taper)(const sgm_taper *taper, const void *from, void *to);
} sgm_taper_kernels;

SGM_PICK_KERNELS(sgm_taper_kernels)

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
    int64_t lone; /* the last that has no twin; any past it are not written */
    bool add;
} sgm_powers;

typedef struct sgm_bin_kernels {
    /* The first `count` values of a port's first frame, times its scale. */
    void (*read_bins)(const sgm_port *port, int64_t count, const sgm_bins *bins);
    void (*write_bins)(const sgm_bins *bins, const sgm_port *port);
    void (*write_powers)(const sgm_bins *bins, const sgm_powers *powers);
} sgm_bin_kernels;

SGM_PICK_KERNELS(sgm_bin_kernels)

#endif
