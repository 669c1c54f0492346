/* Functions of each sample by itself, or with the samples on either side of it. */
#ifndef SIGMILL_POINTWISE_H
#define SIGMILL_POINTWISE_H

#include "sigmill/fir.h"

SGM_BEGIN_DECLS

typedef enum sgm_pointwise_function {
    SGM_POINTWISE_ABS,
    SGM_POINTWISE_REAL,
    SGM_POINTWISE_IMAG,
    SGM_POINTWISE_ANGLE,  /* from -pi to pi, as atan2 gives it */
    SGM_POINTWISE_CLIP,   /* a real x, held between low and high; NaN stays NaN */
    SGM_POINTWISE_MIX,    /* x[n] exp(2 pi i frequency n / rate) */
    SGM_POINTWISE_FM,     /* the angle of a complex x[n] conj(x[n - 1]); 0 where either is 0 */
    SGM_POINTWISE_TEAGER, /* x[n]^2 - x[n - 1] x[n + 1], summed over a complex x's two parts */
} sgm_pointwise_function;

typedef struct sgm_pointwise_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    sgm_pointwise_function function;
    double low, high;       /* for CLIP; either may be infinite */
    double frequency, rate; /* for MIX */
    sgm_edge edge;          /* for TEAGER. For FM a zero comes before the first sample */
} sgm_pointwise_options;

/* clang-format off */
#define SGM_POINTWISE_DEFAULTS \
    {sizeof(sgm_pointwise_options), NULL, SGM_TUNE_AUTO, SGM_POINTWISE_ABS, -1.0, 1.0, 0.0, 1.0, \
     SGM_EDGE_REFLECT}
/* clang-format on */

/* Plans a function along the last axis of arrays like `input`: float32, float64, complex64 or
 * complex128. The output has its channels and precision, and is complex for MIX and otherwise real.
 *
 * MIX counts n from the call's input_position, and its phase is as exact at 2^60 as at 0.
 *
 * FM and TEAGER give the results from the call's output_position on, as a FIR does, and their
 * output may not overlap the input. The others' has the input's length, and may be its very
 * elements if it has its type. */
SGM_API sgm_status sgm_pointwise_plan(sgm_device *device, const sgm_array *input,
                                      const sgm_pointwise_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
