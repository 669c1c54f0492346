/* Running a batch. Its frames go in *groups* of up to one for each lane: the same frame of several
 * rows, or several frames of one row. Values are used where they lie if they are adjacent and need
 * nothing done to them, and otherwise pass through scratch. */
#include "base/memory.h"
#include "plan/reach.h"
#include "simd/copy.h"
#include "transform/cpu/cpu.h"

#include <string.h>

/* Groups of long frames are smaller, so that their scratch stays below this. */
#define GROUP_BYTES (4 * SGM_MIB)

/* Scratch for one kind of values: two halves for each frame of a group. */
typedef struct area {
    int64_t offset, half; /* in bytes */
} area;

typedef struct job {
    const sgm_cpu_transform *transform;
    const sgm_recipe *recipe;
    const sgm_batch *batch;
    sgm_frames source; /* with a hop too, though its frames may then lie outside the signal */
    int64_t size;      /* of a real */
    int64_t group_size;
    bool across_rows;
    bool uncached, streaming; /* the batch is too large for the second cache, or for any */
    area inputs, bins, outputs;
    area stretch; /* that a group's frames overlap in, if it `gathers_stretch` */
    bool gathers_stretch;
    int64_t workspace; /* its offset, after the areas */
    sgm_pool *pool;    /* if threads share each transform */
} job;

typedef struct group {
    int64_t row, frame, count;
    char *scratch;
} group;

static bool is_adjacent(const sgm_frames *frames, sgm_form form, int64_t values)
{
    return values <= 1 || (frames->views[0].sample_stride == 1 &&
                           (form != SGM_FORM_SPLIT || frames->views[1].sample_stride == 1));
}

static bool is_power(sgm_form form)
{
    return form == SGM_FORM_POWER || form == SGM_FORM_POWER_SUM;
}

/* One part of a group's frames, as the rows of a view. */
static sgm_view view_of(const job *work, const sgm_frames *frames, int part, const group *some,
                        int64_t values)
{
    sgm_view view = frames->views[part];
    view.offset += some->row * view.row_stride + some->frame * frames->steps[part];
    view.rows = some->count;
    view.samples = values;
    if (!work->across_rows)
        view.row_stride = frames->steps[part];
    return view;
}

static sgm_strip strip_of(const job *work, const sgm_frames *frames, int part, const group *some,
                          int64_t reals, int64_t values)
{
    const sgm_view *view = &frames->views[part];
    const int64_t bytes = reals * work->size;
    const int64_t first =
        view->offset + some->row * view->row_stride + some->frame * frames->steps[part];
    return (sgm_strip){(char *)view->data + first * bytes, reals * values,
                       (work->across_rows ? view->row_stride : frames->steps[part]) * bytes};
}

static sgm_port port_of(const job *work, const sgm_frames *frames, sgm_form form, const group *some,
                        int64_t values)
{
    const bool paired = form == SGM_FORM_COMPLEX;
    const sgm_strip first = strip_of(work, frames, 0, some, paired ? 2 : 1, values);
    const int64_t at_once = work->transform->dft.kind == SGM_DFT_LANES ? some->count : 1;
    return (sgm_port){
        .parts = {first, form == SGM_FORM_SPLIT ? strip_of(work, frames, 1, some, 1, values)
                                                : (sgm_strip){0}},
        .paired = paired,
        .streaming = work->streaming,
        .scale = 1,
        .ahead = work->uncached ? first.step * at_once : 0,
    };
}

static sgm_port port_in(area place, sgm_form form, const group *some, int64_t values)
{
    sgm_port port = {.paired = form == SGM_FORM_COMPLEX, .scale = 1};
    char *data = some->scratch + place.offset + SGM_ALIGNMENT;
    port.parts[0] = (sgm_strip){data, port.paired ? 2 * values : values, 2 * place.half};
    if (form == SGM_FORM_SPLIT)
        port.parts[1] = (sgm_strip){data + place.half, values, 2 * place.half};
    return port;
}

