/* What the headers let threads share. Each thread must get what one alone would; `.ci/threads` runs
 * this under ThreadSanitizer. */
#include "base/error.h"
#include "io_files.h"
#include "support/examples.h"
#include "support/harness.h"

enum {
    THREADS = 3,
    CHANNELS = 4,
    SAMPLES = 1 << 17, /* enough for the device's own threads to join in */
    COLUMNS = 50,
};

/* Adds its results to a hash. It runs on a thread of its own, so it asserts nothing. */
typedef sgm_status (*task)(void *shared, uint64_t *hash);

typedef struct worker {
    task run;
    void *shared;
    sgm_status status;
    uint64_t hash;
    char error[SGM_MESSAGE_SIZE];
} worker;

static void *work(void *argument)
{
    worker *own = argument;
    own->status = own->run(own->shared, &own->hash);
    snprintf(own->error, sizeof own->error, "%s", sgm_last_error());
    return NULL;
}

/* The threads go first, so that they meet whatever is made on first use. */
static void share(task run, void *shared, const char *name)
{
    worker workers[THREADS + 1];
    pthread_t threads[THREADS];
    for (int i = 0; i <= THREADS; i++)
        workers[i] = (worker){.run = run, .shared = shared};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    work(&workers[THREADS]);
    for (int i = 0; i <= THREADS; i++) {
        check(workers[i].status == SGM_OK, "%s: %s", name, workers[i].error);
        check(workers[i].hash == workers[THREADS].hash, "%s: thread %d differs", name, i);
    }
}

static size_t bytes_of(const sgm_array *array)
{
    return (size_t)sgm_array_extent(array).end * sgm_type_size(array->type);
}

static sgm_array zeros(sgm_array shape)
{
    shape.data = calloc(bytes_of(&shape), 1);
    return shape;
}

/* Frees the array too. */
static void add_to_hash(uint64_t *hash, const sgm_array *array)
{
    *hash = sgm_hash(*hash, array->data, bytes_of(array));
    free(array->data);
}

static sgm_status run_plan(void *shared, uint64_t *hash)
{
    sgm_example_call call = *(const sgm_example_call *)shared;
    for (int i = call.inputs; i < call.inputs + call.outputs; i++)
        call.arrays[i] = zeros(call.arrays[i]);
    const sgm_status status = sgm_example_run(sgm_plan_device(call.plan), &call);
    for (int i = call.inputs; i < call.inputs + call.outputs; i++)
        add_to_hash(hash, &call.arrays[i]);
    return status;
}

static void threads_share_each_operations_plan(void **state)
{
    const sgm_examples *examples = NULL;
    for (int index = 0; (examples = sgm_examples_at(index)); index++) {
        const sgm_kernel_options problem = small_problem(examples, 0, CHANNELS, SAMPLES / 2);
        sgm_example_call call = {0};
        assert_ok(examples->plan(*state, &problem, examples->variant, &call));
        for (int i = 0; i < call.inputs; i++)
            call.arrays[i].data =
                make_noise(call.arrays[i].type, 1, sgm_array_extent(&call.arrays[i]).end).data;
        if (call.plan)
            share(run_plan, &call, examples->operation);
        for (int i = 0; i < call.inputs; i++)
            free(call.arrays[i].data);
        sgm_plan_free(call.plan);
    }
}

typedef struct scene {
    sgm_recording *recording;
    sgm_pipeline *pipeline;
    sgm_pyramid *pyramid;
} scene;

static scene open_scene(sgm_device *device, const char *path, const char *stages)
{
    scene own = {open_file(path, SGM_I16, CHANNELS), NULL, NULL};
    assert_ok(sgm_pipeline_create(device, sgm_recording_signal(own.recording), stages, NULL,
                                  &own.pipeline));
    return own;
}

static void close_scene(const scene *own)
{
    sgm_pyramid_close(own->pyramid);
    sgm_pipeline_free(own->pipeline);
    sgm_recording_close(own->recording);
}

static sgm_array columns_for(const scene *own)
{
    const sgm_signal *result = sgm_pipeline_output(own->pipeline);
    const int64_t shape[] = {sgm_signal_channels(result), COLUMNS, 2};
    return zeros(sgm_dense(NULL, sgm_signal_type(result), 3, shape));
}

static sgm_status draw(void *shared, uint64_t *hash)
{
    const scene *own = shared;
    const sgm_job_options options = {sizeof options, 0, -1, .chunk = SAMPLES / 8};
    const sgm_array output = columns_for(own);
    const sgm_status status = sgm_job_envelope(own->recording, own->pipeline, &options, &output);
    add_to_hash(hash, &output);
    return status;
}

