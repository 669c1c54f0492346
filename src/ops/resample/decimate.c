/* decimate. With a FIR it is a polyphase filter. A recursive filter needs every result, so it runs
 * a span at a time into scratch, from which the wanted ones are copied. */
#include "ops/resample/resample.h"

#include "base/memory.h"
#include "base/progress.h"
#include "ops/fir/fir.h"
#include "ops/iir/iir.h"
#include "plan/driver.h"
#include "sigmill/design.h"

/* SciPy's choices. */
#define IIR_ORDER 8
#define IIR_RIPPLE 0.05
#define IIR_CUTOFF 0.8
#define FIR_ORDER_A_FACTOR 20

/* A span takes this many times the staging size, or more if that holds too few of a zero-phase
 * filter's reaches, which each span works through again. */
#define SPAN_OVER_STAGING 4
#define REACHES_A_SPAN 8

typedef struct decimation {
    int64_t factor;
    sgm_plan *filter;
} decimation;

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const decimation *own = problem->parameters;
    SGM_TRY(sgm_check_whole_input(call));
    const int64_t results = sgm_divide_up(call->input_end, own->factor);
    if (call->output_position + call->operands[1].samples > results)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " samples from position %" PRId64
                        "; they must lie within the input's %" PRId64 " results",
                        call->operands[1].samples, call->output_position, results);
    return SGM_OK;
}

/* The channels of `like`, with no gaps. */
static sgm_array packed_like(const sgm_array *like, int64_t samples, sgm_layout layout)
{
    const int time = like->axes - 1;
    sgm_array array = {.type = like->type, .axes = like->axes};
    int64_t stride = layout == SGM_PLANAR ? samples : 1;
    for (int axis = time - 1; axis >= 0; axis--) {
        array.size[axis] = like->size[axis];
        array.stride[axis] = stride;
        stride *= like->size[axis];
    }
    array.size[time] = samples;
    array.stride[time] = layout == SGM_PLANAR ? 1 : stride;
    return array;
}

/* A causal filter takes the spans in order, from the signal's start. */
static sgm_status filter_span(const sgm_plan *filter, sgm_queue *queue, const sgm_array *input,
                              sgm_range span, sgm_array *filtered)
{
    const sgm_iir *iir = filter->problem.parameters;
    const sgm_view *shape = &filter->problem.shape.operands[0];
    const int64_t samples = sgm_range_size(span);
    *filtered = packed_like(input, samples, filter->problem.layouts[1]);
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_SPECTRA,
                              shape->rows * samples * sgm_view_sample_bytes(shape),
                              &filtered->buffer));
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = input;
    call.outputs = filtered;
    call.output_position = span.begin;
    call.queue = queue;
    if (iir->zero_phase)
        return sgm_submit(filter, &call);

    const sgm_array part = sgm_slice(*input, input->axes - 1, span.begin, samples);
    call.inputs = &part;
    call.input_position = span.begin;
    sgm_buffer *state = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_MORE_SPECTRA,
                              shape->rows * sgm_iir_state_bytes(iir->count), &state));
    return sgm_iir_run(filter, &call, state, span.begin > 0);
}

/* Copies the call's outputs that lie in the span. */
static sgm_status keep(const sgm_solver *solver, const sgm_call *call, sgm_queue *queue,
                       sgm_range span, sgm_array filtered)
{
    const int64_t factor = ((const decimation *)solver->problem->parameters)->factor;
    const int64_t first = sgm_max(sgm_divide_up(span.begin, factor), call->output_position);
    const int64_t count = sgm_divide_up(span.end, factor) - first;
    if (count <= 0)
        return SGM_OK;
    const int time = filtered.axes - 1;
    filtered.offset = (first * factor - span.begin) * filtered.stride[time];
    filtered.size[time] = count;
    filtered.stride[time] *= count > 1 ? factor : 1;
    const sgm_array to = sgm_slice(call->outputs[0], call->outputs[0].axes - 1,
                                   first - call->output_position, count);
    return sgm_copy(solver->device, queue, &filtered, &to);
}

static int64_t span_samples(const sgm_solver *solver, const sgm_drive *drive)
{
    const decimation *own = solver->problem->parameters;
    const sgm_iir *iir = own->filter->problem.parameters;
    const sgm_view *shape = &solver->problem->shape.operands[0];
    const sgm_limits *limits = &solver->device->limits;
    const int64_t instant = shape->rows * sgm_view_sample_bytes(shape);
    const int64_t usual =
        sgm_min(SPAN_OVER_STAGING * limits->staging_bytes, sgm_drive_wanted_bytes(drive)) / instant;
    const int64_t least = iir->zero_phase ? REACHES_A_SPAN * sgm_iir_reach(iir) : 1;
    return sgm_max(sgm_min(sgm_max(usual, least), limits->buffer_bytes / instant), 1);
}