/* A strip of scratch, with the shape of a view. */
static sgm_view view_in(const sgm_strip *strip, const sgm_view *shape)
{
    sgm_view view = sgm_view_packed(shape, SGM_PLANAR, strip->data);
    view.row_stride = strip->step / (int64_t)sgm_type_size(shape->type);
    return view;
}

/* The real or the imaginary parts of a complex view; a real view itself. */
static sgm_view reals_of(sgm_view view, int part)
{
    if (sgm_type_is_complex(view.type)) {
        view.type = sgm_real_type(view.type);
        view.offset = 2 * view.offset + part;
        view.row_stride *= 2;
        view.sample_stride *= 2;
    }
    return view;
}

/* Copies frames that reach past an end of the signal. */
static void copy_with_edges(const job *work, const group *some, const sgm_port *to)
{
    const sgm_batch *batch = work->batch;
    const sgm_view *signal = &batch->source.views[0];
    const int64_t inputs = work->recipe->inputs;
    for (int64_t i = 0; i < some->count; i++) {
        const int64_t row = some->row + (work->across_rows ? i : 0);
        const int64_t frame = some->frame + (work->across_rows ? 0 : i);
        const int64_t first = batch->first + frame * work->recipe->hop;
        const sgm_range seen = {sgm_clamp(-batch->margin - first, 0, inputs),
                                sgm_clamp(signal->samples + batch->margin - first, 0, inputs)};
        const sgm_view from =
            sgm_view_part(signal, (sgm_range){row, row + 1}, (sgm_range){0, signal->samples});
        const sgm_strip strip = sgm_port_of_frame(to, i).parts[0];
        const sgm_view whole = view_in(&strip, &from);
        const sgm_view target = sgm_view_part(&whole, (sgm_range){0, 1}, seen);
        memset(strip.data, 0, (size_t)(strip.count * work->size));
        for (int part = 0; part <= to->paired && target.samples > 0 && from.samples > 0; part++) {
            const sgm_view from_reals = reals_of(from, part);
            const sgm_view to_reals = reals_of(target, part);
            sgm_read_with_edges(&from_reals, batch->edge, first + seen.begin, &to_reals);
        }
    }
}

static bool passes_an_end(const job *work, const group *some)
{
    const int64_t hop = work->recipe->hop;
    const int64_t first = work->batch->first + some->frame * hop;
    const int64_t last = first + (work->across_rows ? 0 : some->count - 1) * hop;
    return hop > 0 && (first < 0 || last + work->recipe->inputs > work->source.views[0].samples);
}

/* Frames of one row that overlap are copied as one run. */
static sgm_port gather_stretch(const job *work, const group *some)
{
    const sgm_recipe *recipe = work->recipe;
    const group first = {some->row, some->frame, 1, some->scratch};
    const sgm_view from =
        view_of(work, &work->source, 0, &first, (some->count - 1) * recipe->hop + recipe->inputs);
    sgm_port copy = port_in(work->stretch, recipe->source, some, recipe->inputs);
    const sgm_view to = view_in(&copy.parts[0], &from);
    sgm_copy_in_vectors(work->transform->isa, &from, &to, false);
    copy.parts[0].step = recipe->hop * sgm_view_sample_bytes(&from);
    return copy;
}

static sgm_port fetch(const job *work, const group *some)
{
    const sgm_recipe *recipe = work->recipe;
    const bool outside = passes_an_end(work, some);
    if (!outside && is_adjacent(&work->source, recipe->source, recipe->inputs))
        return port_of(work, &work->source, recipe->source, some, recipe->inputs);
    if (!outside && work->gathers_stretch)
        return gather_stretch(work, some);
    const sgm_port copy = port_in(work->inputs, recipe->source, some, recipe->inputs);
    if (outside)
        copy_with_edges(work, some, &copy);
    for (int part = 0; !outside && part <= (recipe->source == SGM_FORM_SPLIT); part++) {
        const sgm_view from = view_of(work, &work->source, part, some, recipe->inputs);
        const sgm_view to = view_in(&copy.parts[part], &from);
        sgm_copy_in_vectors(work->transform->isa, &from, &to, false);
    }
    return copy;
}

