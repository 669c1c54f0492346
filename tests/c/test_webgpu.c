/* Compiling for WebGPU, and failures that would end the process if they went unnoticed. */
#include "backends/webgpu/module.h"
#include "backends/webgpu/spirv.h"
#include "backends/webgpu/webgpu.h"
#include "device/program.h"
#include "support/probe.h"

#include <stdlib.h>

static sgm_device *open_webgpu(void)
{
    sgm_device *device = NULL;
    if (sgm_device_open("webgpu", &device) != SGM_OK)
        absent("webgpu", sgm_last_error());
    return device;
}

static sgm_blob compiled(const char *text)
{
    if (sgm_spirv_load() != SGM_OK)
        absent("webgpu", sgm_last_error());
    const sgm_kernel kernel = probe_kernel(text);
    char *source = NULL;
    sgm_blob code = {0};
    assert_ok(sgm_program_source(sgm_glsl_prelude_kernel, &kernel, &source));
    assert_ok(sgm_spirv_compile(source, kernel.name, &code));
    free(source);
    return code;
}

#define NEST(bound)                                                         \
    PROBE("UNROLL for (uint i = 0u; i < " bound "; i++) { if (x[i] > 0u) {" \
          "UNROLL for (uint j = 0u; j < 4u; j++) { if (x[j] > i) {"         \
          "UNROLL for (uint k = 0u; k < 4u; k++) y[k] += x[i + j + k]; } } } }")

static void nests_of_loops_are_unrolled_whole_if_they_can_be(void **state)
{
    (void)state;
    const sgm_blob fixed = compiled(NEST("4u"));
    const sgm_blob varying = compiled(NEST("p.x.samples"));
    assert_false(sgm_spirv_wants_unrolling(&fixed));
    assert_true(sgm_spirv_wants_unrolling(&varying));
    free(fixed.data);
    free(varying.data);
}

static void spirv_that_wgpu_cannot_translate_is_an_error(void **state)
{
    (void)state;
    sgm_device *device = open_webgpu();
    const sgm_kernel kernel = probe_kernel(PROBE("umulExtended(x[0], x[1], y[0], y[1]);"));
    assert_refused(probe_run(device, &kernel, 1, false), SGM_ERROR_DEVICE, "UMulExtended");
    check_usable(device);
    sgm_device_close(device);
}

static void damaged_spirv_is_an_error(void **state)
{
    (void)state;
    sgm_device *device = open_webgpu();
    const sgm_blob code = compiled(probe_adder.text);
    /* Nothing, part of a word, and the header with the first word of a longer instruction. */
    static const size_t sizes[] = {0, 23, 24};
    for (int i = 0; i < SGM_COUNT_OF(sizes); i++) {
        void *program = NULL;
        const sgm_blob part = {code.data, sizes[i]};
        assert_refused(sgm_webgpu_load(device, &probe_adder, &part, &program), SGM_ERROR_DEVICE,
                       "damaged");
    }
    free(code.data);
    sgm_device_close(device);
}

static void a_launch_that_breaks_the_rules_is_an_error(void **state)
{
    (void)state;
    sgm_device *device = open_webgpu();
    sgm_queue *queue = NULL;
    sgm_buffer *buffer = NULL;
    assert_ok(sgm_queue_create(device, &queue));
    assert_ok(sgm_buffer_create(device, 1024, &buffer));
    const sgm_kernel_view args[2] = {0};
    sgm_launch launch = {1, {sgm_bind_buffer(buffer)}, args, sizeof args};
    assert_refused(sgm_kernel_launch(queue, &probe_adder, &launch), SGM_ERROR_ARGUMENT, "slot 1");
    launch.bindings[1] = (sgm_binding){buffer, 512, 1024, NULL};
    assert_refused(sgm_kernel_launch(queue, &probe_adder, &launch), SGM_ERROR_DEVICE,
                   "binding its buffers");
    sgm_webgpu_device *own = sgm_webgpu_lock(device);
    const sgm_status status = sgm_webgpu_copy(queue, buffer->handle, 0, buffer->handle, 512, 4);
    assert_refused(sgm_webgpu_unlock(own, status), SGM_ERROR_DEVICE, "a copy");
    sgm_kernel greedy = probe_kernel(PROBE("y[0] = 0u;"));
    greedy.shared_bytes = device->limits.shared_bytes + 4;
    assert_refused(sgm_kernel_launch(queue, &greedy, &launch), SGM_ERROR_UNSUPPORTED,
                   "shared memory");
    sgm_queue_free(queue);
    sgm_buffer_free(buffer);
    check_usable(device);
    sgm_device_close(device);
}

static void a_buffer_larger_than_any_gpu_is_an_error(void **state)
{
    (void)state;
    sgm_device *device = open_webgpu();
    sgm_buffer *buffer = NULL;
    assert_refused(sgm_buffer_create(device, 900 * SGM_GIB, &buffer), SGM_ERROR_MEMORY, "allocate");
    check_usable(device);
    sgm_device_close(device);
}