static void put_signal(const char *path, int64_t length)
{
    sgm_signal *signal = NULL;
    sgm_writer *writer = NULL;
    assert_ok(sgm_signal_create(SGM_I16, CHANNELS, length, 1000, &signal));
    assert_ok(sgm_writer_open(path, signal, length, NULL, &writer));
    const sgm_array noise =
        make_noise(sgm_signal_type(sgm_writer_signal(writer)), CHANNELS, length);
    assert_ok(sgm_writer_write(writer, &noise));
    assert_ok(sgm_writer_finish(writer));
    sgm_writer_close(writer);
    sgm_signal_free(signal);
    free(noise.data);
}

static void jobs_share_a_recording_and_a_pipeline(void **state)
{
    static const char *const paths[] = {"a.wav", "a.flac", "a.npy", "a.edf", "a.sigmf", "a.csv"};
    void *folder = NULL;
    assert_int_equal(enter_folder(&folder), 0);
    for (int i = 0; i < SGM_COUNT_OF(paths); i++) {
        put_signal(paths[i], i == 0 ? SAMPLES : SAMPLES / 4);
        scene own = open_scene(*state, paths[i],
                               i > 0 ? ""
                                     : "bandpass:20,150 highpass:5,phase=causal resample:400 "
                                       "reference:median median:5 lowpass:100,taps=301");
        share(draw, &own, paths[i]);
        close_scene(&own);
    }
    assert_int_equal(leave_folder(&folder), 0);
}

/* One thread builds while the others ask. */
static sgm_status query(void *shared, uint64_t *hash)
{
    static atomic_int arrivals;
    const scene *own = shared;
    sgm_status status = arrivals++ % 2 ? sgm_pyramid_build(own->pyramid, NULL, NULL) : SGM_OK;
    for (int64_t count = 20; status == SGM_OK && count < 8 * SAMPLES; count *= 4) {
        const sgm_query part = {sizeof part, count / 2, count, .exact = true, .patience = -1};
        const sgm_array output = columns_for(own);
        (void)sgm_pyramid_cost(own->pyramid, &part, COLUMNS);
        (void)sgm_pyramid_built(own->pyramid);
        status = sgm_pyramid_query(own->pyramid, &part, &output, NULL);
        add_to_hash(hash, &output);
    }
    return status;
}

static void threads_share_a_pyramid(void **state)
{
    void *folder = NULL;
    assert_int_equal(enter_folder(&folder), 0);
    put_signal("a.wav", 8 * SAMPLES);
    for (int in_memory = 0; in_memory < 2; in_memory++) {
        const sgm_pyramid_options options = {
            sizeof options, .place = in_memory ? SGM_PYRAMID_IN_MEMORY : SGM_PYRAMID_IN_CACHE};
        scene own = open_scene(*state, "a.wav", "gain:2");
        assert_ok(sgm_pyramid_open(own.recording, own.pipeline, &options, &own.pyramid));
        share(query, &own, "a pyramid");
        if (!in_memory)
            unlink(sgm_pyramid_path(own.pyramid));
        close_scene(&own);
    }
    assert_int_equal(leave_folder(&folder), 0);
}

static sgm_status tune(void *device, uint64_t *hash)
{
    const sgm_array input = sgm_planar(NULL, SGM_F32, CHANNELS, 1000);
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = (const double[]){1, 2, 1};
    options.tap_count = 3;
    sgm_status status = SGM_OK;
    for (int i = 0; status == SGM_OK && i < 2; i++) {
        sgm_plan *plan = NULL;
        options.tune = i ? SGM_TUNE_AUTO : SGM_TUNE_NOW;
        status = sgm_fir_plan(device, &input, &options, &plan);
        *hash += plan && sgm_plan_choice(plan);
        sgm_plan_free(plan);
    }
    return status;
}

static void threads_tune_one_problem(void **state)
{
    (void)state;
    sgm_device *device = NULL;
    assert_ok(sgm_device_open("auto", &device));
    share(tune, device, "the tuner");
    sgm_device_close(device);
}

static int open_cpu(void **state)
{
    const sgm_device_options options = {sizeof options, THREADS};
    return sgm_device_open_with("cpu", &options, (sgm_device **)state) != SGM_OK;
}

static int close_cpu(void **state)
{
    sgm_device_close(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_each_operations_plan),
        cmocka_unit_test(jobs_share_a_recording_and_a_pipeline),
        cmocka_unit_test(threads_share_a_pyramid),
        cmocka_unit_test(threads_tune_one_problem),
    };
    return cmocka_run_group_tests(tests, open_cpu, close_cpu);
}
