#include "plan/trial.h"

#include "base/clock.h"
#include "base/memory.h"
#include "plan/split.h"

#include <math.h>
#include <string.h>

/* An operand is cut to this size, or to what takes this long. Short filters must reach the size,
 * which is past most caches and SGM_STREAMING_BYTES, as their jobs are. */
#define CPU_TRIAL_BYTES (32 * SGM_MIB)
#define GPU_TRIAL_BYTES (256 * SGM_MIB)
#define TRIAL_SECONDS 0.012

/* Many interleaved rows are cut in time, which would leave too few samples for a transform's
 * blocks. Rows past the first figure give way, until those that are left have the second. */
#define ENOUGH_ROWS 96
#define ENOUGH_SAMPLES 16384

/* Noise repeats after this many elements, a prime so that rows differ. */
#define NOISE_PERIOD 262139

/* Elements compared at each end of an output. */
#define COMPARED 65536

#define ROUNDS 3
#define ROUND_SECONDS 0.002
#define MOST_RUNS_A_ROUND 64

/* Several times what the accuracy bounds allow between two candidates. */
#define FLOAT32_DIFFERENCE 2e-5
#define FLOAT64_DIFFERENCE 1e-11

static bool is_double(sgm_type type)
{
    return sgm_real_type(type) == SGM_F64;
}

static void make_noise(void *data, sgm_type type, int64_t bytes, uint64_t state)
{
    const int64_t step = sgm_type_is_integer(type) ? 1 : is_double(type) ? 8 : 4;
    for (int64_t i = 0; i < bytes / step; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        const double value = (double)(state >> 11) * 0x1p-52 - 1;
        if (step == 1)
            ((uint8_t *)data)[i] = (uint8_t)(state >> 56);
        else if (step == 4)
            ((float *)data)[i] = (float)value;
        else
            ((double *)data)[i] = value;
    }
}

static sgm_array flat(const sgm_trial *trial, int operand, int64_t first, int64_t count)
{
    sgm_array array = sgm_planar(NULL, trial->piece.operands[operand].type, 1, count);
    array.offset = first;
    return sgm_in_buffer(array, trial->buffers[operand]);
}

static int64_t elements_of(const sgm_trial *trial, int operand)
{
    const sgm_view *view = &trial->piece.operands[operand];
    return view->rows * view->samples * view->width;
}

static sgm_status fill_with_noise(sgm_trial *trial, int operand)
{
    sgm_device *device = trial->queue->device;
    const sgm_type type = trial->piece.operands[operand].type;
    const int64_t total = elements_of(trial, operand);
    int64_t filled = sgm_min(total, NOISE_PERIOD);
    void *noise = sgm_allocate_samples(filled, sgm_type_size(type));
    if (!noise)
        return SGM_ERROR_MEMORY;
    make_noise(noise, type, filled * (int64_t)sgm_type_size(type), (uint64_t)operand);
    sgm_array from = sgm_planar(noise, type, 1, filled);
    sgm_array to = flat(trial, operand, 0, filled);
    sgm_status status = sgm_copy(device, trial->queue, &from, &to);
    free(noise);
    for (; status == SGM_OK && filled < total; filled *= 2) {
        from = flat(trial, operand, 0, sgm_min(filled, total - filled));
        to = flat(trial, operand, filled, from.size[1]);
        status = sgm_copy(device, trial->queue, &from, &to);
    }
    return status;
}

static void lengthen(const sgm_problem *problem, sgm_split *split)
{
    const int64_t outputs = problem->shape.operands[problem->inputs].samples;
    if (problem->operation->all_rows || problem->operation->folds)
        return;
    while (split->rows > ENOUGH_ROWS && 2 * split->outputs <= outputs) {
        const sgm_range wanted = {0, split->outputs};
        if (sgm_range_size(sgm_inputs_needed(problem, &problem->shape, wanted)) >= ENOUGH_SAMPLES)
            return;
        split->rows /= 2;
        split->outputs *= 2;
    }
}

static sgm_status cut_piece(const sgm_solver *solver, sgm_piece *piece)
{
    const sgm_problem *problem = solver->problem;
    sgm_device *device = solver->device;
    const double affordable =
        problem->cost.bytes * TRIAL_SECONDS / sgm_cost_seconds(device, &problem->cost);
    const double bytes = fmin(affordable, device->info.is_gpu ? GPU_TRIAL_BYTES : CPU_TRIAL_BYTES);

    /* The splitter only asks whether operands are on the device, not where. */
    sgm_buffer somewhere = {.device = device};
    sgm_piece whole = problem->shape;
    for (int i = 0; i < sgm_operand_count(problem); i++)
        whole.operands[i].buffer = &somewhere;
    const double share =
        sgm_output_share(problem->operation, (double)sgm_view_bytes(whole.operands),
                         (double)sgm_view_bytes(&whole.operands[problem->inputs]));
    sgm_split split;
    SGM_TRY(sgm_split_choose(solver, &whole, (int64_t)(bytes * share) + 1, &split));
    lengthen(problem, &split);
    const sgm_range outputs = {0, split.outputs};
    sgm_range inputs = sgm_inputs_needed(problem, &whole, outputs);
    inputs.end = sgm_min(inputs.end, inputs.begin + split.inputs);
    *piece = sgm_piece_part(problem, &problem->shape, (sgm_range){0, split.rows}, inputs, outputs);
    return SGM_OK;
}

