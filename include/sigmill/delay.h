/* Delays by any number of samples, whole or not, and another for each channel. */
#ifndef SIGMILL_DELAY_H
#define SIGMILL_DELAY_H

#include "sigmill/fir.h"

SGM_BEGIN_DECLS

/* In samples, either way. */
#define SGM_MAX_DELAY (1 << 22)

typedef struct sgm_delay_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    const double *delays; /* in samples; a negative one brings the signal forward */
    int64_t delay_count;  /* 1, or the number of channels, whose last axis counts fastest */
    sgm_edge edge;
} sgm_delay_options;

/* clang-format off */
#define SGM_DELAY_DEFAULTS \
    {sizeof(sgm_delay_options), NULL, SGM_TUNE_AUTO, NULL, 0, SGM_EDGE_ZEROS}
/* clang-format on */

/* Plans y[t] = x(t - delay) along the last axis of float32 or float64 arrays like `input`. Outputs
 * and positions are as for sgm_fir_plan().
 *
 * A whole delay copies the samples. Any other interpolates between the 32 nearest, which is right
 * to 5e-5 of a tone's amplitude from 0 to 0.4 of the rate. A NaN or an infinity spoils just the
 * outputs that it is used for. */
SGM_API sgm_status sgm_delay_plan(sgm_device *device, const sgm_array *input,
                                  const sgm_delay_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
