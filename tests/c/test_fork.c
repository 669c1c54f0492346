/* A child of fork() has a working CPU, and errors from its parent's GPUs. */
#include "backends/backends.h"
#include "support/harness.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAMPLES 300000
#define FORKS 20
#define CHILD_SECONDS 60

typedef struct rig {
    sgm_device *device;
    sgm_plan *plan;
    sgm_queue *queue;
    sgm_buffer *buffer;
    float x[SAMPLES], y[SAMPLES];
    atomic_bool stop;
} rig;

static sgm_status plan_doubling(sgm_device *device, sgm_plan **plan)
{
    const sgm_array shape = sgm_planar(NULL, SGM_F32, 2, SAMPLES / 2);
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = (const double[]){2};
    options.tap_count = 1;
    return sgm_fir_plan(device, &shape, &options, plan);
}

static sgm_status run_doubling(rig *own)
{
    const sgm_array x = sgm_planar(own->x, SGM_F32, 2, SAMPLES / 2);
    const sgm_array y = sgm_planar(own->y, SGM_F32, 2, SAMPLES / 2);
    return sgm_run(own->plan, &x, &y);
}

static rig *make_rig(const char *name)
{
    if (is_brief_run())
        absent("fork", "qemu aborts when the child of a threaded process starts a thread");
    static rig own;
    own = (rig){0};
    const sgm_device_options options = {sizeof options, 3};
    assert_ok(sgm_device_open_with(name, &options, &own.device));
    assert_ok(plan_doubling(own.device, &own.plan));
    assert_ok(sgm_queue_create(own.device, &own.queue));
    assert_ok(sgm_buffer_create(own.device, sizeof own.x, &own.buffer));
    assert_ok(run_doubling(&own));
    return &own;
}

static void free_rig(rig *own)
{
    sgm_buffer_free(own->buffer);
    sgm_queue_free(own->queue);
    sgm_plan_free(own->plan);
    sgm_device_close(own->device);
}

static bool succeeds_in_child(bool (*test)(rig *own), rig *own)
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        const bool right = test(own);
        free_rig(own);
        _exit(!right);
    }
    int outcome = -1;
    return waitpid(child, &outcome, 0) == child && outcome == 0;
}

static bool doubles(rig *own)
{
    own->x[SAMPLES - 1] = 21;
    return run_doubling(own) == SGM_OK && own->y[SAMPLES - 1] == 42;
}

static void *keep_busy(void *argument)
{
    rig *own = argument;
    while (!own->stop)
        (void)run_doubling(own);
    return NULL;
}

static void the_cpu_works_though_a_thread_was_using_it(void **state)
{
    (void)state;
    rig *own = make_rig("cpu");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_busy, own), 0);
    bool right = true;
    for (int i = 0; right && i < FORKS; i++)
        right = succeeds_in_child(doubles, own);
    own->stop = true;
    pthread_join(thread, NULL);
    assert_true(right);
    free_rig(own);
}

static void the_cpu_works_though_its_lock_was_held(void **state)
{
    (void)state;
    rig *own = make_rig("cpu");
    sgm_device_lock(own->device);
    const bool right = succeeds_in_child(doubles, own);
    sgm_lock_release(&own->device->lock);
    assert_true(right);
    free_rig(own);
}

static bool is_refusal(sgm_status status)
{
    return status == SGM_ERROR_DEVICE && strstr(sgm_last_error(), "forked");
}

static bool auto_passes_over(sgm_device *gpu)
{
    sgm_device *device = NULL;
    sgm_device *chosen = NULL;
    if (sgm_device_open("auto", &device) != SGM_OK)
        return false;
    device->gpu = sgm_device_retain(gpu);
    device->searched = true;
    const sgm_cost huge = {.operations = 1e16};
    return sgm_device_resolve(device, &huge, &chosen) == SGM_OK && chosen == device->host;
}

static bool refuses_everything(rig *own)
{
    const sgm_array x = sgm_planar(own->x, SGM_F32, 1, SAMPLES);
    const sgm_array on_device = sgm_in_buffer(x, own->buffer);
    static rig anew;
    return is_refusal(run_doubling(own)) && is_refusal(sgm_queue_wait(own->queue)) &&
           is_refusal(sgm_copy(own->device, own->queue, &x, &on_device)) &&
           is_refusal(plan_doubling(own->device, &anew.plan)) &&
           is_refusal(sgm_buffer_create(own->device, 4, &anew.buffer)) &&
           is_refusal(sgm_queue_create(own->device, &anew.queue)) &&
           is_refusal(sgm_device_open(own->device->name, &anew.device)) &&
           auto_passes_over(own->device) && sgm_device_open("cpu", &anew.device) == SGM_OK &&
           plan_doubling(anew.device, &anew.plan) == SGM_OK && doubles(&anew);
}

static void a_child_has_the_cpu_and_no_inherited_gpu(void **state)
{
    const sgm_device *device = *state;
    rig *own = make_rig(device->name);
    assert_true(succeeds_in_child(is_cpu(device) ? doubles : refuses_everything, own));
    assert_true(doubles(own));
    free_rig(own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_works_though_a_thread_was_using_it),
        cmocka_unit_test(the_cpu_works_though_its_lock_was_held),
    };
    const struct CMUnitTest on_devices[] = {
        cmocka_unit_test(a_child_has_the_cpu_and_no_inherited_gpu),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed > 0 ? 1 : run_on_devices(on_devices, SGM_COUNT_OF(on_devices));
}
