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
    NOISE_PERIOD = 4194301, /* a prime, so that no two channels are alike */
    SPOTS = 128,
    FEWEST_TIMINGS = 7,
    MOST_TIMINGS = 51,
    MOST_CALLS = 1000
};

/* Enough to fill int16's middle range, and to survive a gain of 2. */
static const double noise_level = 1000;

/* Clocks rise during the warm-up. A timing spans enough calls to hide the launch of the first. */
static const double warm_seconds = 0.05;
static const double timing_seconds = 0.01;
static const double row_seconds = 0.3;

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

static void fill_with_noise(const sgm_array *array)
{
    const int64_t count = element_count(array) < NOISE_PERIOD ? element_count(array) : NOISE_PERIOD;
    uint64_t random = 1;
    for (int64_t i = 0; i < count; i++) {
        const double value = noise_level * random_bell(&random);
        if (array->type == SGM_I16)
            ((int16_t *)array->data)[i] = (int16_t)value;
        else if (array->type == SGM_F32)
            ((float *)array->data)[i] = (float)value;
        else
            ((double *)array->data)[i] = value;
    }
    const size_t all = (size_t)array_bytes(array);
    for (size_t done = (size_t)count * sgm_type_size(array->type); done < all; done *= 2)
        memcpy((char *)array->data + done, array->data, done < all - done ? done : all - done);
}

/* Gives `host` ordinary memory, and makes `used` that array or one like it on the device. */
static outcome place_array(sgm_device *device, bool on_host, sgm_array *host, sgm_array *used)
{
    const size_t bytes = (size_t)array_bytes(host);
    if (posix_memalign(&host->data, ALIGNMENT, bytes) != 0)
        return fail("out of memory for an array of %zu bytes; give fewer --samples", bytes);
    *used = *host;
    if (on_host || !has_own_memory(device))
        return DONE;
    sgm_buffer *buffer = NULL;
    TRY(check(sgm_buffer_create(device, bytes, &buffer)));
    *used = sgm_in_buffer(*host, buffer);
    return DONE;
}

/* Copies between a host array and its twin on the device, if it has one. */
static outcome transfer(const trial *test, const sgm_array *from, const sgm_array *to)
{
    return from->data == to->data ? DONE : check(sgm_copy(test->device, test->queue, from, to));
}

/* This touches every page too, and keeps one candidate's result from passing for the next one's. */
static outcome spoil_output(const trial *test)
{
    memset(test->task.output.data, 0x7f, (size_t)array_bytes(&test->task.output));
    return transfer(test, &test->task.output, &test->output);
}

outcome open_trial(sgm_device *device, const row *entry, const workload *load, trial *test)
{
    *test = (trial){.entry = entry, .device = device, .task = {.size = entry->size}};
    entry->kind->shape(load, &test->task);
    TRY(check(sgm_queue_create(device, &test->queue)));
    TRY(place_array(device, entry->on_host & HOST_INPUT, &test->task.input, &test->input));
    TRY(place_array(device, entry->on_host & HOST_OUTPUT, &test->task.output, &test->output));
    fill_with_noise(&test->task.input);
    return transfer(test, &test->task.input, &test->input);
}

void close_trial(trial *test)
{
    sgm_queue_free(test->queue);
    sgm_buffer_free(test->input.buffer);
    sgm_buffer_free(test->output.buffer);
    free(test->task.input.data);
    free(test->task.output.data);
}

outcome time_calls(const trial *test, const sgm_plan *plan, int calls, double *seconds)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &test->input;
    call.outputs = &test->output;
    call.queue = test->queue;
    const double start = clock_seconds();
    sgm_status status = SGM_OK;
    for (int i = 0; status == SGM_OK && i < calls; i++)
        status = plan ? sgm_submit(plan, &call)
                      : sgm_copy(test->device, test->queue, &test->input, &test->output);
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
    return noise_level * (test->task.output.type == SGM_F64 ? 1e-12 : 2e-5);
}

outcome check_result(const trial *test, const sgm_plan *plan)
{
    const sgm_array *output = &test->task.output;
    double seconds = 0;
    TRY(spoil_output(test));
    TRY(time_calls(test, plan, 1, &seconds));
    TRY(transfer(test, &test->output, output));
    uint64_t random = 2;
    for (int spot = 0; spot < SPOTS; spot++) {
        const int64_t channel = spot_at(spot, output->size[0], &random);
        const int64_t index = spot_at(spot, element_count(output) / output->size[0], &random);
        const double wanted = test->entry->kind->expected(&test->task, channel, index);
        const double got = element(output, channel, index);
        if (!(fabs(got - wanted) <= tolerance_of(test)) && !(isnan(got) && isnan(wanted)))
            return fail("%s (%s) gave %.9g for %.9g, at value %" PRId64 " of channel %" PRId64
                        "; this is a fault in Sigmill or in the device's driver",
                        row_name(test->entry).text, plan ? sgm_plan_choice(plan) : "copy", got,
                        wanted, index, channel);
    }
    return DONE;
}

outcome median_time(const trial *test, const sgm_plan *plan, double *seconds)
{
    const double warm = clock_seconds() + warm_seconds;
    do
        TRY(time_calls(test, plan, 1, seconds));
    while (clock_seconds() < warm);

    const int calls = (int)fmin(MOST_CALLS, ceil(timing_seconds / *seconds));
    const double end = clock_seconds() + row_seconds;
    double timings[MOST_TIMINGS];
    int count = 0;
    while (count < FEWEST_TIMINGS || (count < MOST_TIMINGS && clock_seconds() < end))
        TRY(time_calls(test, plan, calls, &timings[count++]));
    *seconds = quantile(timings, count, 0.5);
    return DONE;
}
