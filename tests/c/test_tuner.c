/* The tuner, its cache, and the choice that "auto" makes. */
#include "base/cache.h"
#include "plan/operation.h"
#include "plan/trial.h"
#include "support/guarded.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/sigmill-tuner-XXXXXX";
static sgm_device *cpu;

/* An operation whose candidates copy their input: slowly, quickly, wrongly, lazily or not at all.
 */
enum {
    SLOW,
    QUICK,
    WRONG,
    LAZY,
    BROKEN,
    FUSSY,
    HOPELESS,
};

static int runs;

static sgm_status run_copy(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    (void)queue;
    const int variant = solver->candidate->variant;
    runs++;
    if (variant == SLOW || variant == QUICK)
        usleep(variant == SLOW ? 20000 : 1000);
    if (variant != LAZY)
        sgm_view_copy(&piece->operands[0], &piece->operands[1]);
    if (variant == WRONG)
        *(float *)sgm_view_at(&piece->operands[1], 0, 0) += 1;
    return variant == BROKEN ? SGM_ERROR_DEVICE : SGM_OK;
}

static const char *declines_copy(const sgm_solver *solver)
{
    return solver->candidate->variant == FUSSY ? "it is fussy" : NULL;
}

static double estimate_copy(const sgm_solver *solver)
{
    return solver->candidate->variant == HOPELESS ? 1000 : 1;
}

#define COPY(name, variant)                                         \
    &(const sgm_candidate)                                          \
    {                                                               \
        name, variant, declines_copy, estimate_copy, NULL, run_copy \
    }

static const sgm_operation copy_operation = {
    .name = "test copy",
    .cpu_candidates = (const sgm_candidate *const[]){COPY("fussy", FUSSY), COPY("slow", SLOW),
                                                     COPY("quick", QUICK), COPY("lazy", LAZY),
                                                     COPY("wrong", WRONG), COPY("broken", BROKEN),
                                                     COPY("hopeless", HOPELESS), NULL},
    .kernels = (const char *const[]){NULL},
};

static sgm_plan *plan_copy(int64_t samples, double repeats, sgm_tune tune)
{
    const sgm_array shape = sgm_planar(NULL, SGM_F32, 2, samples);
    sgm_problem problem = {.operation = &copy_operation, .repeats = repeats};
    sgm_problem_add(&problem, &shape, false);
    sgm_problem_add(&problem, &shape, true);
    sgm_problem_set_cost(&problem, 1, SGM_F32);
    sgm_plan *plan = NULL;
    runs = 0;
    assert_ok(sgm_plan_create(cpu, &problem, NULL, tune, &plan));
    return plan;
}

static void check_choice(sgm_plan *plan, const char *choice, bool measured)
{
    assert_string_equal(sgm_plan_choice(plan), choice);
    assert_int_equal(runs > 0, measured);
    sgm_plan_free(plan);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static int cut_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)walk;
    return kind == FTW_F ? truncate(path, random_between(0, facts->st_size - 1)) : 0;
}

static int spoil_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)walk;
    FILE *file = kind == FTW_F ? fopen(path, "r+b") : NULL;
    if (!file)
        return 0;
    const long place = (long)random_between(0, facts->st_size - 1);
    fseek(file, place, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, place, SEEK_SET);
    fputc(byte ^ 1 << random_between(0, 7), file);
    return fclose(file);
}

static int empty_the_cache(void **state)
{
    (void)state;
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    unsetenv("SIGMILL_TUNE");
    return setenv("XDG_CACHE_HOME", folder, 1);
}

static void the_fastest_right_candidate_wins(void **state)
{
    (void)state;
    sgm_plan *plan = plan_copy(1000, 1, SGM_TUNE_NOW);
    assert_string_equal(sgm_plan_candidate(plan, 0)->declined, "it is fussy");
    assert_true(sgm_plan_candidate(plan, 1)->seconds > sgm_plan_candidate(plan, 2)->seconds);
    assert_non_null(strstr(sgm_plan_candidate(plan, 3)->declined, "differ"));
    assert_non_null(strstr(sgm_plan_candidate(plan, 4)->declined, "differ"));
    assert_non_null(strstr(sgm_plan_candidate(plan, 5)->declined, "failed"));
    assert_null(sgm_plan_candidate(plan, 6)->declined);
    assert_true(sgm_plan_candidate(plan, 6)->seconds == 0);
    assert_null(sgm_plan_candidate(plan, 7));
    check_choice(plan, "quick", true);
}

