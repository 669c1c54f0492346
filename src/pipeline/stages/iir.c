/* The stages that are a recursive filter. A causal one carries its state from step to step. One
 * with zero phase is local, and reaches as far as its poles require. */
#include "ops/iir/iir.h"
#include "base/memory.h"
#include "design/sos.h"
#include "pipeline/parts.h"
#include "pipeline/stages/filters.h"

#include <math.h>

/* In the order of sgm_iir_start. */
const sgm_stage_option sgm_start_option = {
    "start", "zeros|steady", "zeros",
    "for phase=causal; steady is as if the first sample had always been there"};
const sgm_stage_option sgm_padding_option = {
    "padding", "N", NULL,
    "for phase=zero, the samples that extend each end; by default SciPy's padlen"};
static const sgm_stage_option edge_option = {"edge", SGM_EDGE_NAMES, "odd", SGM_EDGE_HELP};
static const sgm_stage_option quality_option = {"q", "Q", "30",
                                                "the frequency over the notch's width"};
static const sgm_stage_option harmonics_option = {"harmonics", "N", "1",
                                                  "notches, at F, 2F and so on"};

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    sgm_problem problem;
    SGM_TRY(sgm_iir_problem(&setting->chunk, stage->parameters, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

static sgm_status run_causal(const sgm_stage *stage, const sgm_step *step)
{
    const sgm_array input = sgm_view_parts(&step->input);
    const sgm_array output = sgm_view_parts(&step->output);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.queue = step->queue;
    return sgm_iir_run(stage->plan, &call, step->state, !step->fresh);
}

static sgm_status read_zero_phase(const sgm_arguments *arguments, const sgm_stage_option *edge,
                                  sgm_iir_options *options)
{
    SGM_TRY(sgm_option_forbid(arguments, &sgm_start_option, "phase=causal"));
    int index = SGM_EDGE_ODD;
    if (sgm_option_is_given(arguments, edge))
        SGM_TRY(sgm_option_choice(arguments, edge, &index));
    options->zero_phase = true;
    options->edge = index;
    if (!sgm_option_is_given(arguments, &sgm_padding_option))
        return SGM_OK;
    return sgm_option_whole(arguments, &sgm_padding_option, 0, SGM_MAX_TAPS, &options->padding);
}

static sgm_status read_causal(const sgm_arguments *arguments, const sgm_stage_option *edge,
                              sgm_iir_options *options)
{
    SGM_TRY(sgm_option_forbid(arguments, edge, "phase=zero"));
    SGM_TRY(sgm_option_forbid(arguments, &sgm_padding_option, "phase=zero"));
    int index = 0;
    SGM_TRY(sgm_option_choice(arguments, &sgm_start_option, &index));
    options->start = index;
    return SGM_OK;
}

sgm_status sgm_stage_become_iir(sgm_stage *stage, const sgm_arguments *arguments,
                                const sgm_stage_option *phase, const sgm_stage_option *edge,
                                const double *sections, int section_count)
{
    static const sgm_stage_methods methods[] = {
        [SGM_CAUSAL] = {.prepare = prepare,
                        .run = run_causal,
                        .by_parts = true,
                        .by_channel = true},
        [SGM_CENTRED] = {.prepare = prepare,
                         .run = sgm_stage_run_plan,
                         .by_parts = true,
                         .by_channel = true,
                         .repeats_reach = true},
    };
    int index = SGM_CAUSAL;
    if (phase)
        SGM_TRY(sgm_option_choice(arguments, phase, &index));
    sgm_iir_options options = SGM_IIR_DEFAULTS;
    options.sections = sections;
    options.section_count = section_count;
    SGM_TRY((index == SGM_CAUSAL ? read_causal : read_zero_phase)(arguments, edge, &options));
    sgm_iir *iir = stage->parameters = sgm_allocate(1, sizeof *iir);
    if (!iir)
        return SGM_ERROR_MEMORY;
    const sgm_signal *signal = stage->output;
    SGM_TRY(sgm_iir_describe(&options, sgm_real_type(signal->type), iir));

    stage->methods = &methods[index];
    stage->operations = sgm_iir_operations(iir);
    stage->wants_float64 = sgm_iir_wants_float64(iir);
    if (iir->zero_phase) {
        stage->reach.before = stage->reach.after = sgm_iir_reach(iir);
    } else {
        stage->warm_up = iir->margin;
        stage->state_bytes =
            signal->channel_count * sgm_part_count(signal->type) * sgm_iir_state_bytes(iir->count);
    }
    return SGM_OK;
}

static sgm_status configure_given(sgm_stage *stage, const sgm_arguments *arguments)
{
    if (arguments->count % SGM_SECTION_SIZE != 0)
        return sgm_fail(SGM_ERROR_SYNTAX,
                        "it has %" PRId64 " numbers; give b0,b1,b2,a0,a1,a2 for each section",
                        arguments->count);
    return sgm_stage_become_iir(stage, arguments, &sgm_causal_phase_option, &edge_option,
                                arguments->numbers, (int)(arguments->count / SGM_SECTION_SIZE));
}

static sgm_status configure_notch(sgm_stage *stage, const sgm_arguments *arguments)
{
    double rate = 0;
    double quality = 0;
    int64_t count = 0;
    SGM_TRY(sgm_option_number(arguments, &quality_option, &quality));
    SGM_TRY(sgm_option_count(arguments, &harmonics_option, SGM_MAX_SECTIONS, &count));
    SGM_TRY(sgm_stage_rate(stage, &rate));
    double sections[SGM_SECTION_SIZE * SGM_MAX_SECTIONS];
    for (int64_t i = 0; i < count; i++) {
        const sgm_status status = sgm_iirnotch(arguments->numbers[0] * (double)(i + 1), quality,
                                               rate, sections + SGM_SECTION_SIZE * i);
        if (status != SGM_OK && i > 0)
            return sgm_fail(status, "harmonic %" PRId64 ": %s", i + 1, sgm_last_error());
        SGM_TRY(status);
    }
    return sgm_stage_become_iir(stage, arguments, &sgm_zero_phase_option, &edge_option, sections,
                                (int)count);
}

static sgm_status configure_deemphasis(sgm_stage *stage, const sgm_arguments *arguments)
{
    const double seconds = arguments->numbers[0];
    double rate = 0;
    SGM_TRY(sgm_stage_rate(stage, &rate));
    if (!(seconds > 0))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the time constant is %g s; it must be positive, as in 75e-6", seconds);
    const double pole = exp(-1 / (seconds * rate));
    return sgm_stage_become_iir(stage, arguments, NULL, &edge_option,
                                (const double[]){1 - pole, 0, 0, 1, -pole, 0}, 1);
}

static const sgm_stage_option *const given_options[] = {&sgm_causal_phase_option, &sgm_start_option,
                                                        &edge_option, &sgm_padding_option, NULL};
static const sgm_stage_option *const notch_options[] = {&quality_option,
                                                        &harmonics_option,
                                                        &sgm_zero_phase_option,
                                                        &sgm_start_option,
                                                        &edge_option,
                                                        &sgm_padding_option,
                                                        NULL};
static const sgm_stage_option *const deemphasis_options[] = {&sgm_start_option, NULL};

const sgm_stage_class sgm_sos_stage = {
    {"sos", "B0,B1,B2,A0,A1,A2,...", "filter with these second-order sections", given_options},
    SGM_SECTION_SIZE,
    (int64_t)SGM_SECTION_SIZE *SGM_MAX_SECTIONS,
    0,
    configure_given};
const sgm_stage_class sgm_notch_stage = {
    {"notch", "F", "remove a narrow band around F Hz, such as mains hum", notch_options},
    1,
    1,
    0,
    configure_notch};
const sgm_stage_class sgm_deemphasis_stage = {
    {"deemphasis", "SECONDS", "a low-pass of one pole with this time constant, as FM radio needs",
     deemphasis_options},
    1,
    1,
    0,
    configure_deemphasis};
