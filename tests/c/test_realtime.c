/* A warm stream on one CPU thread neither allocates nor locks. The linker sends the library's calls
 * of these functions through the counting ones here. */
#include "support/unit.h"

#include <pthread.h>

static int calls;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*,bugprone-macro-parentheses) */
#define COUNT(result, name, parameters, arguments) \
    result __real_##name parameters;               \
    result __wrap_##name parameters;               \
    result __wrap_##name parameters                \
    {                                              \
        calls++;                                   \
        return __real_##name arguments;            \
    }

COUNT(void *, malloc, (size_t size), (size))
COUNT(void *, calloc, (size_t count, size_t size), (count, size))
COUNT(int, posix_memalign, (void **memory, size_t step, size_t size), (memory, step, size))
COUNT(int, pthread_mutex_lock, (pthread_mutex_t * lock), (lock))
/* NOLINTEND(bugprone-reserved-identifier,cert-*,bugprone-macro-parentheses) */

#define LONGEST_BLOCK 16384

static void push_blocks(const char *stages, int64_t first_block, int64_t longest, int blocks)
{
    static int16_t x[LONGEST_BLOCK][2];
    static int16_t y[2 * LONGEST_BLOCK][2];
    sgm_device *device = NULL;
    sgm_signal *signal = NULL;
    sgm_pipeline *pipeline = NULL;
    sgm_stream *stream = NULL;
    assert_ok(
        sgm_device_open_with("cpu", &(sgm_device_options){sizeof(sgm_device_options), 1}, &device));
    assert_ok(sgm_signal_create(SGM_I16, 2, SGM_UNKNOWN_LENGTH, 48000, &signal));
    assert_ok(sgm_pipeline_create(device, signal, stages, NULL, &pipeline));
    assert_ok(sgm_stream_create(pipeline, NULL, &stream));

    const sgm_array output = sgm_interleaved(y, SGM_I16, 2, 2 * (int64_t)LONGEST_BLOCK);
    int64_t count = 0;
    for (int i = 0; i < blocks; i++) {
        const sgm_array block =
            sgm_interleaved(x, SGM_I16, 2, i == 0 ? first_block : i * i * 37 % (longest + 1));
        assert_ok(sgm_stream_push(stream, &block, &output, &count));
        assert_true(i == 0 ? calls > 0 : calls == 0);
        calls = 0;
    }
    assert_ok(sgm_stream_flush(stream, &output, &count));
    assert_int_equal(calls, 0);
    sgm_stream_free(stream);
    sgm_pipeline_free(pipeline);
    sgm_signal_free(signal);
    sgm_device_close(device);
}

static void a_warm_stream_neither_allocates_nor_locks(void **state)
{
    (void)state;
    push_blocks("lowpass:4k,taps=129 gaussian:3 gain:2", 256, 512, 2000);
    /* A long filter takes a short block directly, and a long one by FFT. Either may come first. */
    push_blocks("lowpass:4k,taps=513,phase=causal", LONGEST_BLOCK, LONGEST_BLOCK, 50);
    push_blocks("lowpass:4k,taps=4001,phase=causal", 1, LONGEST_BLOCK, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_warm_stream_neither_allocates_nor_locks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
