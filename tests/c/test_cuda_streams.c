/* A caller's own CUDA memory and streams. */
#include "backends/cuda/maker.h"
#include "support/harness.h"

#include <stdlib.h>

#define LENGTH (1 << 22)
#define SLOW_TAPS 20001

static sgm_cuda_driver cuda;

typedef struct user {
    void *stream, *memory;
    sgm_queue *queue;
    sgm_buffer *buffer;
    sgm_array arrays[3];
} user;

static sgm_plan *plan_slow_copy(sgm_device *device, int64_t count)
{
    static double taps[SLOW_TAPS];
    for (int k = 0; k < count; k++)
        taps[k] = k == 0;
    const sgm_array shape = sgm_planar(NULL, SGM_F32, 1, LENGTH);
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = taps;
    options.tap_count = count;
    options.candidate = "direct";
    sgm_plan *plan = NULL;
    assert_ok(sgm_fir_plan(device, &shape, &options, &plan));
    return plan;
}

/* The pointer is not aligned, as that of a slice of a CuPy array need not be. */
static user make_user(sgm_device *device, float value)
{
    const size_t bytes = 3 * sizeof(float) * LENGTH;
    user own = {0};
    const unsigned flags = (unsigned)sgm_nvidia.constants[SGM_CUDA_STREAM_NON_BLOCKING];
    assert_int_equal(cuda.stream_create(&own.stream, flags), 0);
    assert_int_equal(cuda.allocate(&own.memory, bytes + 4), 0);
    assert_ok(sgm_queue_adopt(device, own.stream, &own.queue));
    assert_ok(sgm_buffer_adopt(device, (char *)own.memory + 4, bytes, &own.buffer));
    const sgm_array all = sgm_in_buffer(sgm_planar(NULL, SGM_F32, 3, LENGTH), own.buffer);
    for (int i = 0; i < 3; i++)
        own.arrays[i] = sgm_slice(all, 0, i, 1);
    const sgm_array constant = {SGM_F32, 2, {1, LENGTH}, {0, 0}, .data = &value};
    assert_ok(sgm_copy(device, own.queue, &constant, &own.arrays[0]));
    own.arrays[2] = sgm_in_buffer(sgm_planar(NULL, SGM_F32, 1, 2), own.buffer);
    own.arrays[2].offset = 2 * (int64_t)LENGTH;
    return own;
}

static void submit(const sgm_plan *plan, const user *own, int step)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &own->arrays[step];
    call.outputs = &own->arrays[step + 1];
    call.queue = own->queue;
    assert_ok(sgm_submit(plan, &call));
}

/* One long column takes two passes, so the second plan needs scratch of each stream's own. */
static void two_streams_share_a_plan_behind_a_slow_producer(void **state)
{
    (void)state;
    sgm_device *device = NULL;
    if (sgm_device_open("cuda:0", &device) != SGM_OK)
        absent("cuda", sgm_last_error());
    cuda = *sgm_nvidia.driver;
    sgm_cuda_device callers = {0};
    assert_int_equal(sgm_nvidia.retain(&callers), 0);
    assert_int_equal(sgm_nvidia.enter(&callers), 0);

    const user users[2] = {make_user(device, 3), make_user(device, 5)};
    sgm_plan *producer = plan_slow_copy(device, SLOW_TAPS);
    sgm_plan *consumer = NULL;
    sgm_envelope_options options = SGM_ENVELOPE_DEFAULTS;
    options.columns = 1;
    assert_ok(sgm_envelope_plan(device, &users[0].arrays[1], &options, &consumer));
    for (int i = 0; i < 8; i++)
        submit(i % 4 < 2 ? producer : consumer, &users[i % 2], i % 4 / 2);

    for (int i = 0; i < 2; i++) {
        float range[2] = {0};
        void *result = (float *)users[i].memory + 1 + users[i].arrays[2].offset;
        assert_int_equal(cuda.download(range, result, sizeof range, users[i].stream), 0);
        assert_int_equal(cuda.stream_wait(users[i].stream), 0);
        assert_true(range[0] == (i ? 5 : 3) && range[1] == range[0]);
        sgm_queue_free(users[i].queue);
        sgm_buffer_free(users[i].buffer);
        assert_int_equal(cuda.stream_destroy(users[i].stream), 0);
        assert_int_equal(cuda.release(users[i].memory), 0);
    }
    sgm_buffer *buffer = NULL;
    assert_refused(sgm_buffer_adopt(device, &callers, 8, &buffer), SGM_ERROR_ARGUMENT,
                   "not memory of");
    sgm_plan_free(producer);
    sgm_plan_free(consumer);
    sgm_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_streams_share_a_plan_behind_a_slow_producer)};
    return exit_status(cmocka_run_group_tests(tests, NULL, NULL), SGM_COUNT_OF(tests));
}
