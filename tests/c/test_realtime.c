/* A warm stream on one CPU thread neither allocates nor locks. The linker sends the library's calls
 * of these functions through the counting ones here. */
#include "support/stage_menu.h"
#include "support/unit.h"

#include <pthread.h>

static int calls, faults;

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
#define ROOM 65536

/* A probe, whose last channel is its sync. */
#define CHANNELS 20

static sgm_signal *make_probe(void)
{
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(SGM_I16, CHANNELS, SGM_UNKNOWN_LENGTH, 1000, &signal));
    for (int64_t c = 0; c < CHANNELS; c++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.kind = c == CHANNELS - 1 ? SGM_CHANNEL_DIGITAL : SGM_CHANNEL_SIGNAL;
        channel.skew = 0.5;
        channel.has_position = true;
        channel.position[1] = 20 * (double)c;
        assert_ok(sgm_signal_set_channel(signal, c, &channel));
    }
    return signal;
}

/* A stream is warm once it has given an output, whatever the size of the blocks until then. */
static void push_blocks(const sgm_signal *signal, const char *stages, int64_t first_block,
                        int64_t longest, int blocks)
{
    static int16_t x[LONGEST_BLOCK * CHANNELS];
    static float y[ROOM * CHANNELS][2];
    sgm_device *device = NULL;
    sgm_pipeline *pipeline = NULL;
    sgm_stream *stream = NULL;
    assert_ok(
        sgm_device_open_with("cpu", &(sgm_device_options){sizeof(sgm_device_options), 1}, &device));
    assert_ok(sgm_pipeline_create(device, signal, stages, NULL, &pipeline));
    assert_ok(sgm_stream_create(pipeline, NULL, &stream));

    const int64_t channels = sgm_signal_channels(signal);
    const bool is_complex = sgm_type_is_complex(sgm_signal_type(sgm_pipeline_output(pipeline)));
    const sgm_array output = sgm_interleaved(y, is_complex ? SGM_C64 : SGM_I16, channels, ROOM);
    sgm_array block = sgm_interleaved(x, SGM_I16, channels, first_block);
    int64_t count = 0;
    while (count == 0)
        assert_ok(sgm_stream_push(stream, &block, &output, &count));
    assert_true(calls > 0);
    calls = 0;
    for (int i = 1; i < blocks; i++) {
        block.size[1] = i * i * 37 % (longest + 1);
        assert_ok(sgm_stream_push(stream, &block, &output, &count));
    }
    assert_ok(sgm_stream_flush(stream, &output, &count));
    if (calls > 0)
        print_error("%s allocated or locked, after blocks of %ld\n", stages, (long)first_block);
    faults += calls > 0;
    sgm_stream_free(stream);
    sgm_pipeline_free(pipeline);
    sgm_device_close(device);
}

static void a_warm_stream_neither_allocates_nor_locks(void **state)
{
    (void)state;
    faults = 0;
    sgm_signal *stereo = NULL;
    assert_ok(sgm_signal_create(SGM_I16, 2, SGM_UNKNOWN_LENGTH, 48000, &stereo));
    push_blocks(stereo, "lowpass:4k,taps=129 gaussian:3 gain:2", 256, 512, 2000);
    /* A long filter takes a short block directly, and a long one by FFT. Either may come first. */
    push_blocks(stereo, "lowpass:4k,taps=513,phase=causal", LONGEST_BLOCK, LONGEST_BLOCK, 50);
    push_blocks(stereo, "lowpass:4k,taps=4001,phase=causal", 1, LONGEST_BLOCK, 50);
    /* A recursive filter of few channels cuts a long block into stretches. */
    push_blocks(stereo, "highpass:300 lowpass:4k,phase=causal", 1, LONGEST_BLOCK, 50);
    push_blocks(stereo, "positions:0,20 matrix:1,1,1,-1", 1, LONGEST_BLOCK, 50);
    sgm_signal_free(stereo);
    assert_int_equal(faults, 0);
}

static void nor_does_any_stage(void **state)
{
    (void)state;
    faults = 0;
    sgm_signal *probe = make_probe();
    for (int i = 0; stage_menu[i]; i++) {
        push_blocks(probe, stage_menu[i], 1, 8000, 20);
        push_blocks(probe, stage_menu[i], LONGEST_BLOCK, 300, 20);
    }
    sgm_signal_free(probe);
    assert_int_equal(faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warm_stream_neither_allocates_nor_locks),
        cmocka_unit_test(nor_does_any_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