static sgm_port taper(const job *work, const group *some, const sgm_port *from)
{
    const sgm_recipe *recipe = work->recipe;
    const sgm_port to = port_in(work->inputs, recipe->source, some, recipe->inputs);
    const sgm_strip *in = &from->parts[0];
    const sgm_strip *out = &to.parts[0];
    const sgm_taper how = {in->count, to.paired, recipe->detrend, work->transform->window,
                           from->ahead};
    for (int64_t i = 0; i < some->count; i++)
        work->transform->tapering->taper(&how, in->data + i * in->step, out->data + i * out->step);
    return to;
}

static sgm_bins bins_of(const job *work, const sgm_port *port, int64_t frame)
{
    const int64_t offset = frame * port->parts[0].step;
    return (sgm_bins){port->parts[0].data + offset, port->parts[1].data + offset,
                      work->transform->twiddles, work->recipe->length / 2};
}

static double real_at(const job *work, const void *reals, int64_t at)
{
    return work->size == sizeof(float) ? ((const float *)reals)[at] : ((const double *)reals)[at];
}

/* Gives what a half spectrum stands for. Unless it is halved, a real signal is found as the real
 * part of the analytic one. */
static sgm_port extend(const job *work, const group *some, sgm_port from)
{
    const sgm_recipe *recipe = work->recipe;
    const bool halved = work->transform->halving == SGM_HALVED_SINK;
    const int64_t half = recipe->length / 2;
    const sgm_port spectra = port_in(work->bins, SGM_FORM_SPLIT, some, half + 1);
    const sgm_port tangled = halved ? port_in(work->inputs, SGM_FORM_COMPLEX, some, half) : spectra;
    from.scale = halved ? 1 : 2;
    for (int64_t i = 0; i < some->count; i++) {
        const sgm_port source = sgm_port_of_frame(&from, i);
        const sgm_bins bins = bins_of(work, &spectra, i);
        work->transform->kernels->read_bins(&source, half + 1, &bins);
        for (int end = 0; end < 2 - recipe->length % 2; end++) {
            const int64_t lone = end * half;
            sgm_set_real(bins.re, recipe->precision, lone,
                         real_at(work, bins.re, lone) / from.scale);
            sgm_set_real(bins.im, recipe->precision, lone, 0);
        }
        const sgm_port sink = sgm_port_of_frame(&tangled, i);
        if (halved)
            work->transform->kernels->write_bins(&bins, &sink);
    }
    return tangled;
}

/* An inverse transform is the conjugate of the forward one of the conjugates. */
static sgm_port read_group(const job *work, const group *some)
{
    const sgm_recipe *recipe = work->recipe;
    sgm_port port = fetch(work, some);
    if (recipe->hop > 0)
        port = taper(work, some, &port);
    if (work->transform->halving == SGM_HALVED_SOURCE)
        port.paired = true;
    else
        port.conjugate = recipe->inverse;
    return recipe->extension == SGM_EXTEND_ZEROS ? port : extend(work, some, port);
}

static sgm_powers powers_of(const job *work, int64_t frame, const sgm_port *sink)
{
    const sgm_recipe *recipe = work->recipe;
    return (sgm_powers){
        .to = sink->parts[0].data,
        .count = recipe->outputs,
        .gain = recipe->one_sided ? 2 : 1,
        .lone = recipe->length % 2 ? 0 : recipe->length / 2,
        .add = recipe->sink == SGM_FORM_POWER_SUM && frame % work->transform->base.frames_a_sum,
    };
}

static void write_spectra(const job *work, const group *some, const sgm_port *spectra,
                          const sgm_port *sink)
{
    const sgm_recipe *recipe = work->recipe;
    const sgm_bin_kernels *kernels = work->transform->kernels;
    for (int64_t i = 0; i < some->count; i++) {
        const sgm_bins bins = bins_of(work, spectra, i);
        if (bins.twiddles) {
            sgm_set_real(bins.re, recipe->precision, bins.half, real_at(work, bins.re, 0));
            sgm_set_real(bins.im, recipe->precision, bins.half, real_at(work, bins.im, 0));
        }
        const sgm_port to = sgm_port_of_frame(sink, i);
        const sgm_powers powers = powers_of(work, some->frame + (work->across_rows ? 0 : i), &to);
        if (is_power(recipe->sink))
            kernels->write_powers(&bins, &powers);
        else
            kernels->write_bins(&bins, &to);
    }
}