sgm_status sgm_trial_open(const sgm_solver *solver, sgm_trial *trial)
{
    const sgm_problem *problem = solver->problem;
    *trial = (sgm_trial){0};
    SGM_TRY(sgm_queue_take(solver->device, &trial->queue));
    trial->piece = problem->shape;
    if (!problem->operation->cut || problem->operation->whole_rows ||
        problem->operation->cuts_channels)
        SGM_TRY(cut_piece(solver, &trial->piece));
    SGM_TRY(sgm_queue_scratch(trial->queue, SGM_SLOT_TALLY, SGM_BUFFER_GRAIN, &trial->piece.tally));
    for (int i = 0; i < sgm_operand_count(problem); i++) {
        sgm_view *view = &trial->piece.operands[i];
        SGM_TRY(sgm_buffer_take(solver->device, sgm_view_bytes(view), &trial->buffers[i]));
        *view = sgm_buffer_view(trial->buffers[i], view, problem->layouts[i]);
        if (problem->broadcast[i])
            *view = sgm_view_repeated(view, view->rows);
        if (i < problem->inputs)
            SGM_TRY(fill_with_noise(trial, i));
    }
    return SGM_OK;
}

void sgm_trial_close(sgm_trial *trial)
{
    if (trial->queue)
        (void)sgm_queue_finish(trial->queue, SGM_ERROR_CANCELLED);
    sgm_queue_return(trial->queue);
    for (int i = 0; i < SGM_MAX_OPERANDS; i++) {
        sgm_buffer_return(trial->buffers[i]);
        free(trial->reference[i]);
    }
}

static bool are_close(const void *a, const void *b, sgm_type type, int64_t bytes)
{
    if (sgm_type_is_integer(type))
        return memcmp(a, b, (size_t)bytes) == 0;
    const bool wide = is_double(type);
    double difference = 0;
    double norm = 0;
    for (int64_t i = 0; i < bytes / (wide ? 8 : 4); i++) {
        const double x = wide ? ((const double *)a)[i] : ((const float *)a)[i];
        const double y = wide ? ((const double *)b)[i] : ((const float *)b)[i];
        norm += isfinite(x) ? x * x : 0;
        if (x != y && !(isnan(x) && isnan(y)))
            difference += (x - y) * (x - y);
    }
    return sqrt(difference) <= (wide ? FLOAT64_DIFFERENCE : FLOAT32_DIFFERENCE) * sqrt(norm);
}

static sgm_status compare_output(sgm_trial *trial, int operand, bool *agrees)
{
    const sgm_type type = trial->piece.operands[operand].type;
    const int64_t total = elements_of(trial, operand);
    const int64_t count = sgm_min(total, COMPARED);
    void *ends = sgm_allocate_samples(2 * count, sgm_type_size(type));
    if (!ends)
        return SGM_ERROR_MEMORY;
    sgm_array from = flat(trial, operand, 0, count);
    from.size[0] = 2;
    from.stride[0] = total - count;
    const sgm_array to = sgm_planar(ends, type, 2, count);
    const sgm_status status = sgm_copy(trial->queue->device, trial->queue, &from, &to);
    if (status == SGM_OK && !trial->reference[operand]) {
        trial->reference[operand] = ends;
        return SGM_OK;
    }
    *agrees &= status == SGM_OK && are_close(trial->reference[operand], ends, type,
                                             2 * count * (int64_t)sgm_type_size(type));
    free(ends);
    return status;
}

static sgm_status run(sgm_trial *trial, const sgm_solver *solver, int times)
{
    sgm_status status = SGM_OK;
    for (int i = 0; status == SGM_OK && i < times; i++)
        status = solver->candidate->run(solver, trial->queue, &trial->piece);
    return sgm_queue_finish(trial->queue, status);
}

sgm_status sgm_trial_check(sgm_trial *trial, const sgm_solver *solver, bool *agrees)
{
    const sgm_problem *problem = solver->problem;
    /* Otherwise a candidate that wrote nothing would pass on the last one's results. */
    for (int i = problem->inputs; i < sgm_operand_count(problem); i++)
        SGM_TRY(fill_with_noise(trial, i));
    SGM_TRY(run(trial, solver, 1));
    *agrees = true;
    for (int i = problem->inputs; i < sgm_operand_count(problem); i++)
        SGM_TRY(compare_output(trial, i, agrees));
    return SGM_OK;
}

sgm_status sgm_trial_time(sgm_trial *trial, const sgm_solver *solver, double *seconds)
{
    double least = INFINITY;
    int times = 1;
    for (int round = 0; round <= ROUNDS; round++) {
        const double start = sgm_now();
        SGM_TRY(run(trial, solver, times));
        least = fmin(least, (sgm_now() - start) / times);
        times = (int)fmin(ROUND_SECONDS / least + 1, MOST_RUNS_A_ROUND);
    }
    *seconds = fmax(least, 1e-9);
    return SGM_OK;
}
