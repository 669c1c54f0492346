/* The recursive filter's checks, and how its calls are cut. */
#include "ops/iir/iir.h"

#include "base/memory.h"
#include "design/sos.h"
#include "ops/iir/gains.h"
#include "plan/driver.h"
#include "plan/split.h"

#include <stdio.h>
#include <string.h>

static sgm_range needs_margins(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    const int64_t reach = sgm_iir_reach(problem->parameters);
    const int64_t shift = call->output_position - call->input_position;
    return (sgm_range){sgm_max(outputs.begin + shift - reach, 0),
                       sgm_min(outputs.end + shift + reach, call->operands[0].samples)};
}

/* An end that is a whole reach away may not be the signal's, but then it is forgotten anyway. */
sgm_iir_span sgm_iir_span_of(const sgm_iir *iir, const sgm_piece *piece)
{
    const int64_t samples = piece->operands[0].samples;
    const int64_t first = piece->output_position - piece->input_position;
    const sgm_range outputs = {first, first + piece->operands[1].samples};
    const int64_t padding = sgm_min(iir->padding, samples - 1);
    return (sgm_iir_span){
        .lead = outputs.begin < sgm_iir_reach(iir) ? padding : 0,
        .trail = samples - outputs.end < sgm_iir_reach(iir) ? padding : 0,
        .outputs = outputs,
    };
}

typedef struct causal_call {
    sgm_call call;
    sgm_buffer *state; /* may be NULL */
    bool continues;
} causal_call;

/* Pieces that hand on a state take one queue, on which they run in order. */
static sgm_status cut_in_order(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    const causal_call *own = (const causal_call *)call;
    const sgm_iir *iir = solver->problem->parameters;
    sgm_blocks blocks;
    SGM_TRY(sgm_call_blocks(solver, call, &blocks));
    sgm_piece *first = &blocks.first;
    const sgm_view *input = &first->operands[0];
    if (blocks.count * input->rows * input->samples == 0)
        return SGM_OK;
    sgm_split split;
    SGM_TRY(sgm_split_choose(solver, first, sgm_drive_wanted_bytes(drive), &split));
    first->sizes[0] = own->continues ? SGM_STATE_IS_GIVEN : first->input_position;
    first->state = own->state;
    if (!first->state && split.outputs < input->samples)
        SGM_TRY(sgm_queue_scratch(sgm_drive_queue(drive), SGM_SLOT_STATE,
                                  blocks.count * input->rows * sgm_iir_state_bytes(iir->count),
                                  &first->state));
    return sgm_drive_blocks(drive, &blocks, split, !first->state);
}

static sgm_status cut_causal(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    return cut_in_order(solver, &(causal_call){.call = *call}.call, drive);
}

sgm_status sgm_iir_run(const sgm_plan *plan, const sgm_call *call, sgm_buffer *state,
                       bool continues)
{
    const causal_call own = {*call, state, continues};
    return sgm_drive_call_with(&plan->solver, &own.call, cut_in_order);
}

static const char *const kernels[] = {sgm_iir_kernel, sgm_iir_scan_kernel, sgm_iir_finish_kernel,
                                      NULL};

static const sgm_operation causal = {
    .name = "recursive filter",
    .cpu_candidates = sgm_iir_cpu_candidates,
    .gpu_candidates = sgm_iir_gpu_candidates,
    .kernels = kernels,
    .in_place = true,
    .cut = cut_causal,
    .cuts_channels = true,
};

static const sgm_operation zero_phase = {
    .name = "zero-phase filter",
    .cpu_candidates = sgm_iir_cpu_candidates,
    .gpu_candidates = sgm_iir_gpu_candidates,
    .kernels = kernels,
    .check = sgm_check_outputs_within,
    .needs = needs_margins,
};

static sgm_status check_options(const sgm_iir_options *options)
{
    SGM_TRY((options->allows_unstable ? sgm_sos_check_numbers
                                      : sgm_sos_check)(options->sections, options->section_count));
    if ((unsigned)options->start > SGM_START_GIVEN)
        return sgm_fail(SGM_ERROR_ARGUMENT, "start is %d, which is not an sgm_iir_start",
                        (int)options->start);
    if ((unsigned)options->edge > SGM_EDGE_ODD)
        return sgm_fail(SGM_ERROR_ARGUMENT, "edge is %d, which is not an sgm_edge",
                        (int)options->edge);
    if (options->padding < -1 || options->padding >= SGM_MAX_POSITION)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "padding is %" PRId64 "; it must be 0 to 2^60 - 1, or -1 for SciPy's",
                        options->padding);
    if (options->zero_phase && (options->gives_state || options->start != SGM_START_ZEROS))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "a zero-phase filter has no state to take or give; leave `start` and "
                        "`gives_state` as they were");
    return SGM_OK;
}

