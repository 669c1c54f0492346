/* Spectra: what the operation's files share. */
#ifndef SGM_SPECTRUM_SPECTRUM_H
#define SGM_SPECTRUM_SPECTRUM_H

#include "transform/candidates.h"

/* Segment s begins at sample s * hop - margin. */
typedef struct sgm_segments {
    int64_t size, hop, margin;
    bool padded;
    sgm_edge edge;
    int64_t fft_length, bins;
    bool one_sided;
} sgm_segments;

/* The parameters of every kind of spectrum. */
typedef struct sgm_spectrum {
    sgm_transforming work;
    sgm_segments segments;
    double scale; /* of the STFT's values */
    bool median;
    int parts; /* the real values that are averaged for each bin */
    double window[];
} sgm_spectrum;

/* Reads a caller's options over `chosen`, which holds the defaults, and checks them and the type of
 * the signal. `name` is the signal's, for messages. */
sgm_status sgm_spectrum_read_options(const sgm_array *signal, const char *name,
                                     const sgm_spectrum_options *given,
                                     sgm_spectrum_options *chosen);

/* Refuses a signal that is shorter than a segment. */
sgm_status sgm_spectrum_check_length(int64_t segment, int64_t samples);

/* For a signal of at least one segment. */
int64_t sgm_segment_count(const sgm_segments *segments, int64_t samples);

/* Makes the parameters from checked options, with a recipe from the signal to complex values. */
sgm_status sgm_spectrum_create(const sgm_array *signal, const sgm_spectrum_options *options,
                               sgm_spectrum **spectrum);

/* Sets the cost and the key of a problem that has its operands, and does so many transforms. */
void sgm_spectrum_describe(sgm_problem *problem, double transforms);

/* The scratch that the values between a transform and the next step should fit in. */
int64_t sgm_spectrum_batch_bytes(const sgm_device *device);

/* A packed, planar view with the type and sizes of `shape`, over a slot of the queue's scratch. */
sgm_status sgm_spectrum_scratch(sgm_queue *queue, int slot, sgm_view shape, sgm_view *view);

#endif
