#include "bench/trial.h"

#include "shell/progress.h"
#include "shell/quantile.h"
#include "synth/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64,
    FEWEST_SPOTS = 2,
    FEWEST_TIMINGS = 7,
    MOST_TIMINGS = 51,
    MOST_CALLS = 1000
};

/* Shares of a row's budget. Clocks rise during the warm-up, and a timing spans enough calls to hide
 * the launch of the first. */
static const double warm_share = 0.05;
static const double gpu_warm_share = 0.5;
static const double timing_share = 0.01;
static const double timings_share = 0.3;

bool has_own_memory(const sgm_device *device)
{
    return strcmp(sgm_device_describe(device)->backend, "cpu") != 0;
}

static int64_t element_count(const sgm_array *array)
{
    int64_t count = 1;
    for (int axis = 0; axis < array->axes; axis++)
        count *= array->size[axis];
    return count;
}

int64_t array_bytes(const sgm_array *array)
{
    return element_count(array) * (int64_t)sgm_type_size(array->type);
}

/* Some of an array's real numbers, as they lie in memory. */
static sgm_array flat(const sgm_array *array, int64_t first, int64_t count)
{
    sgm_array run = sgm_planar(array->data, part_type(array), 1, count);
    run.buffer = array->buffer;
    run.offset = first;
    return run;
}

static int64_t value_count(const sgm_array *array)
{
    return element_count(array) * parts_of(array);
}

static int64_t period_of(const sgm_array *array)
{
    return value_count(array) < NOISE_PERIOD ? value_count(array) : NOISE_PERIOD;
}

/* Gives a shape one period of noise. */
static outcome make_noise(sgm_array *shape, uint64_t random)
{
    const sgm_type type = part_type(shape);
    shape->data = allocate(period_of(shape), sgm_type_size(type));
    for (int64_t i = 0; shape->data && i < period_of(shape); i++) {
        const double value = NOISE_LEVEL * random_bell(&random);
        if (type == SGM_I16)
            ((int16_t *)shape->data)[i] = (int16_t)value;
        else if (type == SGM_F32)
            ((float *)shape->data)[i] = (float)value;
        else
            ((double *)shape->data)[i] = value;
    }
    return shape->data ? DONE : FAILED;
}

/* Repeats the noise all over an array, which also touches its pages. */
static outcome fill(const trial *test, const sgm_array *noise, const sgm_array *array)
{
    const int64_t count = value_count(array);
    sgm_array from = flat(noise, 0, period_of(noise));
    for (int64_t done = 0; done < count; done += done == 0 ? period_of(noise) : done) {
        if (done > 0)
            from = flat(array, 0, done < count - done ? done : count - done);
        const sgm_array to = flat(array, done, from.size[1]);
        TRY(check(sgm_copy(test->device, test->queue, &from, &to)));
    }
    return check(sgm_queue_wait(test->queue));
}

static outcome place_array(const trial *test, bool on_host, uint64_t seed, sgm_array *shape,
                           sgm_array *used)
{
    const size_t bytes = (size_t)array_bytes(shape);
    *used = *shape;
    /* A CPU's buffer has large pages, as NumPy's arrays and so the peers' have. */
    if (!on_host)
        TRY(check(sgm_buffer_create(test->device, bytes, &used->buffer)));
    else if (posix_memalign(&used->data, ALIGNMENT, bytes) != 0)
        return fail("out of memory for an array of %zu bytes; give fewer --samples", bytes);
    TRY(make_noise(shape, seed));
    return fill(test, shape, used);
}

outcome open_trial(sgm_device *device, const row *entry, const workload *load, trial *test)
{
    *test = (trial){.entry = entry, .device = device, .task = {.size = entry->size}};
    problem *task = &test->task;
    entry->kind->shape(load, task);
    TRY(check(sgm_queue_create(device, &test->queue)));
    TRY(place_array(test, entry->flags & HOST_INPUT, 1, &task->input, &test->inputs[0]));
    if (task->other.axes > 0)
        TRY(place_array(test, entry->flags & HOST_INPUT, 2, &task->other, &test->inputs[1]));
    if (task->stages)
        TRY(open_streaming(device, task, &test->stages));
    return place_array(test, entry->flags & HOST_OUTPUT, 3, &task->output, &test->output);
}

static void free_array(const sgm_array *noise, const sgm_array *array)
{
    free(noise->data);
    free(array->data);
    sgm_buffer_free(array->buffer);
}

void close_trial(trial *test)
{
    sgm_queue_free(test->queue);
    close_streaming(&test->stages);
    free_array(&test->task.input, &test->inputs[0]);
    free_array(&test->task.other, &test->inputs[1]);
    free_array(&test->task.output, &test->output);
}

