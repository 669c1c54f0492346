#include "support/harness.h"

#include "backends/cuda/nvrtc.h"
#include "device/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALL_SKIPPED 77 /* as in tests/CMakeLists.txt */
#define MOST_TESTS 64
#define FULL_RUN_FACTOR 10
#define BRIEF_RUN_DIVISOR 4
#define SOFTWARE_DRIVER_DIVISOR 3
#define COMPILED_ONE_IN 12
#define FEWEST_TESTS_TO_SHARE 4

/* A software driver takes up to seconds to compile a kernel, and most cases need new ones. In the
 * usual run, a test's cases stop once it has compiled so many. They share their sources, so the
 * second driver gets fewer. */
#define MOST_OPENCL_KERNELS 3
#define MOST_WEBGPU_KERNELS 2

extern const char sgm_cuda_prelude_kernel[];

static sgm_device *current;
static sgm_limits true_limits;
static sgm_device_info missing;
static int absences, tests_started, kernels_before;
static uint64_t random_state;
static char the_case[512];
static const char *the_candidate = "";

static bool is_listed(const char *variable, const char *name)
{
    const char *list = getenv(variable);
    while (list && *list) {
        const size_t length = strcspn(list, ",");
        if (strncmp(name, list, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

void absent(const char *name, const char *why)
{
    if (is_listed("SIGMILL_TEST_REQUIRE", name))
        fail_msg("%s is required, but: %s", name, why);
    print_message("%s: %s\n", name, why);
    absences++;
    skip();
}

int exit_status(int failed, int test_count)
{
    return failed > 0 ? 1 : absences >= test_count ? ALL_SKIPPED : 0;
}

bool is_full_run(void)
{
    const char *full = getenv("SIGMILL_TEST_FULL");
    return full && strcmp(full, "1") == 0;
}

bool is_cpu(const sgm_device *device)
{
    return sgm_device_is_cpu(device);
}

bool is_brief_run(void)
{
    return getenv("SIGMILL_TEST_BRIEF") != NULL;
}

static bool is_software_driver(void)
{
    return current && !is_cpu(current) && !current->info.is_gpu;
}

static int count_kernels(void)
{
    int count = 0;
    for (const sgm_program *program = current->programs; program; program = program->next)
        count++;
    return count;
}

static bool has_compiled_enough(void)
{
    if (is_full_run() || !is_software_driver())
        return false;
    const bool is_opencl = strcmp(current->info.backend, "opencl") == 0;
    return count_kernels() - kernels_before >=
           (is_opencl ? MOST_OPENCL_KERNELS : MOST_WEBGPU_KERNELS);
}

void run_all_cases(void)
{
    kernels_before = INT32_MAX / 2;
}

int case_count(int usual)
{
    if (is_software_driver())
        usual = (int)sgm_divide_up(usual, SOFTWARE_DRIVER_DIVISOR);
    if (is_brief_run())
        return (int)sgm_divide_up(usual, BRIEF_RUN_DIVISOR);
    return is_full_run() ? usual * FULL_RUN_FACTOR : usual;
}

static uint64_t random_bits(void)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    const uint64_t mixed = (random_state ^ random_state >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return mixed ^ mixed >> 29;
}

int64_t random_between(int64_t lowest, int64_t highest)
{
    return lowest + (int64_t)(random_bits() % (uint64_t)(highest - lowest + 1));
}

bool one_in(int chances)
{
    return random_between(1, chances) == 1;
}

double random_noise(void)
{
    return (double)(random_bits() >> 11) * 0x1p-52 - 1;
}

sgm_type random_precision(const sgm_device *device)
{
    return one_in(3) && device->info.has_float64 ? SGM_F64 : SGM_F32;
}

void describe_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(the_case, sizeof the_case, format, arguments);
    va_end(arguments);
}

void fail_case(const char *file, int line, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_error("%s\n  on %s %s: %s\n", text, current ? current->name : "", the_candidate,
                the_case);
    _fail(file, line);
}

void set_cramped(sgm_device *device, bool cramped)
{
    device->limits = true_limits;
    if (cramped) {
        device->limits.staging_bytes = 20 * SGM_KIB;
        device->limits.binding_bytes = 512 * SGM_KIB;
        device->limits.binding_alignment = 4 * SGM_KIB;
    }
}

bool for_each_candidate(void *test_case, plan_maker make,
                        void (*try_plan)(void *test_case, const sgm_plan *plan))
{
    if (has_compiled_enough())
        return false;
    sgm_plan *chosen = NULL;
    assert_ok(make(test_case, NULL, &chosen));
    for (int i = 0; sgm_plan_candidate(chosen, i); i++) {
        const sgm_candidate_info *info = sgm_plan_candidate(chosen, i);
        sgm_plan *plan = NULL;
        the_candidate = info->name;
        if (info->declined) {
            assert_refused(make(test_case, info->name, &plan), SGM_ERROR_UNSUPPORTED,
                           info->declined);
            continue;
        }
        assert_ok(make(test_case, info->name, &plan));
        assert_string_equal(sgm_plan_choice(plan), info->name);
        try_plan(test_case, plan);
        sgm_plan_free(plan);
    }
    the_candidate = "";
    sgm_plan_free(chosen);
    return true;
}

static uint64_t seed(void)
{
    const char *text = getenv("SIGMILL_TEST_SEED");
    return text ? strtoull(text, NULL, 10) : 1;
}

static int set_up(void **state)
{
    random_state = seed();
    the_case[0] = '\0';
    kernels_before = count_kernels();
    current->limits = true_limits;
    *state = current;
    return 0;
}

/* Without an NVIDIA GPU, this is what shows that the kernels are also CUDA. The catalogue's forms
 * are compiled in any case, so the usual run takes a sample. */
static void kernels_that_ran_compile_with_nvrtc(void **state)
{
    const sgm_device *device = *state;
    int version = 0;
    if (sgm_nvrtc_load(INT32_MAX, &version) != SGM_OK)
        absent("nvrtc", sgm_last_error());
    if (!device->programs)
        absent("kernels", "none ran");
    for (const sgm_program *program = device->programs; program; program = program->next) {
        if (!is_full_run() && program != device->programs && !one_in(COMPILED_ONE_IN))
            continue;
        char *source = NULL;
        sgm_blob binary = {0};
        assert_ok(sgm_program_source(sgm_cuda_prelude_kernel, &program->kernel, &source));
        assert_ok(sgm_nvrtc_compile(source, program->kernel.name, "sm_90", &binary));
        assert_true(binary.size > 0);
        free(binary.data);
        free(source);
    }
}

static void device_is_present(void **state)
{
    (void)state;
    absent(missing.name, missing.unavailable);
}

typedef struct run {
    const struct CMUnitTest *tests;
    int count, failed;
} run;

/* The software drivers compile the same sources, so in the usual run they take a program's tests in
 * turn, and the seed says which starts. */
static bool is_its_turn(const sgm_device_info *info, int test, int test_count)
{
    if (!is_software_driver() || is_full_run() || getenv("SIGMILL_TEST_ONLY") ||
        test_count < FEWEST_TESTS_TO_SHARE)
        return true;
    return ((uint64_t)test + seed()) % 2 == (strcmp(info->backend, "opencl") == 0);
}

static int run_on(const run *all, const sgm_device_info *info)
{
    /* More threads than processors, without which CBLAS declines, and an odd number. */
    sgm_device_options options = SGM_DEVICE_DEFAULTS;
    options.threads = (sgm_processor_count() + 1) | 1;
    if (sgm_device_open_with(info->name, &options, &current) != SGM_OK) {
        print_error("%s\n", sgm_last_error());
        return 1;
    }
    /* WebGPU does not tell a GPU's multiprocessors, so its stand-in must not either. */
    if (strcmp(info->backend, "webgpu") == 0)
        current->info.units = 0;
    true_limits = current->limits;
    struct CMUnitTest tests[MOST_TESTS];
    int count = 0;
    for (int i = 0; i < all->count; i++)
        if (is_its_turn(info, i, all->count))
            tests[count++] = all->tests[i];
    if (!info->is_gpu && strcmp(info->backend, "opencl") == 0)
        tests[count++] = (struct CMUnitTest)cmocka_unit_test(kernels_that_ran_compile_with_nvrtc);
    for (int i = 0; i < count; i++)
        tests[i].setup_func = set_up;
    tests_started += count;
    const int failed = _cmocka_run_group_tests(info->name, tests, (size_t)count, NULL, NULL);
    sgm_device_close(current);
    current = NULL;
    return failed;
}

static void visit(void *user, const sgm_device_info *info)
{
    run *all = user;
    if (getenv("SIGMILL_TEST_DEVICES") && !is_listed("SIGMILL_TEST_DEVICES", info->name))
        return;
    print_message("[ DEVICE   ] %s %s\n", info->name, info->model);
    if (!info->unavailable) {
        all->failed += run_on(all, info);
        return;
    }
    missing = *info;
    tests_started++;
    const struct CMUnitTest only[] = {cmocka_unit_test(device_is_present)};
    all->failed += cmocka_run_group_tests(only, NULL, NULL);
}

int run_on_devices(const struct CMUnitTest *tests, int count)
{
    run all = {tests, count, 0};
    cmocka_set_test_filter(getenv("SIGMILL_TEST_ONLY"));
    sgm_device_list(visit, &all);
    return exit_status(all.failed, tests_started);
}