static bool needs_spectra(const job *work)
{
    return work->transform->halving == SGM_HALVED_SOURCE || is_power(work->recipe->sink);
}

/* Frames of one row that lie in the lanes are summed there, and never turned back. */
static bool sums_in_lanes(const job *work)
{
    return work->recipe->sink == SGM_FORM_POWER_SUM && !work->across_rows &&
           work->transform->dft.kind == SGM_DFT_LANES;
}

static void transform_group(const job *work, const group *some, sgm_port *sink)
{
    const sgm_cpu_transform *transform = work->transform;
    const sgm_recipe *recipe = work->recipe;
    const sgm_workspace workspace = {some->scratch + work->workspace, work->pool};
    const sgm_port source = read_group(work, some);
    sink->conjugate = recipe->inverse || transform->halving == SGM_HALVED_SINK;
    if (sums_in_lanes(work)) {
        const sgm_powers powers = powers_of(work, some->frame, sink);
        sgm_cpu_lanes_sum_powers(transform, &source, some->count, workspace.memory, &powers);
    } else if (needs_spectra(work)) {
        sgm_port spectra = port_in(work->bins, SGM_FORM_SPLIT, some, transform->dft.length);
        spectra.scale = transform->halving == SGM_WHOLE ? recipe->scale : recipe->scale / 2;
        sgm_dft_run(&transform->dft, &source, &spectra, some->count, &workspace);
        write_spectra(work, some, &spectra, sink);
    } else {
        sink->paired |= transform->halving == SGM_HALVED_SINK;
        sink->scale = recipe->scale;
        sgm_dft_run(&transform->dft, &source, sink, some->count, &workspace);
    }
}

static void run_group(const job *work, const group *some)
{
    const sgm_recipe *recipe = work->recipe;
    const sgm_frames *frames = &work->batch->sink;
    const bool sums = recipe->sink == SGM_FORM_POWER_SUM;
    const bool one_sum = sums && !work->across_rows;
    const int64_t frames_a_sum = sums ? work->transform->base.frames_a_sum : 1;
    const group written = {some->row, some->frame / frames_a_sum, one_sum ? 1 : some->count,
                           some->scratch};
    const bool direct = is_adjacent(frames, recipe->sink, recipe->outputs);
    sgm_port sink = direct ? port_of(work, frames, recipe->sink, &written, recipe->outputs)
                           : port_in(work->outputs, recipe->sink, &written, recipe->outputs);
    if (one_sum)
        sink.parts[0].step = 0;
    transform_group(work, some, &sink);

    const int64_t next = some->frame + (work->across_rows ? 1 : some->count);
    if (direct || (next % frames_a_sum != 0 && next < work->batch->frames))
        return;
    for (int part = 0; part <= (recipe->sink == SGM_FORM_SPLIT); part++) {
        const sgm_view to = view_of(work, frames, part, &written, recipe->outputs);
        const sgm_view from = view_in(&sink.parts[part], &to);
        sgm_copy_in_vectors(work->transform->isa, &from, &to, work->streaming);
    }
}

/* A group's size is a power of two, so it never straddles two sums. */
static void run_tile(void *context, sgm_range rows, sgm_range frames, void *scratch)
{
    const job *work = context;
    const int64_t row_step = work->across_rows ? work->group_size : 1;
    const int64_t frame_step = work->across_rows ? 1 : work->group_size;
    for (int64_t row = rows.begin; row < rows.end; row += row_step) {
        for (int64_t frame = frames.begin; frame < frames.end; frame += frame_step) {
            const int64_t left = work->across_rows ? rows.end - row : frames.end - frame;
            run_group(work, &(group){row, frame, sgm_min(left, work->group_size), scratch});
        }
    }
    if (work->streaming)
        work->transform->dft.grid.blocks->finish();
}