static sgm_status cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    const decimation *own = solver->problem->parameters;
    const sgm_iir *iir = own->filter->problem.parameters;
    sgm_blocks blocks;
    SGM_TRY(sgm_call_blocks(solver, call, &blocks));
    const sgm_view *output = &blocks.first.operands[1];
    if (blocks.count * output->rows * output->samples == 0)
        return SGM_OK;
    const sgm_range all = {iir->zero_phase ? call->output_position * own->factor : 0,
                           (call->output_position + output->samples - 1) * own->factor + 1};
    const int64_t step = span_samples(solver, drive);
    sgm_queue *queue = sgm_drive_queue(drive);
    for (int64_t begin = all.begin; begin < all.end; begin += step) {
        const sgm_range span = {begin, sgm_min(begin + step, all.end)};
        sgm_array filtered;
        SGM_TRY(filter_span(own->filter, queue, &call->inputs[0], span, &filtered));
        SGM_TRY(keep(solver, call, queue, span, filtered));
        if (!call->progress)
            continue;
        SGM_TRY(sgm_queue_wait(queue));
        const double done = (double)(span.end - all.begin) / (double)sgm_range_size(all);
        SGM_TRY(sgm_report(call->progress, call->user, done));
    }
    return SGM_OK;
}

static void release(void *parameters)
{
    sgm_plan_free(((decimation *)parameters)->filter);
}

static const sgm_candidate *const candidates[] = {&(const sgm_candidate){.name = "iir"}, NULL};

static const sgm_operation operation = {
    .name = "decimation",
    .cpu_candidates = candidates,
    .gpu_candidates = candidates,
    .kernels = (const char *const[]){NULL},
    .check = check_call,
    .cut = cut,
    .release = release,
};

static sgm_status plan_filter(sgm_device *device, const sgm_array *input,
                              const sgm_decimate_options *options, sgm_plan **filter)
{
    sgm_iirfilter_options design = SGM_IIRFILTER_DEFAULTS;
    design.family = SGM_CHEBYSHEV1;
    design.order = options->order ? (int)options->order : IIR_ORDER;
    design.cutoffs[0] = IIR_CUTOFF / (double)options->factor;
    design.ripple = IIR_RIPPLE;
    double sections[6 * SGM_MAX_SECTIONS];
    sgm_iir_options iir = SGM_IIR_DEFAULTS;
    SGM_TRY(sgm_iirfilter(&design, &iir.section_count, sections));
    iir.candidate = options->candidate;
    iir.tune = options->tune;
    iir.sections = sections;
    iir.zero_phase = options->zero_phase;
    return sgm_iir_plan(device, input, &iir, filter);
}

static sgm_status plan_with_iir(sgm_device *device, const sgm_array *input,
                                const sgm_decimate_options *options, sgm_plan **plan)
{
    sgm_plan *filter = NULL;
    SGM_TRY(plan_filter(device, input, options, &filter));
    decimation *own = sgm_allocate(1, sizeof *own);
    if (!own) {
        sgm_plan_free(filter);
        return SGM_ERROR_MEMORY;
    }
    *own = (decimation){options->factor, filter};
    sgm_problem problem = {.operation = &operation,
                           .parameters = own,
                           .cost = filter->problem.cost,
                           .delegate = filter};
    sgm_problem_add(&problem, input, false);
    sgm_problem_add_output(&problem, input->type, 1,
                           sgm_divide_up(input->size[input->axes - 1], options->factor),
                           problem.layouts[0]);
    return sgm_plan_create(sgm_plan_device(filter), &problem, NULL, SGM_TUNE_OFF, plan);
}

static sgm_status plan_with_fir(sgm_device *device, const sgm_array *input,
                                const sgm_decimate_options *options, sgm_plan **plan)
{
    const int64_t order = options->order ? options->order : FIR_ORDER_A_FACTOR * options->factor;
    if (order >= SGM_MAX_TAPS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "a factor of %" PRId64 " needs more than the %d taps that are allowed; "
                        "decimate in steps",
                        options->factor, SGM_MAX_TAPS);
    sgm_problem problem;
    SGM_TRY(sgm_fir_decimation_problem(input, options->factor, order + 1,
                                       options->zero_phase ? SGM_CENTRED : SGM_CAUSAL, &problem));
    return sgm_plan_create(device, &problem, options->candidate, options->tune, plan);
}

static sgm_status check_options(const sgm_decimate_options *options)
{
    if ((unsigned)options->filter > SGM_DECIMATE_FIR)
        return sgm_fail(SGM_ERROR_ARGUMENT, "filter is %d, which is not an sgm_decimate_filter",
                        (int)options->filter);
    /* A FIR cannot cut off at half the rate. */
    const int least = options->filter == SGM_DECIMATE_FIR ? 2 : 1;
    if (options->factor < least || options->factor > SGM_MAX_FACTOR)
        return sgm_fail(options->factor < least ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the factor is %" PRId64 "; %d to %d are allowed with this filter",
                        options->factor, least, SGM_MAX_FACTOR);
    const int most = options->filter == SGM_DECIMATE_FIR ? SGM_MAX_TAPS - 1 : SGM_MAX_ORDER;
    if (options->order < 0 || options->order > most)
        return sgm_fail(options->order < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the order is %" PRId64 "; 1 to %d are allowed with this filter, or 0",
                        options->order, most);
    return SGM_OK;
}

sgm_status sgm_decimate_plan(sgm_device *device, const sgm_array *input,
                             const sgm_decimate_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_decimate_options chosen = SGM_DECIMATE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_check_filter_input(input, "decimate"));
    SGM_TRY(check_options(&chosen));
    return (chosen.filter == SGM_DECIMATE_FIR ? plan_with_fir : plan_with_iir)(device, input,
                                                                               &chosen, plan);
}
