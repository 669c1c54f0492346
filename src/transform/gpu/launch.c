/* Running a route. With several trips, a batch goes through scratch a chunk at a time. */
#include "base/error.h"
#include "transform/gpu/route.h"

extern const char sgm_trends_kernel[];

/* Enough to keep a GPU busy for many times as long as a launch takes. */
#define CHUNK_BYTES (256 * SGM_MIB)

#define TRENDS_THREADS 256
#define VALUES_A_TREND 3

/* The kernel's TripArgs. */
typedef struct trip_args {
    sgm_kernel_view x[2], y[2];
    sgm_lines source, sink;
    uint32_t x_steps[2], y_steps[2];
    uint32_t rows, frames, line_count, rounds;
    uint32_t points, inputs, outputs, twin_gain;
    uint32_t segments, first, margin, edge;
    uint32_t weights, turns, spectrum, chirp;
    uint32_t first_flag, flags_a_row;
} trip_args;

/* The arrays of a source or a sink, as a kernel sees them. */
typedef struct bound_frames {
    int parts;
    sgm_binding bindings[2];
    sgm_kernel_view views[2];
    uint32_t steps[2];
} bound_frames;

/* Some rows of a batch, and some of their sets of frames. A set is what one line reads. */
typedef struct chunk {
    const sgm_route *route;
    const sgm_batch *batch;
    int64_t frames_a_set, sets_a_row;
    sgm_range rows, sets;
    sgm_buffer *scratch, *notes; /* the notes are trends or flags */
} chunk;

/* Binds the frames of a chunk, or its rows if they are a signal and so have no steps. */
static bound_frames bind_frames(const chunk *part, const sgm_frames *frames, sgm_form form,
                                bool is_signal)
{
    bound_frames bound = {.parts = form == SGM_FORM_SPLIT ? 2 : 1};
    for (int i = 0; i < bound.parts; i++) {
        const sgm_view *whole = &frames->views[i];
        const int64_t step = is_signal ? 0 : frames->steps[i];
        sgm_view first = sgm_view_part(whole, part->rows, (sgm_range){0, whole->samples});
        first.offset += part->sets.begin * step;
        const sgm_range extent = sgm_view_extent(&first);
        const int64_t reach = (sgm_range_size(part->sets) - 1) * step;
        sgm_view flat = first;
        flat.rows = 1;
        flat.sample_stride = 1;
        flat.offset = extent.begin + sgm_min(reach, 0);
        flat.samples = extent.end + sgm_max(reach, 0) - flat.offset;
        const int64_t offset = sgm_bind_view(&flat, &bound.bindings[i]).offset;
        bound.views[i] = (sgm_kernel_view){(uint32_t)(offset + first.offset - flat.offset),
                                           (uint32_t)first.row_stride,
                                           (uint32_t)first.sample_stride, (uint32_t)first.samples};
        bound.steps[i] = (uint32_t)step;
    }
    return bound;
}

static bound_frames bind_source(const chunk *part)
{
    const sgm_recipe *recipe = &part->route->recipe;
    bound_frames bound = bind_frames(part, &part->batch->source, recipe->source, recipe->hop > 0);
    if (recipe->hop > 0)
        bound.steps[0] = (uint32_t)recipe->hop;
    return bound;
}

static bound_frames bind_sink(const chunk *part)
{
    const sgm_route *route = part->route;
    sgm_frames sink = part->batch->sink;
    if (route->filters) {
        const sgm_view *signal = &sink.views[0];
        const sgm_range rest = {part->sets.begin * 2 * route->recipe.hop, signal->samples};
        sink.views[0] = sgm_view_part(signal, (sgm_range){0, signal->rows}, rest);
    }
    return bind_frames(part, &sink, route->recipe.sink, route->filters);
}

static bound_frames bind_scratch(const chunk *part)
{
    const uint32_t length = (uint32_t)part->route->length;
    const uint32_t rows = (uint32_t)sgm_range_size(part->rows);
    const uint32_t sets = (uint32_t)sgm_range_size(part->sets);
    const bool rows_first = part->route->rows_first;
    return (bound_frames){
        .parts = 1,
        .bindings = {sgm_bind_buffer(part->scratch)},
        .views = {{0, rows_first ? 1 : sets * length, rows_first ? rows : 1, length}},
        .steps = {rows_first ? rows * length : length},
    };
}

static trip_args args_of(const chunk *part, const sgm_trip *trip, const bound_frames *x,
                         const bound_frames *y)
{
    const sgm_route *route = part->route;
    const sgm_recipe *recipe = &route->recipe;
    const sgm_batch *batch = part->batch;
    const int64_t skipped = part->sets.begin * part->frames_a_set;
    const int64_t frames = sgm_min(route->frames_a_sum, batch->frames);
    return (trip_args){
        .x = {x->views[0], x->views[1]},
        .y = {y->views[0], y->views[1]},
        .source = trip->source,
        .sink = trip->sink,
        .x_steps = {x->steps[0], x->steps[1]},
        .y_steps = {y->steps[0], y->steps[1]},
        .rows = (uint32_t)sgm_range_size(part->rows),
        .frames = (uint32_t)sgm_range_size(part->sets),
        .line_count = (uint32_t)(route->length / trip->schedule.length),
        .rounds = (uint32_t)sgm_divide_up(frames, route->paired ? 2 : 1),
        .points = (uint32_t)recipe->length,
        .inputs = (uint32_t)sgm_route_inputs(route),
        .outputs = (uint32_t)recipe->outputs,
        .twin_gain = recipe->one_sided ? 2 : 1,
        .segments = (uint32_t)(batch->frames - skipped),
        .first = (uint32_t)(batch->first + skipped * recipe->hop),
        .margin = (uint32_t)batch->margin,
        .edge = batch->edge,
        .weights = (uint32_t)trip->places.weights,
        .turns = (uint32_t)trip->places.turns,
        .spectrum = (uint32_t)trip->places.spectrum,
        .chirp = (uint32_t)trip->places.chirp,
        .first_flag = (uint32_t)(part->rows.begin * part->sets_a_row + part->sets.begin),
        .flags_a_row = (uint32_t)part->sets_a_row,
    };
}

