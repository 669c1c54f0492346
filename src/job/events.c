/* Jobs that find events. Chunks gather in a window on the device, which a finder scans whenever it
 * is full; the samples that are still needed then move to the start of a second one. */
#include "base/memory.h"
#include "base/progress.h"
#include "job/job.h"
#include "ops/peaks/finder.h"
#include "plan/plan.h"
#include "plan/repack.h"

#include <string.h>

/* The new samples of all channels in a window: for each CPU thread, which stay in its cache, and on
 * a GPU. With many channels there are still enough of each to repay a visit. */
#define STEP_BYTES_A_THREAD (512 * SGM_KIB)
#define GPU_STEP_BYTES (64 * SGM_MIB)
#define LEAST_STEP 256

/* A batch of events may come to twice its size, and is copied to be sorted. */
#define BATCHES_IN_LIMIT 16

typedef struct event_sink {
    sgm_sink sink;
    sgm_job job;
    sgm_event_handler handler;
    void *user;
    sgm_plan *plan;
    sgm_finder finder;
    sgm_buffer *buffers[2]; /* the first is the window's */
    sgm_view room;
    int64_t reach;              /* of a peak's measures */
    int64_t base, end, scanned; /* positions: the window holds those from `base` to `end` */
    sgm_events certain;         /* in the order of time; the first `judged` are only rivals now */
    int64_t judged;
    sgm_events kept;
} event_sink;

static int64_t rows_before(const event_sink *own, int64_t first, int64_t position)
{
    const double *samples = own->certain.values + SGM_PEAK_SAMPLE;
    const int64_t width = own->finder.search->width;
    while (first < own->certain.count && samples[first * width] < (double)position)
        first++;
    return first;
}

static sgm_status hand_over(event_sink *own, sgm_events *list)
{
    const sgm_search *search = own->finder.search;
    const int64_t fields = search->options.fields;
    const int64_t count = list->count;
    for (int64_t i = 1; i < count; i++)
        memmove(list->values + i * fields, list->values + i * search->width,
                (size_t)fields * sizeof(double));
    list->count = 0;
    if (count == 0)
        return SGM_OK;
    sgm_set_error("the handler of events failed");
    return own->handler(own->user, list->values, count);
}

/* Hands over what nothing from `certain` on can change. */
static sgm_status deliver(event_sink *own, int64_t certain)
{
    const sgm_search *search = own->finder.search;
    const int64_t sorted = own->certain.count;
    SGM_TRY(
        sgm_finder_take(&own->finder, (sgm_range){0, search->channels}, certain, &own->certain));
    sgm_sort_by_time(search, &own->certain, sorted);
    const int64_t exclusion = search->options.exclusion;
    if (exclusion < 0 || own->certain.count == 0)
        return hand_over(own, &own->certain);
    const sgm_range rows = {own->judged, rows_before(own, own->judged, certain - exclusion)};
    SGM_TRY(sgm_keep_exclusive(search, &own->certain, rows, &own->kept));
    const int64_t forgotten = rows_before(own, 0, certain - 2 * exclusion);
    sgm_events_drop(&own->certain, search->width, forgotten);
    own->judged = rows.end - forgotten;
    return hand_over(own, &own->kept);
}

static int64_t row_bytes(const event_sink *own)
{
    return own->finder.search->width * (int64_t)sizeof(double);
}

static int64_t events_held(const event_sink *own)
{
    int64_t held = own->certain.count;
    for (int64_t i = 0; i < own->finder.search->channels; i++)
        held += own->finder.tracks[i].list.count - own->finder.tracks[i].taken;
    return held;
}

static sgm_status check_waiting(const event_sink *own, int64_t certain)
{
    const int64_t waiting = events_held(own);
    if (waiting * row_bytes(own) <= own->job.pipeline->memory_limit)
        return SGM_OK;
    if (2 * own->certain.count > waiting)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%" PRId64 " peaks wait within the exclusion, which passes the memory "
                        "limit; raise that, shorten the exclusion, or narrow the height",
                        waiting);
    int64_t channel = 0;
    while (sgm_finder_certain_in(&own->finder, channel, own->scanned) > certain)
        channel++;
    return sgm_fail(SGM_ERROR_LIMIT,
                    "%" PRId64 " peaks wait for a decision in channel %.60s at sample %" PRId64
                    ", which passes the memory limit; raise that, narrow the height, or leave the "
                    "channel out",
                    waiting, sgm_pipeline_output(own->job.pipeline)->channels[channel].name,
                    certain);
}

static sgm_status decide(event_sink *own, const sgm_stretch *window)
{
    sgm_finder *finder = &own->finder;
    SGM_TRY(sgm_finder_space(finder, (sgm_range){0, own->room.rows}, own->scanned));
    SGM_TRY(sgm_finder_measure(finder, window));
    const int64_t certain = sgm_finder_certain(finder, own->scanned);
    SGM_TRY(deliver(own, certain));
    return check_waiting(own, certain);
}

