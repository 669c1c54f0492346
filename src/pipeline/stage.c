/* The table of stages, and what most of them share. */
#include "pipeline/stage.h"

#include "base/error.h"
#include "pipeline/parts.h"

extern const sgm_stage_class sgm_lowpass_stage, sgm_highpass_stage, sgm_bandpass_stage,
    sgm_bandstop_stage, sgm_fir_stage, sgm_gaussian_stage, sgm_gain_stage, sgm_clip_stage,
    sgm_abs_stage, sgm_real_stage, sgm_imag_stage, sgm_angle_stage, sgm_teager_stage, sgm_mix_stage,
    sgm_fm_stage, sgm_hilbert_stage;
extern const sgm_stage_class sgm_notch_stage, sgm_sos_stage, sgm_deemphasis_stage;
extern const sgm_stage_class sgm_resample_stage, sgm_delay_stage, sgm_deskew_stage;
extern const sgm_stage_class sgm_reference_stage, sgm_median_stage;
extern const sgm_stage_class sgm_matrix_stage, sgm_bipolar_stage, sgm_laplacian_stage,
    sgm_positions_stage, sgm_whiten_stage, sgm_pca_stage;

const sgm_stage_class *const sgm_stage_classes[] = {
    &sgm_lowpass_stage,
    &sgm_highpass_stage,
    &sgm_bandpass_stage,
    &sgm_bandstop_stage,
    &sgm_notch_stage,
    &sgm_sos_stage,
    &sgm_deemphasis_stage,
    &sgm_fir_stage,
    &sgm_gaussian_stage,
    &sgm_gain_stage,
    &sgm_clip_stage,
    &sgm_abs_stage,
    &sgm_real_stage,
    &sgm_imag_stage,
    &sgm_angle_stage,
    &sgm_teager_stage,
    &sgm_mix_stage,
    &sgm_fm_stage,
    &sgm_hilbert_stage,
    &sgm_resample_stage,
    &sgm_delay_stage,
    &sgm_deskew_stage,
    &sgm_reference_stage,
    &sgm_matrix_stage,
    &sgm_bipolar_stage,
    &sgm_laplacian_stage,
    &sgm_positions_stage,
    &sgm_whiten_stage,
    &sgm_pca_stage,
    &sgm_median_stage,
    NULL,
};

const sgm_stage_option sgm_zeros_edge_option = {"edge", SGM_EDGE_NAMES, "zeros", SGM_EDGE_HELP};
const sgm_stage_option sgm_reflect_edge_option = {"edge", SGM_EDGE_NAMES, "reflect", SGM_EDGE_HELP};

const sgm_stage_info *sgm_stage_describe(int index)
{
    if (index < 0 || index >= SGM_COUNT_OF(sgm_stage_classes) - 1)
        return NULL;
    return &sgm_stage_classes[index]->info;
}

sgm_status sgm_stage_rate(const sgm_stage *stage, double *rate)
{
    *rate = stage->output->rate;
    if (*rate == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "it needs the sample rate, which is unknown; give one (--rate)");
    return SGM_OK;
}

sgm_status sgm_stage_spend_taps(const sgm_arguments *arguments, int64_t count)
{
    sgm_tap_budget *taps = arguments->taps;
    taps->spent += count;
    if (taps->limit > 0 && taps->spent > taps->limit)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "it brings the filters to %" PRId64 " taps, and the limit here is %" PRId64,
                        taps->spent, taps->limit);
    return SGM_OK;
}

sgm_array sgm_stage_array(const sgm_stage *stage, const sgm_view *view)
{
    return stage->methods->by_parts ? sgm_view_parts(view) : sgm_view_array(view);
}

sgm_status sgm_step_submit(const sgm_plan *plan, const sgm_step *step, const sgm_array *input,
                           const sgm_array *output)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = input;
    call.outputs = output;
    call.input_position = step->input_position;
    call.output_position = step->output_position;
    call.queue = step->queue;
    return sgm_submit(plan, &call);
}

sgm_status sgm_stage_run_plan(const sgm_stage *stage, const sgm_step *step)
{
    const sgm_array input = sgm_stage_array(stage, &step->input);
    const sgm_array output = sgm_stage_array(stage, &step->output);
    return sgm_step_submit(stage->plan, step, &input, &output);
}

sgm_status sgm_stage_make_plan(sgm_stage *stage, const sgm_setting *setting, sgm_problem *problem)
{
    problem->repeats = setting->repeats;
    return sgm_plan_create(setting->device, problem, NULL, SGM_TUNE_AUTO, &stage->plan);
}
