/* The small steps around a transform, on the CPU and on a GPU.
 *
 * Their arrays are wide views: each row has a sample for each segment, or each sum of segments,
 * and a sample's values are its columns. */
#ifndef SGM_SPECTRUM_STEPS_H
#define SGM_SPECTRUM_STEPS_H

#include "device/queue.h"

/* A GPU's thread adds this many samples, as blocks of its square root. */
#define SGM_SUM_BLOCK 16
#define SGM_TERMS_A_SUM ((int64_t)SGM_SUM_BLOCK * SGM_SUM_BLOCK)

/* Where the squares of the overlapping windows sum to less, the signal is lost. It is SciPy's
 * bound, for a window whose peak is 1. */
#define SGM_LEAST_OVERLAP 1e-10

/* Each sample of `to` is `scale` times the sum of the next SGM_TERMS_A_SUM of `from`, or of the
 * rest. A single one may be the very first of `from`. */
typedef struct sgm_sum_job {
    sgm_view from, to;
    double scale;
} sgm_sum_job;

/* Each sample of `to` sums the next `terms` of the complex x and y, or the rest. For each bin it
 * has the two parts of conj(x) y, and if it is wide enough, the powers of x and of y. */
typedef struct sgm_products_job {
    sgm_view x, y, to;
    int64_t terms;
    sgm_range doubled; /* the bins whose conj(x) y counts twice */
} sgm_products_job;

/* Output t of a row lies at `first` + t in its first frame, and each frame `hop` past the last.
 * `to` is real, with a width of 2 for a complex signal; positions count its real values. */
typedef struct sgm_overlap_job {
    sgm_view frames, to;
    int64_t first, hop;
    const void *window; /* a weight for each of a frame's values, on the host */
    sgm_buffer *window_buffer;
} sgm_overlap_job;

typedef struct sgm_spectrum_steps {
    sgm_status (*sum)(sgm_queue *queue, const sgm_sum_job *job);
    sgm_status (*products)(sgm_queue *queue, const sgm_products_job *job);
    /* From a row's one sample of products and powers, to its one sample of coherences. */
    sgm_status (*coherence)(sgm_queue *queue, const sgm_view *from, const sgm_view *to);
    /* The two samples of `to` are the values whose mean is each column's median. They are NaN if a
     * value is not finite. Neither view may be in SGM_SLOT_WORK. */
    sgm_status (*middles)(sgm_queue *queue, const sgm_view *from, const sgm_view *to);
    /* The weighted sum of the frames, over the sum of the squared weights. */
    sgm_status (*overlap_add)(sgm_queue *queue, const sgm_overlap_job *job);
} sgm_spectrum_steps;

extern const sgm_spectrum_steps sgm_spectrum_cpu_steps, sgm_spectrum_gpu_steps;

static inline const sgm_spectrum_steps *sgm_steps_on(const sgm_queue *queue)
{
    return sgm_device_is_cpu(queue->device) ? &sgm_spectrum_cpu_steps : &sgm_spectrum_gpu_steps;
}

/* A view with each complex element as two real ones. */
static inline sgm_view sgm_view_of_parts(sgm_view view)
{
    if (!sgm_type_is_complex(view.type))
        return view;
    view.type = sgm_real_type(view.type);
    view.width *= 2;
    view.row_stride *= 2;
    view.sample_stride *= 2;
    view.offset *= 2;
    return view;
}

extern const char sgm_spectrum_sum_kernel[], sgm_spectrum_products_kernel[];
extern const char sgm_coherence_kernel[], sgm_spectrum_middles_kernel[];
extern const char sgm_overlap_add_kernel[];

#endif