static void a_choice_is_kept_for_its_size_class(void **state)
{
    (void)state;
    check_choice(plan_copy(1000, 1, SGM_TUNE_AUTO), "slow", false);
    check_choice(plan_copy(1000, 1e9, SGM_TUNE_AUTO), "quick", true);
    check_choice(plan_copy(600, 1e9, SGM_TUNE_AUTO), "quick", false);
    check_choice(plan_copy(2000, 1, SGM_TUNE_AUTO), "slow", false);
    check_choice(plan_copy(1000, 1e9, SGM_TUNE_OFF), "slow", false);
    setenv("SIGMILL_TUNE", "off", 1);
    check_choice(plan_copy(1000, 1e9, SGM_TUNE_AUTO), "slow", false);
}

static bool holds(const char *key, const char *wanted)
{
    sgm_blob value = {0};
    const bool found = sgm_cache_read("test", key, &value);
    const bool right = found && strcmp(value.data, wanted) == 0;
    free(value.data);
    return right;
}

static void a_damaged_entry_is_a_miss(void **state)
{
    (void)state;
    for (int i = 0; i < 200; i++) {
        sgm_cache_write("test", "key", "value", 5);
        assert_true(holds("key", "value"));
        assert_int_equal(nftw(folder, i % 2 ? cut_entry : spoil_entry, 8, FTW_PHYS), 0);
        sgm_blob value;
        assert_false(sgm_cache_read("test", "key", &value));
    }
}

static void tuning_works_without_a_cache(void **state)
{
    (void)state;
    /* Not even root can make a folder in there. */
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    check_choice(plan_copy(1000, 1, SGM_TUNE_NOW), "quick", true);
    check_choice(plan_copy(1000, 1, SGM_TUNE_AUTO), "slow", false);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    check_choice(plan_copy(1000, 1, SGM_TUNE_NOW), "quick", true);
    check_choice(plan_copy(1000, 1, SGM_TUNE_AUTO), "slow", false);
}

static void racing_processes_never_see_half_an_entry(void **state)
{
    (void)state;
    static char value[50000];
    memset(value, 'v', sizeof value - 1);
    for (int i = 0; i < 8; i++) {
        if (fork() != 0)
            continue;
        bool right = true;
        for (int round = 0; round < 30; round++) {
            sgm_cache_write("test", "key", value, strlen(value));
            right &= holds("key", value);
        }
        _exit(!right);
    }
    for (int i = 0; i < 8; i++) {
        int outcome = -1;
        wait(&outcome);
        assert_int_equal(outcome, 0);
    }
}

static void auto_keeps_small_jobs_on_the_cpu_and_software_drivers_out(void **state)
{
    (void)state;
    sgm_device *device = NULL;
    sgm_device *chosen = NULL;
    assert_ok(sgm_device_open("auto", &device));
    assert_ok(sgm_device_resolve(device, &(sgm_cost){1e9, 1e8, 1e8, .float64 = false}, &chosen));
    assert_string_equal(chosen->info.backend, "cpu");
    assert_false(device->searched);
    assert_ok(sgm_device_resolve(device, &(sgm_cost){1e16, 1e9, 1e9, .float64 = false}, &chosen));
    assert_true(device->searched);
    assert_true(device->gpu ? chosen->info.is_gpu : chosen == device->host);
    sgm_buffer *buffer = NULL;
    assert_refused(sgm_buffer_create(device, 4, &buffer), SGM_ERROR_ARGUMENT, "name a device");
    sgm_device_close(device);
}

