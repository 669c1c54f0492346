/* Runs the catalogue's problems, made small, on Oclgrind: an OpenCL simulator that reports races
 * and stray accesses on the standard error. It has to be among the OpenCL drivers. */
#include "catalogue/call.h"
#include "device/program.h"
#include "support/examples.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The simulator manages a few million instructions a second. */
#define MOST_PRODUCTS 120000
#define MOST_SAMPLES 8000

static sgm_device *simulator;

typedef struct capture {
    FILE *file;
    int saved;
} capture;

static void need_simulator(void)
{
    if (!simulator)
        absent("oclgrind", "it is not the OpenCL driver; `.ci/run oclgrind` makes it so");
}

static capture start_capture(void)
{
    const capture errors = {tmpfile(), dup(STDERR_FILENO)};
    assert_non_null(errors.file);
    assert_true(errors.saved >= 0 && dup2(fileno(errors.file), STDERR_FILENO) >= 0);
    return errors;
}

/* The start of what was reported. */
static const char *end_capture(capture errors)
{
    static char report[480];
    assert_true(dup2(errors.saved, STDERR_FILENO) >= 0);
    close(errors.saved);
    rewind(errors.file);
    report[fread(report, 1, sizeof report - 1, errors.file)] = '\0';
    fclose(errors.file);
    return report;
}

/* Any bits: some are NaN, and many clip, so those paths run too. */
static void fill(sgm_buffer *buffer)
{
    uint8_t *bytes = test_malloc((size_t)buffer->size);
    for (int64_t i = 0; i < buffer->size; i++)
        bytes[i] = (uint8_t)random_between(0, UINT8_MAX);
    const sgm_array from = sgm_planar(bytes, SGM_U8, 1, buffer->size);
    const sgm_array to = sgm_in_buffer(sgm_planar(NULL, SGM_U8, 1, buffer->size), buffer);
    assert_ok(sgm_copy(simulator, NULL, &from, &to));
    test_free(bytes);
}

/* Odd sizes, which leave the last group partly idle. Sizes up to 16 pick the kernel, and stay. */
static sgm_kernel_options made_small(sgm_kernel_options problem)
{
    if (strncmp(problem.operation, "reference", 9) == 0) { /* whose channels pick the kernel */
        problem.samples = 35;
        return problem;
    }
    if (problem.samples > 0) {
        problem.channels = problem.layout == SGM_INTERLEAVED ? 5 : problem.sizes[0] ? 1 : 3;
        const bool is_filter = strncmp(problem.operation, "fir", 3) == 0;
        int64_t samples = is_filter ? MOST_PRODUCTS / sgm_max(problem.sizes[0], 1) : MOST_SAMPLES;
        if (strcmp(problem.operation, "resample") == 0 || strcmp(problem.operation, "delay") == 0)
            samples = MOST_PRODUCTS / 80; /* about their instructions a sample over a FIR tap's */
        if (strcmp(problem.operation, "median") == 0)
            samples =
                MOST_PRODUCTS / 16 / sgm_max(problem.sizes[0], 1); /* a window is read many times */
        problem.samples = samples / problem.channels | 1;
        return problem;
    }
    if (strstr(problem.operation, "fft")) {
        problem.channels = problem.sizes[0] > 1000 ? 1 : 5;
        return problem;
    }
    int64_t products = 1;
    for (int i = 0, size = 1; i < SGM_KERNEL_SIZES; i++) {
        size = problem.sizes[i] ? (int)problem.sizes[i] : size;
        problem.sizes[i] = size > 16 ? (i == 1 ? 131 : 19) : size;
        products *= problem.sizes[i];
    }
    const bool is_tiled = problem.candidate && strncmp(problem.candidate, "tiled", 5) == 0;
    problem.channels = is_tiled ? 1 : sgm_min(MOST_PRODUCTS / products, 301) | 1;
    return problem;
}

