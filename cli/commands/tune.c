#include "bench/rows.h"
#include "shell/devices.h"

#include <stdlib.h>

/* A sound file, a tetrode drive or an EEG cap, and a probe. */
static const int64_t common_channels[] = {2, 64, 384};
static const sgm_type common_types[] = {SGM_F32, SGM_F64};
static const sgm_layout common_layouts[] = {SGM_PLANAR, SGM_INTERLEAVED};
enum {
    COMMON_SAMPLES = 1 << 19
};

static const command_option options[] = {
    {"device", "NAME", "what to tune; auto is the first GPU, or else the CPU",
     INTO(device, OPTION_TEXT), .fallback = "auto"},
    {"threads", "N", "host threads (default one for each processor)", INTO(threads, OPTION_INTEGER),
     .most = MAX_THREADS},
    {0},
};

static void print_candidates(const row *entry, const sgm_plan *plan)
{
    printf("  %s: %s\n", row_name(entry).text, sgm_plan_choice(plan));
    for (int i = 0; sgm_plan_candidate(plan, i); i++) {
        const sgm_candidate_info *candidate = sgm_plan_candidate(plan, i);
        printf("    %-20s ", candidate->name);
        if (candidate->declined)
            printf("declines: %s\n", candidate->declined);
        else if (candidate->seconds > 0)
            printf("%10.4f ms\n", 1e3 * candidate->seconds);
        else
            puts("not timed");
    }
    fflush(stdout);
}

static outcome tune_workload(sgm_device *device, const row *rows, const workload *load)
{
    printf("\n%s\n", workload_phrase(load).text);
    for (const row *entry = rows; entry->name; entry++) {
        if (!entry->kind->plan || entry->flags & ON_HOST)
            continue;
        problem task = {.size = entry->size, .tune = SGM_TUNE_NOW};
        entry->kind->shape(load, &task);
        sgm_plan *plan = NULL;
        TRY(entry->kind->plan(device, &task, &plan));
        print_candidates(entry, plan);
        sgm_plan_free(plan);
    }
    return DONE;
}

/* An option that fixes a property leaves one of its common values to go through. */
static outcome tune_workloads(const settings *asked, sgm_device *device, const row *rows)
{
    const sgm_device_info *info = sgm_device_describe(device);
    const int counts = asked->channel_count ? 1 : COUNT_OF(common_channels);
    const int types = asked->workload_type || !info->has_float64 ? 1 : COUNT_OF(common_types);
    const int layouts = asked->layout ? 1 : COUNT_OF(common_layouts);
    puts(phrase_of("Tuning %s (%s)", info->name, info->model).text);
    for (int i = 0; i < counts * types * layouts; i++) {
        const workload common = {common_channels[i / layouts / types], COMMON_SAMPLES,
                                 common_types[i / layouts % types], common_layouts[i % layouts]};
        const workload load = asked_workload(asked, common);
        TRY(tune_workload(device, rows, &load));
    }
    return DONE;
}

static outcome run(const settings *asked)
{
    row *rows = NULL;
    sgm_device *device = NULL;
    outcome result = choose_rows(asked, &rows);
    if (result == DONE)
        result = open_device(measured_device(asked->device).text, asked->threads, &device);
    if (result == DONE)
        result = tune_workloads(asked, device, rows);
    sgm_device_close(device);
    free(rows);
    return result;
}

const command tune_command = {
    .name = "tune",
    .usage = "[ROW...]",
    .summary = "measure the candidates now, and remember the fastest",
    .details = "Times each operation's candidates on a device, and stores the choices in the cache "
               "for later runs. It goes through 2, 64 and 384 channels of 2^19 samples, in both "
               "layouts and precisions; an option fixes one of these. Rows are named as for bench.",
    .example = "sigmill tune --device cuda fir-255 --channel-count 385",
    .takes_more = true,
    .options = {options, workload_options},
    .run = run,
};