static sgm_device *device_for(sgm_device *device, const char *stages)
{
    sgm_signal *signal = NULL;
    sgm_pipeline *pipeline = NULL;
    assert_ok(sgm_signal_create(SGM_F32, 1, 10000000, 1, &signal));
    assert_ok(sgm_pipeline_create(device, signal, stages, NULL, &pipeline));
    sgm_device *chosen = sgm_pipeline_device(pipeline);
    sgm_pipeline_free(pipeline);
    sgm_signal_free(signal);
    return chosen;
}

/* A second CPU stands in for the GPU. */
static void auto_keeps_a_narrow_band_from_a_gpu_without_float64(void **state)
{
    (void)state;
    sgm_device *device = NULL;
    assert_ok(sgm_device_open_with("auto", &(sgm_device_options){sizeof(sgm_device_options), 1},
                                   &device));
    sgm_device *stand_in = NULL;
    assert_ok(sgm_device_open("cpu", &stand_in));
    device->gpu = stand_in;
    device->searched = true;
    device->gpu->info.has_float64 = false;
    assert_ptr_equal(device_for(device, "bandpass:0.1,0.2"), device->gpu);
    assert_ptr_equal(device_for(device, "bandpass:0.1,0.10001"), device->host);

    const sgm_array x = sgm_planar(NULL, SGM_F32, 1, 10000000);
    sgm_iir_options ringing = SGM_IIR_DEFAULTS;
    ringing.sections = (const double[]){1, 0, 0, 1, -1, 0.999999};
    ringing.section_count = 1;
    ringing.zero_phase = true;
    sgm_plan *plan = NULL;
    assert_ok(sgm_iir_plan(device, &x, &ringing, &plan));
    assert_ptr_equal(sgm_plan_device(plan), device->host);
    sgm_plan_free(plan);
    sgm_device_close(device);
}

static void bad_devices_are_refused(void **state)
{
    (void)state;
    sgm_device *device = NULL;
    assert_refused(sgm_device_open("gpu", &device), SGM_ERROR_SYNTAX, "use auto, cpu, cuda");
    assert_refused(sgm_device_open("auto:1", &device), SGM_ERROR_SYNTAX, "not a device");
    assert_refused(sgm_device_open("cpu:mmx", &device), SGM_ERROR_DEVICE, "no such device");
    assert_refused(sgm_device_open("cuda:99", &device), SGM_ERROR_DEVICE, "cuda:99 is unavailable");
    sgm_device_options options = SGM_DEVICE_DEFAULTS;
    options.threads = -1;
    assert_refused(sgm_device_open_with("cpu", &options, &device), SGM_ERROR_ARGUMENT, "threads");
    options.size = 0;
    assert_refused(sgm_device_open_with("cpu", &options, &device), SGM_ERROR_ARGUMENT, "DEFAULTS");
    assert_null(device);

    cpu->info.has_float64 = false;
    const sgm_array wide = sgm_planar(NULL, SGM_I32, 1, 1);
    sgm_plan *plan = NULL;
    assert_refused(sgm_convert_plan(cpu, &wide, &wide, NULL, &plan), SGM_ERROR_UNSUPPORTED,
                   "no float64");
    cpu->info.has_float64 = true;
}

