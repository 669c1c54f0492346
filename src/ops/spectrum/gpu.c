/* Launching the steps around a transform on a GPU. */
#include "device/kernel.h"
#include "ops/spectrum/steps.h"

#define THREADS_LOG 8
#define THREADS (1 << THREADS_LOG)

/* A median is found this many bits at a time; the counts then fill 16 KiB. */
#define DIGIT_BITS 4

/* A thread of a median's team has about the first many values while a group still reads runs of 8
 * columns, and never more than the second while the team can grow. */
#define USUAL_SHARE 64
#define LARGEST_SHARE 2048
#define USUAL_TEAM_LOG (THREADS_LOG - 3)

/* A group overlaps this many interleaved rows, so that it reads and writes whole sectors. */
#define INTERLEAVED_LANES_LOG 3

/* Binds the views to the first slots, where `bound` are the first members of the arguments. */
static sgm_launch launch_of(int64_t threads, const sgm_view *const *views, sgm_kernel_view *bound,
                            size_t args_size)
{
    sgm_launch launch = {
        .groups = sgm_divide_up(threads, THREADS), .args = bound, .args_size = args_size};
    for (int i = 0; views[i]; i++)
        bound[i] = sgm_bind_view(views[i], &launch.bindings[i]);
    return launch;
}

#define VIEWS(...) ((const sgm_view *const[]){__VA_ARGS__, NULL})

static sgm_kernel kernel_of(const char *name, const char *text, const sgm_view *result)
{
    return (sgm_kernel){.name = name, .text = text, .precision = result->type, .threads = THREADS};
}

typedef struct sum_args {
    sgm_kernel_view views[2];
    uint32_t rows, columns;
    float scale[3];
} sum_args;

static sgm_status sum(sgm_queue *queue, const sgm_sum_job *job)
{
    const sgm_view *to = &job->to;
    sum_args args = {.rows = (uint32_t)to->rows, .columns = (uint32_t)to->width};
    double rest = job->scale;
    for (int i = 0; i < SGM_COUNT_OF(args.scale); i++) {
        args.scale[i] = (float)rest;
        rest -= args.scale[i];
    }
    sgm_kernel kernel = kernel_of("spectrum_sum", sgm_spectrum_sum_kernel, to);
    kernel.defines[0] = (sgm_define){"BLOCK", SGM_SUM_BLOCK};
    const sgm_launch launch = launch_of(to->rows * to->samples * to->width, VIEWS(&job->from, to),
                                        args.views, sizeof args);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

typedef struct products_args {
    sgm_kernel_view views[3];
    uint32_t rows, bins, parts, terms, doubled_begin, doubled_end;
} products_args;

static sgm_status products(sgm_queue *queue, const sgm_products_job *job)
{
    const sgm_view *to = &job->to;
    products_args args = {
        .rows = (uint32_t)to->rows,
        .bins = (uint32_t)job->x.width,
        .parts = (uint32_t)(to->width / job->x.width),
        .terms = (uint32_t)job->terms,
        .doubled_begin = (uint32_t)job->doubled.begin,
        .doubled_end = (uint32_t)job->doubled.end,
    };
    const sgm_kernel kernel = kernel_of("spectrum_products", sgm_spectrum_products_kernel, to);
    const sgm_launch launch = launch_of(to->rows * to->samples * job->x.width,
                                        VIEWS(&job->x, &job->y, to), args.views, sizeof args);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

typedef struct coherence_args {
    sgm_kernel_view views[2];
    uint32_t rows, bins;
} coherence_args;

static sgm_status coherence(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    coherence_args args = {.rows = (uint32_t)to->rows, .bins = (uint32_t)to->width};
    const sgm_kernel kernel = kernel_of("coherence", sgm_coherence_kernel, to);
    const sgm_launch launch =
        launch_of(to->rows * to->width, VIEWS(from, to), args.views, sizeof args);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

typedef struct middles_args {
    sgm_kernel_view views[2];
    uint32_t rows, columns, team_log;
} middles_args;

static sgm_status middles(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    const int64_t usual = sgm_min(sgm_log2_up(from->samples / USUAL_SHARE), USUAL_TEAM_LOG);
    const int64_t team_log =
        sgm_clamp(sgm_log2_up(from->samples / LARGEST_SHARE), usual, THREADS_LOG);
    middles_args args = {
        .rows = (uint32_t)to->rows, .columns = (uint32_t)to->width, .team_log = (uint32_t)team_log};
    /* It sees only words, so it needs no float64 arithmetic. */
    const sgm_kernel kernel = {
        .name = "spectrum_middles",
        .text = sgm_spectrum_middles_kernel,
        .precision = SGM_F32,
        .threads = THREADS,
        .shared_bytes = (THREADS << DIGIT_BITS) * (int64_t)sizeof(uint32_t),
        .defines = {{"WORDS", to->type == SGM_F64 ? 2 : 1}, {"DIGIT_BITS", DIGIT_BITS}},
    };
    const sgm_launch launch =
        launch_of((to->rows * to->width) << team_log, VIEWS(from, to), args.views, sizeof args);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

typedef struct overlap_args {
    sgm_kernel_view views[2];
    uint32_t rows, parts, size, hop, first, lanes_log, groups_along;
    float least;
} overlap_args;

static sgm_status overlap_add(sgm_queue *queue, const sgm_overlap_job *job)
{
    const sgm_view *to = &job->to;
    const bool interleaved = sgm_view_layout(to) == SGM_INTERLEAVED;
    const int64_t lanes_log =
        interleaved ? sgm_min(sgm_log2_up(to->rows), INTERLEAVED_LANES_LOG) : 0;
    const int64_t along = sgm_divide_up(to->samples * to->width, THREADS >> lanes_log);
    overlap_args args = {
        .rows = (uint32_t)to->rows,
        .parts = (uint32_t)to->width,
        .size = (uint32_t)job->frames.width,
        .hop = (uint32_t)job->hop,
        .first = (uint32_t)job->first,
        .lanes_log = (uint32_t)lanes_log,
        .groups_along = (uint32_t)along,
        .least = (float)SGM_LEAST_OVERLAP,
    };
    const sgm_kernel kernel = kernel_of("overlap_add", sgm_overlap_add_kernel, to);
    const int64_t groups = sgm_divide_up(to->rows, (int64_t)1 << lanes_log) * along;
    sgm_launch launch =
        launch_of(groups * THREADS, VIEWS(&job->frames, to), args.views, sizeof args);
    launch.bindings[2] = sgm_bind_buffer(job->window_buffer);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

const sgm_spectrum_steps sgm_spectrum_gpu_steps = {sum, products, coherence, middles, overlap_add};
