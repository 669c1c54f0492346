/* Running a batch of whole frames with one in each lane. Nothing passes through scratch but the
 * block itself, so neither strides nor real values cost a pass or a step for each frame. */
#include "transform/cpu/lanes.h"

#include "base/memory.h"
#include "transform/cpu/cpu.h"

/* Frames that lie side by side are worth taking together even if they fill so many times fewer
 * lanes than others would. */
#define SIDE_BY_SIDE_GAIN 4

/* The source or the sink. */
typedef struct side {
    sgm_strand parts[2];  /* of the batch's first group */
    int64_t row_steps[2]; /* these four are in bytes */
    int64_t frame_steps[2];
    bool is_adjacent; /* so that it is turned by squares, as a port */
    sgm_port port;
} side;

typedef struct job {
    const sgm_cpu_transform *transform;
    bool across_rows;
    side source, sink;
} job;

static void set_part(side *own, int part, const sgm_frames *frames, int index, int64_t count)
{
    const sgm_view *view = &frames->views[index];
    const int64_t size = (int64_t)sgm_type_size(view->type);
    own->parts[part] = (sgm_strand){
        .data = (char *)view->data + view->offset * size,
        .count = count,
        .value_step = view->sample_stride * size,
    };
    own->row_steps[part] = view->row_stride * size;
    own->frame_steps[part] = frames->steps[index] * size;
}

/* The even and the odd values of a halved frame pass for its real and imaginary parts. */
static void set_parts(side *own, const sgm_frames *frames, sgm_form form, int64_t count,
                      bool halved, int64_t size)
{
    sgm_strand *re = &own->parts[0];
    sgm_strand *im = &own->parts[1];
    set_part(own, 0, frames, 0, count);
    set_part(own, 1, frames, form == SGM_FORM_SPLIT, form == SGM_FORM_REAL ? 0 : count);
    if (form == SGM_FORM_COMPLEX)
        im->data += size;
    if (halved) {
        im->data += count > 1 ? re->value_step : 0;
        im->value_step = re->value_step *= 2;
        im->count = count / 2;
        re->count -= im->count;
    }
}

static void set_port(side *own, sgm_form form, bool halved, int64_t size, bool uncached)
{
    const sgm_strand *parts = own->parts;
    const bool paired = form == SGM_FORM_COMPLEX || halved;
    const int64_t step = paired ? 2 * size : size;
    own->is_adjacent = parts[0].value_step == step && parts[1].value_step == step;
    own->port = (sgm_port){
        .parts = {{NULL, parts[0].count + (paired ? parts[1].count : 0), parts[0].frame_step},
                  {NULL, paired ? 0 : parts[1].count, parts[1].frame_step}},
        .paired = paired,
        .conjugate = parts[1].scale != parts[0].scale,
        .scale = parts[0].scale,
        .ahead = uncached ? parts[0].frame_step : 0,
    };
}

static void describe(job *work, const sgm_batch *batch, bool is_sink, bool uncached)
{
    const sgm_recipe *recipe = &work->transform->base.recipe;
    const sgm_halving halving = work->transform->halving;
    const int64_t size = (int64_t)sgm_type_size(recipe->precision);
    const bool halved = halving == (is_sink ? SGM_HALVED_SINK : SGM_HALVED_SOURCE);
    const sgm_form form = is_sink ? recipe->sink : recipe->source;
    side *own = is_sink ? &work->sink : &work->source;
    set_parts(own, is_sink ? &batch->sink : &batch->source, form,
              is_sink ? recipe->outputs : recipe->inputs, halved, size);

    /* An inverse transform is the conjugate of the forward one of the conjugates. */
    const double scale = is_sink ? recipe->scale / (halving == SGM_HALVED_SOURCE ? 2 : 1) : 1;
    own->parts[0].scale = scale;
    own->parts[1].scale = recipe->inverse && !halved ? -scale : scale;
    for (int part = 0; part < 2; part++)
        own->parts[part].frame_step = (work->across_rows ? own->row_steps : own->frame_steps)[part];
    set_port(own, form, halved, size, uncached);
    own->port.ahead *= work->transform->dft.lanes;
}

static void move_to(side *own, const side *first, int64_t row, int64_t frame)
{
    for (int part = 0; part < 2; part++)
        own->parts[part].data = own->port.parts[part].data = first->parts[part].data +
                                                             row * first->row_steps[part] +
                                                             frame * first->frame_steps[part];
}

