/* One short complex frame, for which grouping and tiling would take as long as the transform. */
#include "base/error.h"
#include "transform/cpu/cpu.h"

static bool is_one_run(const sgm_frames *frames, sgm_form form)
{
    return form == SGM_FORM_COMPLEX && frames->views[0].rows == 1 &&
           frames->views[0].sample_stride == 1;
}

static bool is_lone(const sgm_cpu_transform *transform, const sgm_batch *batch)
{
    const sgm_recipe *recipe = &transform->base.recipe;
    return batch->frames == 1 && recipe->hop == 0 && recipe->extension == SGM_EXTEND_ZEROS &&
           is_one_run(&batch->source, recipe->source) && is_one_run(&batch->sink, recipe->sink) &&
           !transform->dft.chirp &&
           sgm_grid_workspace_bytes(&transform->dft.grid, 1) <= SGM_CACHED_BATCH_BYTES;
}

static sgm_port port_of(const sgm_view *view, int64_t values, const sgm_recipe *recipe)
{
    return (sgm_port){
        .parts = {{sgm_view_at(view, 0, 0), 2 * values, 0}},
        .paired = true,
        .conjugate = recipe->inverse,
        .scale = recipe->scale,
    };
}

sgm_status sgm_cpu_grid_run(const sgm_transform *transform, sgm_queue *queue,
                            const sgm_batch *batch)
{
    const sgm_cpu_transform *own = (const sgm_cpu_transform *)transform;
    if (!is_lone(own, batch))
        return sgm_cpu_transform_run(transform, queue, batch);
    const sgm_recipe *recipe = &transform->recipe;
    const sgm_grid *grid = &own->dft.grid;
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_WORK, sgm_grid_workspace_bytes(grid, 1), &scratch));
    sgm_port source = port_of(batch->source.views, recipe->inputs, recipe);
    sgm_port sink = port_of(batch->sink.views, recipe->outputs, recipe);
    sgm_grid_transform(grid, &source, &sink, &(sgm_workspace){scratch->handle, NULL});
    return SGM_OK;
}