/* The last window may be all of the part, and take much longer than reading it did. */
static sgm_status check_cancelled(const event_sink *own)
{
    const sgm_job_options *options = &own->job.options;
    const bool is_last = own->end == own->job.outputs.end;
    return is_last ? sgm_report(options->progress, options->user, 1) : SGM_OK;
}

/* A window's events can take many times the memory of its samples, so they go out in batches. */
static sgm_status scan_window(event_sink *own, sgm_queue *queue)
{
    own->finder.queue = queue;
    const bool is_last = own->end == own->job.outputs.end;
    const int64_t end = is_last ? own->end : own->end - own->reach - 1;
    sgm_stretch window = {own->room, 0, own->base};
    window.x.samples = own->end - own->base;
    const int64_t batch = own->job.pipeline->memory_limit / BATCHES_IN_LIMIT / row_bytes(own);
    const int64_t step = sgm_max(batch / own->room.rows, LEAST_STEP);
    for (;;) {
        const int64_t first = own->scanned;
        own->scanned = sgm_min(first + step, end);
        SGM_TRY(sgm_finder_scan(&own->finder, &window,
                                (sgm_range){first - own->base, own->scanned - own->base}));
        if (own->scanned == end)
            break;
        if (events_held(own) >= batch) {
            SGM_TRY(decide(own, &window));
            SGM_TRY(check_cancelled(own));
        }
    }
    if (is_last)
        own->scanned = SGM_MAX_POSITION;
    return decide(own, &window);
}

/* A peak is found at the end of its plateau, a reach before the window's. Its middle is at most a
 * reach before that, or else it needs no samples. */
static int64_t history_of(const event_sink *own)
{
    return 3 * own->reach + 2;
}

static sgm_status slide(event_sink *own, sgm_queue *queue)
{
    const int64_t history = history_of(own);
    const sgm_range rows = {0, own->room.rows};
    const sgm_view from = sgm_view_part(
        &own->room, rows, (sgm_range){own->room.samples - history, own->room.samples});
    sgm_buffer *next = own->buffers[1];
    own->buffers[1] = own->buffers[0];
    own->buffers[0] = next;
    own->room = sgm_buffer_view(next, &own->room, SGM_PLANAR);
    own->base = own->end - history;
    const sgm_view to = sgm_view_part(&own->room, rows, (sgm_range){0, history});
    return sgm_repack(queue, &from, &to);
}

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    event_sink *own = (event_sink *)sink;
    const sgm_range rows = {0, chunk->rows};
    while (own->end < position + chunk->samples) {
        const int64_t end = sgm_min(position + chunk->samples, own->base + own->room.samples);
        const sgm_view from =
            sgm_view_part(chunk, rows, (sgm_range){own->end - position, end - position});
        const sgm_view to =
            sgm_view_part(&own->room, rows, (sgm_range){own->end - own->base, end - own->base});
        SGM_TRY(sgm_repack(queue, &from, &to));
        own->end = end;
        if (end == own->job.outputs.end)
            return scan_window(own, queue);
        if (end == own->base + own->room.samples) {
            SGM_TRY(scan_window(own, queue));
            SGM_TRY(slide(own, queue));
        }
    }
    return SGM_OK;
}

static int64_t step_of(const event_sink *own, int64_t instant_bytes)
{
    const sgm_device *device = own->job.pipeline->device;
    if (own->job.options.chunk > 0)
        return own->job.options.chunk;
    const int64_t bytes = sgm_device_is_cpu(device)
                              ? STEP_BYTES_A_THREAD * sgm_pool_threads(device->pool)
                              : GPU_STEP_BYTES;
    return sgm_max(sgm_min(bytes, own->job.pipeline->memory_limit / 4) / instant_bytes, LEAST_STEP);
}

static sgm_status make_window(event_sink *own)
{
    const sgm_search *search = own->finder.search;
    const sgm_pipeline *pipeline = own->job.pipeline;
    const sgm_type type = sgm_pipeline_output(pipeline)->type;
    const int64_t length = sgm_range_size(own->job.outputs);
    const int64_t wlen = search->options.wlen;
    if (sgm_search_has(search, SGM_PEAK_PROMINENCE))
        own->reach = wlen > 0 ? sgm_min(wlen / 2, length) : length;
    const int64_t instant = search->channels * (int64_t)sgm_type_size(type);
    const int64_t step = sgm_max(sgm_min(step_of(own, instant), length), history_of(own));
    const int64_t samples = sgm_min(history_of(own) + step, length);
    const int buffers = samples < length ? 2 : 1;
    if (own->reach > 0 && buffers * samples > pipeline->memory_limit / instant)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "prominences and widths %s need %.0f bytes of samples at once, which "
                        "passes the memory limit of %" PRId64 "; give a %swlen, or raise the limit",
                        wlen > 0 ? "within this wlen" : "without a wlen",
                        (double)(buffers * samples) * (double)instant, pipeline->memory_limit,
                        wlen > 0 ? "shorter " : "");
    for (int i = 0; i < buffers; i++)
        SGM_TRY(sgm_buffer_take(pipeline->device, samples * instant, &own->buffers[i]));
    const sgm_view shape = {.type = type, .width = 1, .rows = search->channels, .samples = samples};
    own->room = sgm_buffer_view(own->buffers[0], &shape, SGM_PLANAR);
    own->base = own->end = own->scanned = own->job.outputs.begin;
    return SGM_OK;
}

