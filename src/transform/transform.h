/* Transforms: an FFT with what comes before and after it fused in. The FFT, the analytic signal and
 * every kind of spectrum are recipes for one, and are the same code on the CPU and on a GPU.
 *
 *     read a frame -> detrend -> window -> extend -> FFT -> scale -> write
 */
#ifndef SGM_TRANSFORM_TRANSFORM_H
#define SGM_TRANSFORM_TRANSFORM_H

#include "device/queue.h"
#include "sigmill/spectrum.h"

/* How a frame's values are held. */
typedef enum sgm_form {
    SGM_FORM_COMPLEX,
    SGM_FORM_SPLIT,     /* two real arrays */
    SGM_FORM_REAL,      /* a source has no imaginary parts; a sink drops them */
    SGM_FORM_POWER,     /* a sink of squared magnitudes */
    SGM_FORM_POWER_SUM, /* the same, summed over each `frames_a_sum` frames of a row */
} sgm_form;

/* What fills a frame past the values that were read. */
typedef enum sgm_extension {
    SGM_EXTEND_ZEROS,
    /* These two take a half spectrum, and ignore the imaginary parts of bin 0 and of an even
     * length's last bin. */
    SGM_EXTEND_HERMITIAN, /* its conjugates, backwards; the sink is SGM_FORM_REAL */
    SGM_EXTEND_ANALYTIC,  /* zeros, and the bins that have a twin are doubled */
} sgm_extension;

typedef struct sgm_recipe {
    sgm_type precision; /* SGM_F32 or SGM_F64 */
    int64_t length;
    bool inverse;
    double scale; /* of the transform's values, so that a power has its square */

    sgm_form source;
    int64_t inputs; /* values read for a frame */
    sgm_extension extension;
    /* With a hop above 0, the source is a real or complex signal that frames are cut from. Only
     * then may they be detrended, and they always have a window. */
    int64_t hop;
    sgm_detrend detrend;
    const double *window; /* `inputs` values, needed only while the transform is made */

    sgm_form sink;
    int64_t outputs; /* a frame's first so many values are written */
    bool one_sided;  /* the power of each bin that has a twin is doubled */

    /* What a typical batch is like. Any other works too. */
    int64_t rows, frames;
    sgm_layout source_layout, sink_layout;
} sgm_recipe;

/* Frame f of a row is that row of the views, moved by f times their steps. The second view is for
 * SGM_FORM_SPLIT. Views have a width of 1 and any strides, and lie on the transform's device. */
typedef struct sgm_frames {
    sgm_view views[2];
    int64_t steps[2]; /* in elements */
} sgm_frames;

/* The sink may be the source's own memory, frame for frame, unless the recipe has a hop. */
typedef struct sgm_batch {
    int64_t frames; /* read from each row */
    sgm_frames source, sink;
    /* With a hop, the source's view is the signal, and frame f begins at sample first + f * hop.
     * The signal goes on by `edge` for `margin` samples past each end, and then by zeros. */
    int64_t first, margin;
    sgm_edge edge;
} sgm_batch;

/* The frames of a view whose samples are whole frames, as a spectrogram's are. */
static inline sgm_frames sgm_frames_of(const sgm_view *wide)
{
    sgm_view first = *wide;
    first.samples = wide->width;
    first.sample_stride = 1;
    first.width = 1;
    return (sgm_frames){.views = {first}, .steps = {wide->sample_stride}};
}

typedef struct sgm_method sgm_method;

/* The first member of each method's own struct. It never changes, so threads may share it. */
typedef struct sgm_transform {
    const sgm_method *method;
    sgm_recipe recipe;
    int64_t frames_a_sum; /* the method's choice; a row's last sum may have fewer */
} sgm_transform;

/* One way to compute transforms, on the CPU or on GPUs. */
struct sgm_method {
    int variant; /* tells apart methods that share their functions */
    /* As for a candidate. One method on each device declines nothing that fits in memory. */
    const char *(*declines)(const sgm_method *method, const sgm_device *device,
                            const sgm_recipe *recipe);
    double (*estimate)(const sgm_method *method, const sgm_device *device,
                       const sgm_recipe *recipe);
    /* Free the transform even if this fails, unless it is still NULL. */
    sgm_status (*create)(const sgm_method *method, sgm_device *device, const sgm_recipe *recipe,
                         sgm_transform **transform);
    /* It may use the queue's scratch in SGM_SLOT_WORK and SGM_SLOT_MORE_WORK. */
    sgm_status (*run)(const sgm_transform *transform, sgm_queue *queue, const sgm_batch *batch);
    void (*free)(sgm_transform *transform);
};

static inline sgm_status sgm_transform_run(const sgm_transform *transform, sgm_queue *queue,
                                           const sgm_batch *batch)
{
    return transform->method->run(transform, queue, batch);
}

/* Floating-point operations of one transform, roughly. */
static inline double sgm_transform_operations(int64_t length)
{
    return 5.0 * (double)length * sgm_log2_up(length);
}

#endif