/* Three times the taps of the (b, a) form. */
static int64_t usual_padding(const sgm_iir *iir)
{
    int short_numerators = 0;
    int short_denominators = 0;
    for (int i = 0; i < iir->count; i++) {
        short_numerators += iir->sections[i].b2 == 0;
        short_denominators += iir->sections[i].a2 == 0;
    }
    return 3 * (2 * iir->count + 1 - sgm_min(short_numerators, short_denominators));
}

static sgm_status find_steady_state(sgm_iir *iir)
{
    double rows[SGM_MAX_SECTIONS * SGM_SECTION_SIZE];
    for (int64_t i = 0; i < iir->count; i++) {
        const sgm_biquad *s = &iir->sections[i];
        const double row[SGM_SECTION_SIZE] = {s->b0, s->b1, s->b2, 1, s->a1, s->a2};
        memcpy(rows + SGM_SECTION_SIZE * i, row, sizeof row);
    }
    return sgm_sosfilt_zi(rows, iir->count, iir->steady);
}

sgm_status sgm_iir_describe(const sgm_iir_options *options, sgm_type precision, sgm_iir *iir)
{
    SGM_TRY(check_options(options));
    *iir = (sgm_iir){
        .count = options->section_count,
        .zero_phase = options->zero_phase,
        .starts_steady = options->zero_phase || options->start == SGM_START_STEADY,
        .edge = options->edge,
    };
    for (int64_t i = 0; i < iir->count; i++) {
        const double *given = options->sections + SGM_SECTION_SIZE * i;
        const double a0 = given[3];
        iir->sections[i] =
            (sgm_biquad){given[0] / a0, given[1] / a0, given[2] / a0, given[4] / a0, given[5] / a0};
        iir->is_unstable |= !sgm_section_is_stable(given);
    }
    /* A state in SciPy's form belongs to one order. */
    if (options->start != SGM_START_GIVEN && !options->gives_state && !iir->is_unstable)
        sgm_iir_order_sections(iir);
    if (iir->starts_steady || !iir->is_unstable)
        SGM_TRY(find_steady_state(iir));
    iir->padding = options->padding < 0 ? usual_padding(iir) : options->padding;
    return sgm_iir_find_margin(iir, precision);
}

double sgm_iir_operations(const sgm_iir *iir)
{
    /* They are in float64 or compensated, so each counts twice. */
    return 20.0 * iir->count * (iir->zero_phase ? 2 : 1);
}

static sgm_status check_type(sgm_type type, const char *name)
{
    if (type != SGM_F32 && type != SGM_F64)
        return sgm_fail(
            SGM_ERROR_ARGUMENT,
            "%s is %s; a recursive filter takes float32 or float64, so convert it first", name,
            sgm_type_name(type));
    return SGM_OK;
}

sgm_status sgm_iir_problem(const sgm_array *input, const sgm_iir *iir, sgm_problem *problem)
{
    sgm_iir *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    *own = *iir;
    *problem =
        (sgm_problem){.operation = iir->zero_phase ? &zero_phase : &causal, .parameters = own};
    sgm_problem_add(problem, input, false);
    sgm_problem_add(problem, input, true);
    sgm_problem_set_cost(problem, sgm_iir_operations(iir), input->type);
    problem->cost.wants_float64 = sgm_iir_wants_float64(iir);
    snprintf(problem->key, sizeof problem->key, "%d sections, margin 2^%d", iir->count,
             sgm_log2_up(iir->margin));
    return SGM_OK;
}

sgm_status sgm_iir_plan(sgm_device *device, const sgm_array *input, const sgm_iir_options *options,
                        sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_iir_options chosen = SGM_IIR_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_check_shape(input, "the input"));
    SGM_TRY(check_type(input->type, "the input"));
    sgm_iir iir;
    SGM_TRY(sgm_iir_describe(&chosen, input->type, &iir));
    sgm_problem problem;
    SGM_TRY(sgm_iir_problem(input, &iir, &problem));
    const bool takes_state = chosen.start == SGM_START_GIVEN;
    if (!takes_state && !chosen.gives_state)
        return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
    sgm_plan *filter = NULL;
    SGM_TRY(sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, &filter));
    return sgm_iir_plan_with_states(filter, takes_state, chosen.gives_state, plan);
}

sgm_status sgm_iir_margin(const double *sections, int section_count, sgm_type precision,
                          int64_t *samples)
{
    SGM_REQUIRE(samples);
    SGM_TRY(check_type(precision, "the precision"));
    sgm_iir_options options = SGM_IIR_DEFAULTS;
    options.sections = sections;
    options.section_count = section_count;
    sgm_iir iir;
    SGM_TRY(sgm_iir_describe(&options, precision, &iir));
    *samples = sgm_iir_reach(&iir);
    return SGM_OK;
}