static void simulate(const char *name, const sgm_kernel_options *problem)
{
    describe_case("%s, for %s of %s by %s", name, problem->operation, sgm_type_name(problem->type),
                  problem->candidate ? problem->candidate : "its one way");
    sgm_example_call call;
    assert_ok(sgm_example_prepare(simulator, examples_of(problem->operation), problem, &call));
    for (int i = 0; i < call.inputs; i++)
        fill(call.arrays[i].buffer);
    const capture errors = start_capture();
    const sgm_status status = sgm_example_run(simulator, &call);
    const char *report = end_capture(errors);
    check(!*report, "%s", report);
    assert_ok(status);
    sgm_example_release(&call);
    /* A larger buffer from the pool would hide an overrun. */
    sgm_free_idle_queues(simulator);
    sgm_free_idle_buffers(simulator);
}

static bool has_run(const char *name)
{
    const sgm_program *program = simulator->programs;
    while (program && strcmp(program->kernel.name, name) != 0)
        program = program->next;
    return program != NULL;
}

/* The usual run takes every kernel, and a sample of its further forms. */
static void simulate_forms(void *user, const sgm_kernel_info *info)
{
    (void)user;
    for (int i = 0; i < info->form_count; i++) {
        if (has_run(info->name) && !is_full_run() && !one_in(3))
            continue;
        const sgm_kernel_options problem = made_small(*info->forms[i]->options);
        simulate(info->name, &problem);
    }
    check(has_run(info->name), "no small problem launched %s", info->name);
}

static void no_kernel_races_or_overruns(void **state)
{
    (void)state;
    need_simulator();
    assert_ok(sgm_kernel_list(simulate_forms, NULL));
}

/* Each thread passes a number to its neighbour. */
static const char *report_on_relay(bool synchronised, int64_t overshoot)
{
    const sgm_kernel kernel = {
        .name = "relay",
        .text = "KERNEL(relay) OUT(0, uint, y) ARGS(1, uint, n) SHARED(uint, ring, THREADS) BEGIN\n"
                "    ring[THREAD] = THREAD + n;\n"
                "    if (SYNCHRONISED != 0u) BARRIER();\n"
                "    y[THREAD + OVERSHOOT] = ring[(THREAD + 1u) % THREADS];\n"
                "END\n",
        .precision = SGM_F32,
        .threads = 4,
        .defines = {{"SYNCHRONISED", synchronised}, {"OVERSHOOT", overshoot}},
    };
    sgm_queue *queue = NULL;
    sgm_buffer *buffer = NULL;
    assert_ok(sgm_queue_create(simulator, &queue));
    assert_ok(sgm_buffer_create(simulator, 4 * sizeof(uint32_t), &buffer));
    const sgm_launch launch = {1, {sgm_bind_buffer(buffer)}, &(uint32_t){7}, sizeof(uint32_t)};
    const capture errors = start_capture();
    const sgm_status status = sgm_queue_finish(queue, sgm_kernel_launch(queue, &kernel, &launch));
    const char *report = end_capture(errors);
    assert_ok(status);
    sgm_queue_free(queue);
    sgm_buffer_free(buffer);
    return report;
}

static void a_planted_race_and_overrun_are_reported(void **state)
{
    (void)state;
    need_simulator();
    assert_string_equal(report_on_relay(true, 0), "");
    assert_non_null(strstr(report_on_relay(false, 0), "data race"));
    assert_non_null(strstr(report_on_relay(true, 1), "Invalid write"));
}

static void open_simulator(void *user, const sgm_device_info *info)
{
    (void)user;
    if (!simulator && strstr(info->model, "Oclgrind"))
        (void)sgm_device_open(info->name, &simulator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planted_race_and_overrun_are_reported),
        cmocka_unit_test(no_kernel_races_or_overruns),
    };
    setenv("OCLGRIND_DATA_RACES", "1", true);
    setenv("OCLGRIND_LOCAL_MEM_SIZE", "131072", true);
    sgm_device_list(open_simulator, NULL);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sgm_device_close(simulator);
    return exit_status(failed, SGM_COUNT_OF(tests));
}