/* Lavapipe never admits to being out of memory, so these two say it in wgpu-native's place. */
static sgm_wgpu_api true_api;
static wgpu_on_error report;
static int buffers_left;

static wgpu_future request_device(void *adapter, const wgpu_device_descriptor *descriptor,
                                  wgpu_on_device done)
{
    report = descriptor->uncapturedErrorCallbackInfo;
    return true_api.AdapterRequestDevice(adapter, descriptor, done);
}

static void *create_buffer(void *device, const wgpu_buffer_descriptor *descriptor)
{
    if (buffers_left-- > 0)
        return true_api.DeviceCreateBuffer(device, descriptor);
    report.callback(&device, SGM_WGPU_OUT_OF_MEMORY, (wgpu_string){0}, report.userdata1, NULL);
    /* With no usage, this is an invalid buffer, as the one from a true failure is. */
    return true_api.DeviceCreateBuffer(device, &(wgpu_buffer_descriptor){0});
}

static void memory_may_run_out_at_any_buffer(void **state)
{
    (void)state;
    sgm_device_close(open_webgpu());
    true_api = sgm_wgpu;
    sgm_status status = SGM_ERROR_MEMORY;
    int allowed = 0;
    for (; status != SGM_OK; allowed++) {
        sgm_wgpu.AdapterRequestDevice = request_device;
        sgm_wgpu.DeviceCreateBuffer = create_buffer;
        buffers_left = allowed;
        sgm_device *device = NULL;
        status = sgm_device_open("webgpu", &device);
        if (status == SGM_OK)
            status = probe_run(device, &probe_adder, 100, false);
        sgm_wgpu = true_api;
        if (status != SGM_OK)
            assert_refused(status, SGM_ERROR_MEMORY, "WebGPU ran out of memory");
        if (device)
            check_usable(device);
        sgm_device_close(device);
    }
    /* The arguments, two arrays, and a staging buffer for each direction. */
    assert_int_equal(allowed - 1, 5);
}

static void *no_range(void *buffer, size_t offset, size_t size)
{
    (void)buffer;
    (void)offset;
    (void)size;
    return NULL;
}

static const void *no_const_range(void *buffer, size_t offset, size_t size)
{
    return no_range(buffer, offset, size);
}

static void a_mapping_may_give_no_memory(void **state)
{
    (void)state;
    sgm_device *device = open_webgpu();
    true_api = sgm_wgpu;
    for (int uploads = 0; uploads < 2; uploads++) {
        if (uploads)
            sgm_wgpu.BufferGetMappedRange = no_range;
        else
            sgm_wgpu.BufferGetConstMappedRange = no_const_range;
        const sgm_status status = probe_run(device, &probe_adder, 100, false);
        sgm_wgpu = true_api;
        assert_refused(status, SGM_ERROR_DEVICE, "could not map");
        check_usable(device);
    }
    sgm_device_close(device);
}

static void a_lost_device_says_so_and_can_be_opened_again(void **state)
{
    (void)state;
    sgm_device *device = open_webgpu();
    check_usable(device);
    void (*destroy)(void *device) = NULL;
    assert_ok(
        sgm_library_load((const char *const[]){"libwgpu_native.so", "libwgpu_native.dylib", NULL},
                         &(const sgm_symbol){"wgpuDeviceDestroy", 0}, 1, &destroy));
    const sgm_webgpu_device *own = device->handle;
    void *lost = own->device;
    void *lost_queue = own->queue;
    destroy(lost);
    for (int i = 0; i < 2; i++)
        assert_refused(probe_run(device, &probe_adder, 100, false), SGM_ERROR_DEVICE, "lost");
    sgm_device_close(device);
    /* The library must abandon these, not knowing how they were lost. */
    sgm_wgpu.QueueRelease(lost_queue);
    sgm_wgpu.DeviceRelease(lost);
    device = open_webgpu();
    check_usable(device);
    sgm_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nests_of_loops_are_unrolled_whole_if_they_can_be),
        cmocka_unit_test(spirv_that_wgpu_cannot_translate_is_an_error),
        cmocka_unit_test(damaged_spirv_is_an_error),
        cmocka_unit_test(a_launch_that_breaks_the_rules_is_an_error),
        cmocka_unit_test(a_buffer_larger_than_any_gpu_is_an_error),
        cmocka_unit_test(memory_may_run_out_at_any_buffer),
        cmocka_unit_test(a_mapping_may_give_no_memory),
        cmocka_unit_test(a_lost_device_says_so_and_can_be_opened_again),
    };
    return exit_status(cmocka_run_group_tests(tests, NULL, NULL), SGM_COUNT_OF(tests));
}