static void every_real_candidate_passes_the_trial(void **state)
{
    sgm_plan *plans[5] = {0};
    const sgm_array x = sgm_interleaved(NULL, SGM_F32, 5, 30000);
    const sgm_array counts = sgm_planar(NULL, SGM_I16, 5, 30000);
    sgm_fir_options fir = {sizeof fir, NULL, SGM_TUNE_NOW, (const double[]){1, 2, 3},
                           .tap_count = 3};
    sgm_envelope_options envelope = {sizeof envelope, NULL, SGM_TUNE_NOW, .columns = 7,
                                     .length = -1};
    sgm_convert_options convert = {sizeof convert, .tune = SGM_TUNE_NOW};
    assert_ok(sgm_fir_plan(*state, &x, &fir, &plans[0]));
    assert_ok(sgm_envelope_plan(*state, &x, &envelope, &plans[1]));
    assert_ok(sgm_convert_plan(*state, &x, &counts, &convert, &plans[2]));
    const sgm_array row = sgm_planar(NULL, SGM_F32, 1, 1500);
    double taps[101];
    for (int k = 0; k < SGM_COUNT_OF(taps); k++)
        taps[k] = k % 7 - 3;
    fir.taps = taps;
    fir.tap_count = SGM_COUNT_OF(taps);
    assert_ok(sgm_fir_plan(*state, &row, &fir, &plans[3]));
    const sgm_array z = sgm_planar(NULL, SGM_C64, 5, 60);
    const sgm_fft_options fft = {sizeof fft, .tune = SGM_TUNE_NOW};
    assert_ok(sgm_fft_plan(*state, &z, &z, &fft, &plans[4]));
    for (int i = 0; i < SGM_COUNT_OF(plans); i++) {
        for (int j = 0; sgm_plan_candidate(plans[i], j); j++) {
            const sgm_candidate_info *info = sgm_plan_candidate(plans[i], j);
            const char *why = info->declined ? info->declined : "";
            const bool may_be_hopeless = i == 0 && strstr(info->name, "fft"); /* for so few taps */
            check(*why || info->seconds > 0 || may_be_hopeless, "%s was not tried", info->name);
            check(!strstr(why, "differ") && !strstr(why, "failed"), "%s: %s", info->name, why);
        }
        sgm_plan_free(plans[i]);
    }
}

static void a_trial_is_small_even_if_the_outputs_are_few(void **state)
{
    (void)state;
    const sgm_array x = sgm_planar(NULL, SGM_F32, 20000, 400000);
    sgm_upfirdn_options options = SGM_UPFIRDN_DEFAULTS;
    options.tune = SGM_TUNE_OFF;
    options.taps = (const double[]){1, 2, 1};
    options.tap_count = 3;
    options.down = 200;
    sgm_plan *plan = NULL;
    assert_ok(sgm_upfirdn_plan(cpu, &x, &options, &plan));
    sgm_trial trial;
    assert_ok(sgm_trial_open(&plan->solver, &trial));
    assert_in_range(sgm_view_bytes(trial.piece.operands), 1, 64 << 20);
    sgm_trial_close(&trial);
    sgm_plan_free(plan);
}

static void a_trial_of_many_interleaved_rows_is_long_enough_for_transforms(void **state)
{
    (void)state;
    static const double taps[513] = {1};
    const sgm_array x = sgm_interleaved(NULL, SGM_F32, 385, 100000);
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.tune = SGM_TUNE_OFF;
    options.taps = taps;
    options.tap_count = SGM_COUNT_OF(taps);
    sgm_plan *plan = NULL;
    assert_ok(sgm_fir_plan(cpu, &x, &options, &plan));
    sgm_trial trial;
    assert_ok(sgm_trial_open(&plan->solver, &trial));
    assert_true(trial.piece.operands[1].samples > 16 * options.tap_count);
    sgm_trial_close(&trial);
    sgm_plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest on_devices[] = {
        cmocka_unit_test(every_real_candidate_passes_the_trial),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_fastest_right_candidate_wins, empty_the_cache),
        cmocka_unit_test_setup(a_choice_is_kept_for_its_size_class, empty_the_cache),
        cmocka_unit_test_setup(a_damaged_entry_is_a_miss, empty_the_cache),
        cmocka_unit_test_setup(racing_processes_never_see_half_an_entry, empty_the_cache),
        cmocka_unit_test(auto_keeps_small_jobs_on_the_cpu_and_software_drivers_out),
        cmocka_unit_test(auto_keeps_a_narrow_band_from_a_gpu_without_float64),
        cmocka_unit_test(bad_devices_are_refused),
        cmocka_unit_test(a_trial_is_small_even_if_the_outputs_are_few),
        cmocka_unit_test(a_trial_of_many_interleaved_rows_is_long_enough_for_transforms),
        cmocka_unit_test_setup(tuning_works_without_a_cache, empty_the_cache),
    };
    int failed = run_on_devices(on_devices, SGM_COUNT_OF(on_devices)) == 1;
    if (!mkdtemp(folder) || sgm_device_open("cpu", &cpu) != SGM_OK)
        return 1;
    failed += cmocka_run_group_tests(tests, NULL, NULL);
    empty_the_cache(NULL);
    sgm_device_close(cpu);
    return failed;
}
