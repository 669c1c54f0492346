/* The analytic signal: the input as its real part, and a FIR of that as its imaginary part. */
#include "base/error.h"
#include "pipeline/stages/filters.h"
#include "sigmill/design.h"

/* Of the rate. Low enough for hearing in audio and for delta waves in EEG, at 3,000 taps. */
#define USUAL_LOW 1e-3

static const sgm_stage_option low_option = {
    "low", "HZ", NULL, "where the band starts; a thousandth of the rate unless given"};

static sgm_status run(const sgm_stage *stage, const sgm_step *step)
{
    sgm_step imaginary = *step;
    imaginary.output = sgm_view_component(&step->output, 1);
    SGM_TRY(sgm_stage_run_plan(stage, &imaginary));

    const int64_t first = step->output_position - step->input_position;
    const sgm_view from = sgm_view_part(&step->input, (sgm_range){0, step->input.rows},
                                        (sgm_range){first, first + step->output.samples});
    const sgm_view to = sgm_view_component(&step->output, 0);
    const sgm_array arrays[] = {sgm_view_array(&from), sgm_view_array(&to)};
    return sgm_copy(step->queue->device, step->queue, &arrays[0], &arrays[1]);
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods methods = {
        .prepare = sgm_stage_prepare_fir, .run = run, .by_channel = true};
    double low = USUAL_LOW;
    double rate = 1;
    if (sgm_option_text(arguments, &low_option)) {
        SGM_TRY(sgm_stage_rate(stage, &rate));
        SGM_TRY(sgm_option_number(arguments, &low_option, &low));
    }
    int64_t tap_count = 0;
    double *taps = NULL;
    SGM_TRY(sgm_hilbert_taps(low, rate, &tap_count, NULL));
    SGM_TRY(sgm_stage_become_fir(stage, arguments, NULL, &sgm_zeros_edge_option, tap_count, &taps));
    stage->methods = &methods;
    stage->output->type = sgm_complex_type(stage->output->type);
    return sgm_hilbert_taps(low, rate, &tap_count, taps);
}

static const sgm_stage_option *const options[] = {&low_option, &sgm_zeros_edge_option, NULL};

const sgm_stage_class sgm_hilbert_stage = {
    {"hilbert", "", "make the analytic signal of a real one", options}, 0, 0, 0, configure};