static area take_area(job *work, bool needed, int64_t values)
{
    if (!needed)
        return (area){0};
    const int64_t half = sgm_round_up(values * work->size, SGM_ALIGNMENT) + 2 * SGM_ALIGNMENT;
    const area taken = {work->workspace, half};
    work->workspace += 2 * half * work->group_size;
    return taken;
}

static bool rows_are_nearest(const sgm_frames *frames, int64_t count)
{
    const sgm_view *view = &frames->views[0];
    return sgm_view_layout(view) == SGM_INTERLEAVED &&
           (count == 1 || sgm_abs(view->row_stride) < sgm_abs(frames->steps[0]));
}

/* Interleaved rows are read fastest together, but a few of them would leave most lanes idle. */
static bool goes_across_rows(const job *work)
{
    const sgm_dft *dft = &work->transform->dft;
    const int64_t rows = work->source.views[0].rows;
    const int64_t frames = work->batch->frames;
    const bool too_few = dft->kind == SGM_DFT_LANES && 2 * rows <= dft->lanes && frames > rows;
    return (rows_are_nearest(&work->source, frames) && !too_few) ||
           frames < sgm_min(rows, dft->lanes);
}

static void arrange(job *work)
{
    const sgm_recipe *recipe = work->recipe;
    const sgm_batch *batch = work->batch;
    const sgm_dft *dft = &work->transform->dft;
    const bool gathers = !is_adjacent(&work->source, recipe->source, recipe->inputs);
    const bool scatters = !is_adjacent(&batch->sink, recipe->sink, recipe->outputs);
    const bool extends = recipe->extension != SGM_EXTEND_ZEROS;
    const bool halved = work->transform->halving == SGM_HALVED_SINK;
    work->across_rows = goes_across_rows(work);
    work->gathers_stretch =
        gathers && !work->across_rows && recipe->hop > 0 && recipe->hop <= recipe->inputs;
    /* A grid gains from a group only where its frames share cache lines. */
    const bool plain = recipe->hop == 0 && !extends && !needs_spectra(work);
    work->group_size = dft->kind == SGM_DFT_LANES || gathers || scatters || plain ? dft->lanes : 1;
    while (work->group_size > 1 && work->group_size * recipe->length * work->size > GROUP_BYTES)
        work->group_size /= 2;
    work->inputs = take_area(work, gathers || halved || recipe->hop > 0,
                             sgm_max(recipe->inputs, halved ? dft->length : 0));
    work->stretch = take_area(work, work->gathers_stretch, recipe->inputs);
    work->bins = take_area(work, extends || needs_spectra(work), dft->length + 1);
    work->outputs = take_area(work, scatters, recipe->outputs);
}

sgm_status sgm_cpu_transform_run(const sgm_transform *transform, sgm_queue *queue,
                                 const sgm_batch *batch)
{
    const sgm_cpu_transform *own = (const sgm_cpu_transform *)transform;
    const sgm_recipe *recipe = &transform->recipe;
    job work = {own, recipe, batch, batch->source,
                .size = (int64_t)sgm_type_size(recipe->precision)};
    sgm_view *source = &work.source.views[0];
    if (recipe->hop > 0) {
        source->offset += batch->first * source->sample_stride;
        work.source.steps[0] = recipe->hop * source->sample_stride;
    }
    const double bytes = (double)source->rows * (double)batch->frames * 2 * (double)work.size;
    work.uncached = bytes * (double)own->dft.length > SGM_CACHED_BATCH_BYTES;
    work.streaming = bytes * (double)own->dft.length > SGM_STREAMING_BYTES;
    arrange(&work);

    const int64_t grain = recipe->sink == SGM_FORM_POWER_SUM ? transform->frames_a_sum
                          : work.across_rows                 ? 1
                                                             : work.group_size;
    const sgm_tiling tiling = {
        .rows = source->rows,
        .samples = batch->frames,
        .layout = work.across_rows ? SGM_INTERLEAVED : SGM_PLANAR,
        .grain = grain,
        .cost = 4 * own->cost,
        .scratch_bytes = work.workspace,
    };
    return sgm_dft_for_tiles(&own->dft, queue, tiling, run_tile, &work, &work.pool);
}