outcome plan_trial(trial *test, const char *candidate, sgm_plan **plan)
{
    if (!test->entry->kind->plan)
        return DONE;
    test->task.candidate = candidate;
    const double start = clock_seconds();
    TRY(test->entry->kind->plan(test->device, &test->task, plan));
    test->plan_seconds = clock_seconds() - start;
    return DONE;
}

outcome time_calls(const trial *test, const sgm_plan *plan, int calls, double *seconds)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = test->task.stages ? &test->stages.result : test->inputs;
    call.input_count = test->task.other.axes > 0 ? 2 : 1;
    call.outputs = &test->output;
    call.queue = test->queue;
    const double start = clock_seconds();
    sgm_status status = SGM_OK;
    for (int i = 0; status == SGM_OK && i < calls; i++) {
        if (test->task.stages)
            status = run_streaming(&test->stages, test->queue, test->inputs);
        if (status == SGM_OK)
            status = plan ? sgm_submit(plan, &call)
                          : sgm_copy(test->device, test->queue, test->inputs, &test->output);
    }
    TRY(check(status));
    TRY(check(sgm_queue_wait(test->queue)));
    *seconds = (clock_seconds() - start) / calls;
    return DONE;
}

/* The first and the last value, and others at random. */
static int64_t spot_at(int spot, int64_t count, uint64_t *random)
{
    return spot < 2 ? spot * (count - 1) : (int64_t)(random_bits(random) % (uint64_t)count);
}

static double tolerance_of(const trial *test)
{
    if (test->entry->kind->is_exact)
        return 0;
    /* Several times the promised accuracy, which is a mean where this bounds each value. */
    const problem *task = &test->task;
    const double terms = task->other.axes > 0 ? (double)task->other.size[task->other.axes - 2] : 1;
    const double size = NOISE_LEVEL * (task->other.axes > 0 ? NOISE_LEVEL * sqrt(terms) : 1);
    return size * (task->gain > 0 ? task->gain : 1) *
           (part_type(&task->output) == SGM_F64 ? 1e-12 : 2e-5);
}

static outcome fetch_output(const trial *test, int64_t channel, int64_t index, double *value)
{
    union {
        int16_t count;
        float narrow;
        double wide;
    } room = {0};
    const sgm_array from = flat(&test->output, place_of(&test->output, channel, index), 1);
    const sgm_array to = sgm_planar(&room, from.type, 1, 1);
    TRY(check(sgm_copy(test->device, test->queue, &from, &to)));
    *value = element(&to, 0, 0);
    return DONE;
}

outcome check_result(trial *test, const sgm_plan *plan, double budget)
{
    const sgm_array *output = &test->task.output;
    double seconds = 0;
    /* Keeps one candidate's result from passing for the next one's. */
    TRY(fill(test, output, &test->output));
    TRY(time_calls(test, plan, 1, &seconds));

    uint64_t random = 2;
    const double end = clock_seconds() + budget;
    for (int spot = 0; spot < SPOTS && spot < value_count(output); spot++) {
        if (spot >= FEWEST_SPOTS && spot >= test->wanted_count && clock_seconds() > end)
            break;
        const int64_t channel = spot_at(spot, output->size[0], &random);
        const int64_t index = spot_at(spot, value_count(output) / output->size[0], &random);
        if (spot == test->wanted_count)
            test->wanted[test->wanted_count++] =
                test->entry->kind->expected(&test->task, channel, index);
        const double wanted = test->wanted[spot];
        double got = 0;
        TRY(fetch_output(test, channel, index, &got));
        if (!(fabs(got - wanted) <= tolerance_of(test)) && !(isnan(got) && isnan(wanted)))
            return fail("%s (%s) gave %.9g for %.9g, at value %" PRId64 " of channel %" PRId64
                        "; this is a fault in Sigmill or in the device's driver",
                        row_name(test->entry).text, plan ? sgm_plan_choice(plan) : "copy", got,
                        wanted, index, channel);
    }
    return DONE;
}

outcome median_time(const trial *test, const sgm_plan *plan, double budget, double *seconds)
{
    const bool is_gpu = sgm_device_describe(test->device)->is_gpu;
    const double warm = clock_seconds() + budget * (is_gpu ? gpu_warm_share : warm_share);
    int calls = 1;
    do {
        TRY(time_calls(test, plan, calls, seconds));
        calls = (int)fmin(MOST_CALLS, 1 + floor(budget * timing_share / *seconds));
    } while (clock_seconds() < warm);

    const double end = clock_seconds() + budget * timings_share;
    double timings[MOST_TIMINGS];
    int count = 0;
    while (count < FEWEST_TIMINGS || (count < MOST_TIMINGS && clock_seconds() < end))
        TRY(time_calls(test, plan, calls, &timings[count++]));
    *seconds = quantile(timings, count, 0.5);
    return DONE;
}
