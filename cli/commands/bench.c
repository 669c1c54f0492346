#include "bench/results.h"
#include "shell/devices.h"
#include "shell/progress.h"

#include <stdlib.h>
#include <string.h>

/* Both are far larger than their device's caches. */
static const workload gpu_workload = {384, 1 << 19, SGM_F32, SGM_PLANAR};
static const workload cpu_workload = {64, 1 << 19, SGM_F32, SGM_PLANAR};

/* So small that a first call's time is all start-up. */
static const workload cold_workload = {4, 1 << 14, SGM_F32, SGM_PLANAR};

static const command_option options[] = {
    {"json", NULL, "print a JSON object", INTO(json, OPTION_FLAG)},
    {"device", "NAME", "what to measure; auto is the first GPU, or else the CPU",
     INTO(device, OPTION_TEXT), .fallback = "auto"},
    {"threads", "N", "host threads (default 1 on the CPU, and all to feed a GPU)",
     INTO(threads, OPTION_INTEGER), .least = 1, .most = MAX_THREADS},
    {"candidate", "NAME", "time this candidate, in the rows that it accepts",
     INTO(candidate, OPTION_TEXT)},
    {"all-candidates", NULL, "time every candidate that accepts a row",
     INTO(all_candidates, OPTION_FLAG)},
    {"seconds", "S", "about the most to spend on checking a row, and again on timing it",
     INTO(seconds, OPTION_NUMBER), .fallback = "1"},
    {0},
};

typedef struct benchmark {
    const settings *asked;
    row *rows;
    sgm_device *device;
    workload load;
    results table;
    int forced_rows;
} benchmark;

static outcome measure(benchmark *bench, trial *test, const sgm_plan *plan, bool is_chosen)
{
    double seconds = 0;
    TRY(check_result(test, plan, bench->asked->seconds));
    TRY(median_time(test, plan, bench->asked->seconds, &seconds));
    add_result(&bench->table, test, plan ? sgm_plan_choice(plan) : NULL, is_chosen, seconds);
    return DONE;
}

/* `usual` is the plan that is made when no candidate is named. */
static outcome measure_candidates(benchmark *bench, trial *test, const sgm_plan *usual)
{
    const char *wanted = bench->asked->candidate;
    for (int i = 0; sgm_plan_candidate(usual, i); i++) {
        const sgm_candidate_info *candidate = sgm_plan_candidate(usual, i);
        if (wanted && strcmp(wanted, candidate->name) != 0)
            continue;
        if (wanted && candidate->declined)
            warning("%s declines %s: %s", wanted, row_name(test->entry).text, candidate->declined);
        if (candidate->declined)
            continue;
        sgm_plan *plan = NULL;
        TRY(plan_trial(test, candidate->name, &plan));
        const outcome result =
            measure(bench, test, plan, strcmp(candidate->name, sgm_plan_choice(usual)) == 0);
        sgm_plan_free(plan);
        TRY(result);
        bench->forced_rows++;
    }
    return DONE;
}

static outcome measure_row(benchmark *bench, const row *entry)
{
    const bool forcing = bench->asked->candidate || bench->asked->all_candidates;
    trial test;
    sgm_plan *plan = NULL;
    outcome result = open_trial(bench->device, entry, &bench->load, &test);
    if (result == DONE)
        result = plan_trial(&test, NULL, &plan);
    if (result == DONE)
        result = plan && forcing ? measure_candidates(bench, &test, plan)
                                 : measure(bench, &test, plan, true);
    close_trial(&test);
    sgm_plan_free(plan);
    return result;
}

/* Planning and running one small filter from host to host, with the disk cache as it is. */
static outcome time_first_call(sgm_device *device, double *seconds)
{
    row entry = fir_rows[0];
    entry.flags = ON_HOST;
    trial test;
    sgm_plan *plan = NULL;
    outcome result = open_trial(device, &entry, &cold_workload, &test);
    const double start = clock_seconds();
    if (result == DONE)
        result = plan_trial(&test, NULL, &plan);
    if (result == DONE)
        result = time_calls(&test, plan, 1, seconds);
    *seconds = clock_seconds() - start;
    close_trial(&test);
    sgm_plan_free(plan);
    return result;
}

static outcome start(benchmark *bench)
{
    const settings *asked = bench->asked;
    const double before = clock_seconds();
    const phrase name = measured_device(asked->device);
    const bool is_cpu = strncmp(name.text, "cpu", strlen("cpu")) == 0;
    const int64_t threads = asked->threads == 0 && is_cpu ? 1 : asked->threads;
    TRY(open_device(name.text, threads, &bench->device));
    cold_start cold = {.open_seconds = clock_seconds() - before};
    TRY(time_first_call(bench->device, &cold.first_call_seconds));
    const bool is_gpu = sgm_device_describe(bench->device)->is_gpu;
    bench->load = asked_workload(asked, is_gpu ? gpu_workload : cpu_workload);
    begin_results(&bench->table, asked->json, bench->device, threads, &bench->load, cold);
    return DONE;
}

static outcome measure_all(benchmark *bench)
{
    const settings *asked = bench->asked;
    if (asked->candidate && asked->all_candidates)
        return misuse("--candidate and --all-candidates exclude each other; give one");
    TRY(choose_rows(asked, &bench->rows));
    TRY(start(bench));
    TRY(measure_row(bench, &copy_rows[0]));
    for (const row *entry = bench->rows; entry->name; entry++) {
        const bool is_the_copy = strcmp(entry->name, copy_rows[0].name) == 0;
        if (!is_the_copy && (!(entry->flags & ON_HOST) || has_own_memory(bench->device)))
            TRY(measure_row(bench, entry));
    }
    if (asked->candidate && bench->forced_rows == 0)
        return fail("--candidate %s ran in no row; --all-candidates shows those that do",
                    asked->candidate);
    return asked->json ? print_json(json_incref(bench->table.document)) : DONE;
}

static outcome run(const settings *asked)
{
    benchmark bench = {.asked = asked};
    const outcome result = measure_all(&bench);
    json_decref(bench.table.document);
    sgm_device_close(bench.device);
    free(bench.rows);
    return result;
}

const command bench_command = {
    .name = "bench",
    .usage = "[ROW...]",
    .summary = "time the operations against a plain copy",
    .details = "Checks each operation's output on noise, warms it up, and prints its median time "
               "against a copy timed in the same run. The workload is 384 x 2^19 float32 samples "
               "on a GPU, and 64 x 2^19 on the CPU. A ROW is a name, the start of one (fir), or "
               "one with another size (fir-255).",
    .example = "sigmill bench --device cuda fir envelope-2048",
    .takes_more = true,
    .options = {options, workload_options},
    .run = run,
};
