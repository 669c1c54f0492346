/* The running median as a stage. */
#include "ops/median/median.h"
#include "base/memory.h"
#include "pipeline/parser.h"

#include <math.h>

/* A step costs a whole tile, so for wider windows a stream gathers tiny blocks. */
#define MOST_PROMPT_WIDTH 63

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    sgm_problem problem;
    SGM_TRY(sgm_median_problem(&setting->chunk, stage->parameters, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

#define METHODS .prepare = prepare, .run = sgm_stage_run_plan, .by_parts = true, .by_channel = true
static const sgm_stage_methods narrow_methods = {METHODS};
static const sgm_stage_methods wide_methods = {METHODS, .repeats_reach = true};

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    const double width = arguments->numbers[0];
    if (width != floor(width) || fabs(width) > SGM_MAX_MEDIAN_WIDTH)
        return sgm_fail(width > SGM_MAX_MEDIAN_WIDTH ? SGM_ERROR_LIMIT : SGM_ERROR_ARGUMENT,
                        "the width is %.10g; it must be an odd number from 1 to %d", width,
                        SGM_MAX_MEDIAN_WIDTH);
    int edge = 0;
    SGM_TRY(sgm_option_choice(arguments, &sgm_reflect_edge_option, &edge));
    sgm_median_options *options = sgm_allocate(1, sizeof *options);
    if (!options)
        return SGM_ERROR_MEMORY;
    *options = (sgm_median_options)SGM_MEDIAN_DEFAULTS;
    options->width = (int64_t)width;
    options->edge = (sgm_edge)edge;
    stage->methods = width > MOST_PROMPT_WIDTH ? &wide_methods : &narrow_methods;
    stage->parameters = options;
    stage->operations = sgm_median_operations(options->width);
    return sgm_median_reach(options, &stage->reach);
}

const sgm_stage_class sgm_median_stage = {
    {"median", "WIDTH", "take the median of WIDTH samples, an odd number, around each one",
     (const sgm_stage_option *const[]){&sgm_reflect_edge_option, NULL}},
    1,
    1,
    0,
    configure};