/* Returns the places of the bins. Those of a halved source are doubled. */
static const int32_t *transform_block(const sgm_cpu_transform *transform, void *block)
{
    const sgm_grid *grid = &transform->dft.grid;
    grid->columns->transform(&grid->down, block);
    if (transform->halving != SGM_HALVED_SOURCE)
        return grid->down.places;
    transform->strands->untangle(block, transform->base.recipe.length, transform->twiddles,
                                 transform->places);
    return transform->places;
}

void sgm_cpu_lanes_sum_powers(const sgm_cpu_transform *transform, const sgm_port *source,
                              int64_t frames, void *block, const sgm_powers *powers)
{
    const double scale =
        transform->base.recipe.scale / (transform->halving == SGM_HALVED_SOURCE ? 2 : 1);
    transform->dft.grid.blocks->read_frames(source, frames, transform->dft.length, block);
    transform->strands->sum_powers(block, transform_block(transform, block), frames, scale, powers);
}

static void run_group(const job *work, int64_t count, void *block)
{
    const sgm_cpu_transform *transform = work->transform;
    const sgm_recipe *recipe = &transform->base.recipe;
    const sgm_strand_kernels *kernels = transform->strands;
    const sgm_grid *grid = &transform->dft.grid;
    const int64_t points = transform->dft.length + (transform->halving == SGM_HALVED_SINK);
    if (work->source.is_adjacent)
        grid->blocks->read_frames(&work->source.port, count, points, block);
    else
        kernels->read(work->source.parts, count, points, block);

    if (transform->halving == SGM_HALVED_SINK)
        kernels->tangle(block, recipe->length, transform->twiddles);
    else if (recipe->extension != SGM_EXTEND_ZEROS)
        kernels->double_twins(block, recipe->length);
    const int32_t *places = transform_block(transform, block);
    if (work->sink.is_adjacent)
        grid->blocks->write_frames(&work->sink.port, count, block, places);
    else
        kernels->write(work->sink.parts, count, block, places);
}

static void run_tile(void *context, sgm_range rows, sgm_range frames, void *block)
{
    const job *first = context;
    job work = *first;
    const int64_t lanes = work.transform->dft.lanes;
    for (int64_t row = rows.begin; row < rows.end; row += work.across_rows ? lanes : 1) {
        for (int64_t frame = frames.begin; frame < frames.end;
             frame += work.across_rows ? 1 : lanes) {
            move_to(&work.source, &first->source, row, frame);
            move_to(&work.sink, &first->sink, row, frame);
            const int64_t left = work.across_rows ? rows.end - row : frames.end - frame;
            run_group(&work, sgm_min(left, lanes), block);
        }
    }
}

static bool goes_across_rows(const sgm_batch *batch, int64_t lanes)
{
    const sgm_view *source = &batch->source.views[0];
    const bool side_by_side = source->row_stride == 1 || batch->sink.views[0].row_stride == 1;
    const int64_t across = sgm_divide_up(source->rows, lanes) * batch->frames;
    const int64_t along = sgm_divide_up(batch->frames, lanes) * source->rows;
    return across < along * (side_by_side ? SIDE_BY_SIDE_GAIN : 1) && source->rows > 1;
}

sgm_status sgm_cpu_lanes_run(const sgm_transform *transform, sgm_queue *queue,
                             const sgm_batch *batch)
{
    if (transform->recipe.hop > 0)
        return sgm_cpu_transform_run(transform, queue, batch);
    const sgm_cpu_transform *own = (const sgm_cpu_transform *)transform;
    const sgm_dft *dft = &own->dft;
    const int64_t rows = batch->source.views[0].rows;
    const int64_t point_bytes = dft->grid.point_bytes;
    const bool uncached =
        (double)rows * (double)batch->frames * (double)(dft->length * point_bytes) >
        (double)(SGM_CACHED_BATCH_BYTES * dft->lanes);
    job work = {.transform = own, .across_rows = goes_across_rows(batch, dft->lanes)};
    describe(&work, batch, false, uncached);
    describe(&work, batch, true, uncached);
    const sgm_tiling tiling = {
        .rows = rows,
        .samples = batch->frames,
        .layout = work.across_rows ? SGM_INTERLEAVED : SGM_PLANAR,
        .grain = work.across_rows ? 1 : dft->lanes,
        .cost = 4 * own->cost,
        .scratch_bytes = sgm_round_up(dft->length + 1, dft->lanes) * point_bytes,
    };
    return sgm_for_tiles(queue, &tiling, run_tile, &work);
}
