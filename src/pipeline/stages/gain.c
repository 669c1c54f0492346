/* The gain stage, which is a conversion that keeps the type. */
#include "base/memory.h"
#include "ops/convert/convert.h"
#include "pipeline/parts.h"
#include "pipeline/stage.h"

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    options.gains = stage->parameters;
    sgm_problem problem;
    SGM_TRY(sgm_convert_problem(&setting->chunk, &setting->chunk, &options, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods methods = {
        .prepare = prepare, .run = sgm_stage_run_plan, .by_parts = true, .by_channel = true};
    const int64_t rows = stage->output->channel_count * sgm_part_count(stage->output->type);
    double *gains = sgm_allocate(rows, sizeof *gains);
    if (!gains)
        return SGM_ERROR_MEMORY;
    for (int64_t row = 0; row < rows; row++)
        gains[row] = arguments->numbers[0];
    stage->methods = &methods;
    stage->parameters = gains;
    stage->operations = 1;
    return SGM_OK;
}

static const sgm_stage_option *const options[] = {NULL};

const sgm_stage_class sgm_gain_stage = {
    {"gain", "G", "multiply by G", options}, 1, 1, 0, configure};