static bool needs_trends(const sgm_route *route)
{
    return route->sides > 1 && route->recipe.detrend != SGM_DETREND_NONE;
}

static sgm_status launch_trends(const chunk *part, sgm_queue *queue)
{
    const sgm_recipe *recipe = &part->route->recipe;
    const int threads = (int)sgm_min(TRENDS_THREADS, queue->device->limits.group_threads);
    const sgm_kernel kernel = {
        .name = "trends",
        .text = sgm_trends_kernel,
        .precision = recipe->precision,
        .threads = threads,
        .shared_bytes = threads * (int64_t)sgm_type_size(sgm_complex_type(recipe->precision)),
        .defines = {{"SOURCE", recipe->source}},
    };
    const bound_frames x = bind_source(part);
    const trip_args args = args_of(part, &part->route->trips[0], &x, &x);
    const sgm_launch launch = {
        .groups = (int64_t)args.rows * args.frames,
        .bindings = {x.bindings[0], sgm_bind_buffer(part->notes)},
        .args = &args,
        .args_size = sizeof args,
    };
    return sgm_kernel_launch(queue, &kernel, &launch);
}

static sgm_status launch_trip(const chunk *part, sgm_queue *queue, int index)
{
    const sgm_route *route = part->route;
    const sgm_trip *trip = &route->trips[index];
    const bool is_first = index == 0;
    const bool is_last = index == route->trip_count - 1;
    const bound_frames x = is_first ? bind_source(part) : bind_scratch(part);
    const bound_frames y = is_last ? bind_sink(part) : bind_scratch(part);
    const trip_args args = args_of(part, trip, &x, &y);
    const int64_t lines = (int64_t)args.rows * args.frames * args.line_count;
    sgm_launch launch = {
        .groups = sgm_divide_up(lines, trip->schedule.lanes),
        .bindings = {x.bindings[0], y.bindings[0], sgm_bind_buffer(trip->constants.buffer),
                     sgm_bind_buffer(trip->table.buffer)},
        .args = &args,
        .args_size = sizeof args,
    };
    launch.bindings[2].constant = trip->constants.host;
    int slot = 4;
    if (x.parts == 2)
        launch.bindings[slot++] = x.bindings[1];
    if (y.parts == 2)
        launch.bindings[slot++] = y.bindings[1];
    if ((is_last && route->filters) || (is_first && needs_trends(route)))
        launch.bindings[slot] = sgm_bind_buffer(part->notes);
    return sgm_kernel_launch(queue, &trip->kernel, &launch);
}

static sgm_status run_chunk(const chunk *part, sgm_queue *queue)
{
    if (needs_trends(part->route))
        SGM_TRY(launch_trends(part, queue));
    for (int i = 0; i < part->route->trip_count; i++)
        SGM_TRY(launch_trip(part, queue, i));
    return SGM_OK;
}

/* Sets the chunk's ranges to the first of those that fit in scratch, and takes that. */
static sgm_status make_room(chunk *part, sgm_queue *queue)
{
    const sgm_route *route = part->route;
    const sgm_type type = sgm_complex_type(route->recipe.precision);
    const int64_t bytes = (int64_t)sgm_type_size(type);
    if (route->filters)
        SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_MORE_WORK,
                                  part->rows.end * part->sets.end * (int64_t)sizeof(uint32_t),
                                  &part->notes));
    if (route->sides == 1)
        return SGM_OK;
    const int64_t values = sgm_min(CHUNK_BYTES / bytes, sgm_binding_limit(queue->device, type));
    const int64_t most = sgm_max(values / route->length, 1);
    sgm_range *adjacent = route->rows_first ? &part->rows : &part->sets;
    sgm_range *other = route->rows_first ? &part->sets : &part->rows;
    adjacent->end = sgm_min(adjacent->end, most);
    other->end = sgm_min(other->end, most / adjacent->end);
    const int64_t frames = part->rows.end * part->sets.end;
    if (needs_trends(route))
        SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_MORE_WORK, frames * VALUES_A_TREND * bytes,
                                  &part->notes));
    return sgm_queue_scratch(queue, SGM_SLOT_WORK, frames * route->length * bytes, &part->scratch);
}

sgm_status sgm_route_run(const sgm_route *route, sgm_queue *queue, const sgm_batch *batch)
{
    const int64_t rows = batch->sink.views[0].rows;
    if (rows == 0 || batch->frames == 0)
        return SGM_OK;
    chunk part = {.route = route, .batch = batch, .rows = {0, rows}};
    part.frames_a_set = route->filters ? 2 : route->frames_a_sum;
    part.sets_a_row = part.sets.end = sgm_divide_up(batch->frames, part.frames_a_set);
    SGM_TRY(make_room(&part, queue));
    const int64_t most_rows = part.rows.end;
    const int64_t most_sets = part.sets.end;
    for (int64_t row = 0; row < rows; row += most_rows) {
        for (int64_t set = 0; set < part.sets_a_row; set += most_sets) {
            part.rows = (sgm_range){row, sgm_min(row + most_rows, rows)};
            part.sets = (sgm_range){set, sgm_min(set + most_sets, part.sets_a_row)};
            SGM_TRY(run_chunk(&part, queue));
        }
    }
    return SGM_OK;
}