/* Checks the job, and gives the shape to plan for. */
static sgm_status start(event_sink *own, const sgm_job_options *options, sgm_array *shape)
{
    SGM_TRY(sgm_job_check(&own->job, options));
    if (!own->handler)
        return sgm_fail(SGM_ERROR_ARGUMENT, "`handler` is NULL; it is required");
    const sgm_signal *signal = sgm_pipeline_output(own->job.pipeline);
    if (signal->length == SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "this job needs the length of a pipe; spool the recording first");
    if (sgm_type_is_complex(signal->type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "a complex signal has no peaks or crossings; end the stages with abs");
    *shape = sgm_planar(NULL, signal->type, signal->channel_count, 0);
    /* The window is as long as the chunk, and is made before the flow would check that. */
    sgm_pace pace = own->job.pipeline->read;
    SGM_TRY(sgm_pace_with_chunk(own->job.pipeline, own->job.options.chunk, &pace));
    return own->job.options.chunk > 0 ? sgm_pace_check(own->job.pipeline, &pace) : SGM_OK;
}

/* Runs the job if it has been planned, and releases it. */
static sgm_status finish(event_sink *own, sgm_status status)
{
    if (status == SGM_OK && sgm_range_size(own->job.outputs) > 0) {
        status = sgm_finder_init(&own->finder, &own->plan->solver, NULL);
        if (status == SGM_OK)
            status = make_window(own);
        if (status == SGM_OK)
            status = sgm_job_run_into(&own->job, &own->sink);
    }
    sgm_finder_release(&own->finder);
    sgm_plan_free(own->plan);
    sgm_buffer_return(own->buffers[0]);
    sgm_buffer_return(own->buffers[1]);
    free(own->certain.values);
    free(own->kept.values);
    return status;
}

/* Gives digital channels no peaks, and a radius the signal's positions. */
static sgm_status describe_channels(const sgm_signal *signal, sgm_peak_options *options,
                                    sgm_bounds *heights, double *positions)
{
    const bool is_placed = options->radius > 0 && !options->positions;
    for (int64_t i = 0; i < signal->channel_count; i++) {
        const sgm_channel *channel = &signal->channels[i];
        heights[i] = options->heights ? options->heights[i] : options->height;
        if (channel->kind == SGM_CHANNEL_DIGITAL)
            heights[i].least = NAN;
        if (!is_placed || isnan(heights[i].least))
            continue;
        if (!channel->has_position)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "a radius needs positions, and channel %.60s has none; leave it out, "
                            "or count neighbours by index",
                            channel->name);
        memcpy(positions + 3 * i, channel->position, sizeof channel->position);
    }
    options->heights = heights;
    if (is_placed)
        options->positions = positions;
    return SGM_OK;
}

static sgm_status plan_peaks(event_sink *own, const sgm_array *shape, const sgm_peak_options *given)
{
    sgm_peak_options options = SGM_PEAK_DEFAULTS;
    SGM_TRY(sgm_read_options(&options, sizeof options, given));
    const sgm_signal *signal = sgm_pipeline_output(own->job.pipeline);
    sgm_bounds *heights = sgm_allocate(signal->channel_count, sizeof *heights);
    double *positions = sgm_allocate(3 * signal->channel_count, sizeof *positions);
    sgm_status status = heights && positions
                            ? describe_channels(signal, &options, heights, positions)
                            : SGM_ERROR_MEMORY;
    if (status == SGM_OK)
        status = sgm_peak_plan(own->job.pipeline->device, shape, &options, &own->plan);
    free(heights);
    free(positions);
    return status;
}

sgm_status sgm_job_peaks(sgm_recording *recording, sgm_pipeline *pipeline,
                         const sgm_job_options *options, const sgm_peak_options *peaks,
                         sgm_event_handler handler, void *user)
{
    event_sink own = {
        {fold}, {.recording = recording, .pipeline = pipeline}, handler, .user = user};
    sgm_array shape;
    SGM_TRY(start(&own, options, &shape));
    return finish(&own, plan_peaks(&own, &shape, peaks));
}

sgm_status sgm_job_crossings(sgm_recording *recording, sgm_pipeline *pipeline,
                             const sgm_job_options *options, const sgm_crossing_options *crossings,
                             sgm_event_handler handler, void *user)
{
    event_sink own = {
        {fold}, {.recording = recording, .pipeline = pipeline}, handler, .user = user};
    sgm_array shape;
    SGM_TRY(start(&own, options, &shape));
    return finish(&own, sgm_crossing_plan(pipeline->device, &shape, crossings, &own.plan));
}
