/* PeacoQC's first three steps: the bins, each channel's density in each, and its peaks. */
#include "base/memory.h"
#include "base/progress.h"
#include "cytometry/run.h"
#include "cytometry/stage.h"
#include "ops/density/density.h"
#include "sigmill/statistics.h"

#include <float.h>
#include <string.h>

/* Fewer values than this have no peaks. */
#define LEAST_VALUES 3

#define POINTS 512

/* Enough for most densities. A batch with more peaks is run again, with room for them. */
#define FIRST_PEAK_ROOM 8

/* The events in a bin, for judging the work before the bins are known. */
#define USUAL_BIN 4096

/* Tiny bins would otherwise make a batch's results far larger than its events. */
#define MOST_SETS_A_BATCH 65536

/* A plan of densities with its outputs, for the sets of one batch. */
typedef struct pass {
    sgm_density_options options;
    sgm_plan *plan;
    int64_t room; /* sets for each channel */
    double *summaries, *peaks;
} pass;

typedef struct search {
    sgm_qc_run *run;
    sgm_device *device;
    sgm_event_stage stage;
    pass peaks, medians;  /* the second only with remove_zeros */
    double *least, *most; /* each channel's extremes */
} search;

static void close_pass(pass *own)
{
    sgm_plan_free(own->plan);
    free(own->summaries);
    free(own->peaks);
    *own = (pass){.options = own->options};
}

/* For summaries alone: a curve that starts past its end is not worked out. */
static sgm_density_options options_for(int64_t segment, int64_t hop, bool skip_zeros)
{
    sgm_density_options options = SGM_DENSITY_DEFAULTS;
    options.segment = segment;
    options.hop = hop;
    options.skip_zeros = skip_zeros;
    options.points = POINTS;
    options.curves = false;
    options.from = DBL_MAX;
    return options;
}

static sgm_status make_plan(const sgm_event_array *events, sgm_device *device, pass *own)
{
    const sgm_array shape = sgm_planar(NULL, SGM_F64, events->count, events->all.samples);
    const sgm_array placed = events->all.buffer ? sgm_in_buffer(shape, events->all.buffer) : shape;
    return sgm_density_plan(device, &placed, &own->options, &own->plan);
}

static sgm_status open_pass(const search *job, pass *own, sgm_density_options options)
{
    close_pass(own);
    own->options = options;
    const sgm_event_array *events = &job->run->events;
    const int64_t batch = sgm_event_stage_batch(&job->stage);
    const int64_t fit =
        batch >= events->all.samples ? INT64_MAX : (batch - options.segment) / options.hop + 1;
    own->room = sgm_clamp(sgm_min(fit, MOST_SETS_A_BATCH / events->count), 1,
                          sgm_divide_up(events->all.samples, options.hop));
    const int64_t sets = events->count * own->room;
    own->summaries = sgm_allocate_samples(sets * SGM_DENSITY_FIELDS, sizeof(double));
    own->peaks =
        sgm_allocate_samples(sets * options.peak_room * SGM_DENSITY_PEAK_FIELDS, sizeof(double));
    if (!own->summaries || !own->peaks)
        return SGM_ERROR_MEMORY;
    return make_plan(events, job->device, own);
}

/* The outputs are then [channels, these sets, ...]. */
static sgm_status run_pass(search *job, const pass *own, sgm_range sets)
{
    const sgm_event_array *events = &job->run->events;
    const sgm_density_options *options = &own->options;
    const sgm_range needed = {
        sets.begin * options->hop,
        sgm_min((sets.end - 1) * options->hop + options->segment, events->all.samples)};
    sgm_array input;
    SGM_TRY(sgm_event_stage_load(&job->stage, needed, &input));
    const int64_t summaries[] = {events->count, sgm_range_size(sets), SGM_DENSITY_FIELDS};
    const int64_t peaks[] = {events->count, sgm_range_size(sets), options->peak_room,
                             SGM_DENSITY_PEAK_FIELDS};
    const sgm_array outputs[] = {sgm_dense(own->summaries, SGM_F64, 3, summaries),
                                 sgm_dense(own->peaks, SGM_F64, 4, peaks)};
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = outputs;
    call.output_count = options->peak_room ? 2 : 1;
    return sgm_submit(own->plan, &call);
}

/* The first channel that has the fewest values other than zero, and their number. */
typedef struct sparsest {
    int64_t channel, others;
} sparsest;

/* Without zeros, the sparsest channel must still fill its bins. */
static double most_bins(const sgm_peacoqc_options *options, sparsest found)
{
    return fmin((double)options->max_bins, (double)found.others / (double)options->min_cells);
}

/* `counts` has room for two numbers for each channel: its other values so far, and its zeros in a
 * batch. Counting ends as soon as every channel fills max_bins, which in a long run is early. */
static sgm_status count_others(search *job, const sgm_plan *plan, int64_t *counts, sparsest *found)
{
    const sgm_event_array *events = &job->run->events;
    const sgm_peacoqc_options *options = &job->run->options;
    const sgm_array zeros = sgm_planar(counts + events->count, SGM_I64, events->count, 1);
    const int64_t batch = sgm_event_stage_batch(&job->stage);
    sgm_range range = {0, 0};
    while (range.end < events->all.samples &&
           most_bins(options, *found) < (double)options->max_bins) {
        range = (sgm_range){range.end, sgm_min(range.end + batch, events->all.samples)};
        sgm_array input;
        SGM_TRY(sgm_event_stage_load(&job->stage, range, &input));
        SGM_TRY(sgm_run(plan, &input, &zeros));
        for (int64_t c = 0; c < events->count; c++) {
            counts[c] += sgm_range_size(range) - counts[events->count + c];
            if (c == 0 || counts[c] < found->others)
                *found = (sparsest){c, counts[c]};
        }
        SGM_TRY(sgm_report(options->progress, options->user, 0));
    }
    return SGM_OK;
}

static sgm_status find_sparsest(search *job, sparsest *found)
{
    const sgm_event_array *events = &job->run->events;
    sgm_histogram_options zeros = SGM_HISTOGRAM_DEFAULTS;
    zeros.bins = 1;
    zeros.low = 0;
    zeros.high = DBL_MIN;
    const sgm_array shape = sgm_planar(NULL, SGM_F64, events->count, events->all.samples);
    sgm_plan *plan = NULL;
    SGM_TRY(sgm_histogram_plan(job->device, &shape, &zeros, &plan));
    int64_t *counts = sgm_allocate(2 * events->count, sizeof *counts);
    const sgm_status status = counts ? count_others(job, plan, counts, found) : SGM_ERROR_MEMORY;
    free(counts);
    sgm_plan_free(plan);
    return status;
}

static sgm_status limit_bins(search *job, double *bins)
{
    const sgm_qc_run *run = job->run;
    sparsest found = {0, 0};
    SGM_TRY(find_sparsest(job, &found));
    if (found.others == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s has no values but zeros, so remove_zeros leaves no bins; leave that "
                        "channel out",
                        sgm_qc_name_of(run, found.channel).text);
    *bins = most_bins(&run->options, found);
    return SGM_OK;
}

static sgm_status choose_bins(search *job)
{
    const sgm_peacoqc_options *options = &job->run->options;
    sgm_peacoqc_result *result = &job->run->result;
    double bins = (double)options->max_bins;
    if (options->remove_zeros)
        SGM_TRY(limit_bins(job, &bins));
    const double wanted = ceil((double)result->event_count / bins * 2);
    const int64_t steps = (int64_t)fmin(wanted, (double)SGM_MAX_POSITION / 2) / options->step + 1;
    result->events_per_bin = sgm_max(options->min_cells, options->step * steps);
    result->hop = result->events_per_bin / 2;
    result->bin_count = sgm_divide_up(result->event_count, result->hop);
    return SGM_OK;
}

static sgm_status add_position(sgm_qc_run *run, sgm_bin_peaks *bin, double position)
{
    if (run->position_count == run->position_room) {
        run->position_room = 2 * run->position_room + POINTS;
        double *more = sgm_allocate_samples(run->position_room, sizeof *more);
        if (!more)
            return SGM_ERROR_MEMORY;
        if (run->positions)
            memcpy(more, run->positions, (size_t)run->position_count * sizeof *more);
        free(run->positions);
        run->positions = more;
    }
    run->positions[run->position_count++] = position;
    bin->count++;
    return SGM_OK;
}

static sgm_status keep_peaks(sgm_qc_run *run, const double *summary, const double *peaks,
                             sgm_bin_peaks *bin)
{
    bin->first = run->position_count;
    if (summary[SGM_DENSITY_COUNT] < LEAST_VALUES || summary[SGM_DENSITY_PEAKS] == 0)
        return SGM_OK;
    const double from = summary[SGM_DENSITY_FROM];
    const double to = summary[SGM_DENSITY_TO];
    /* Equal values tie the two middle points. The first is the peak, however a device rounds. */
    if (summary[SGM_DENSITY_MIN] == summary[SGM_DENSITY_MAX])
        return add_position(
            run, bin, from + sgm_rounded_product(POINTS / 2.0 - 1, (to - from) / (POINTS - 1)));
    for (int64_t i = 0; i < (int64_t)summary[SGM_DENSITY_PEAKS]; i++)
        SGM_TRY(
            add_position(run, bin, peaks[i * SGM_DENSITY_PEAK_FIELDS + SGM_DENSITY_PEAK_POSITION]));
    /* In R, a peak at the second point brings one at the last with it. With a threshold of 1 no
     * point is a peak, and this one only stands in as the highest. */
    if (peaks[SGM_DENSITY_PEAK_POINT] == 1 && run->options.peak_removal < 1)
        return add_position(run, bin, to);
    return SGM_OK;
}

static sgm_status find_all_peaks(search *job, sgm_range bins)
{
    pass *own = &job->peaks;
    SGM_TRY(run_pass(job, own, bins));
    double most = 0;
    for (int64_t i = 0; i < job->run->events.count * sgm_range_size(bins); i++)
        most = fmax(most, own->summaries[i * SGM_DENSITY_FIELDS + SGM_DENSITY_PEAKS]);
    if ((int64_t)most <= own->options.peak_room)
        return SGM_OK;
    sgm_density_options roomier = own->options;
    roomier.peak_room = 2 * (int64_t)most;
    SGM_TRY(open_pass(job, own, roomier));
    return run_pass(job, own, bins);
}

static sgm_status search_batch(search *job, sgm_range bins)
{
    sgm_qc_run *run = job->run;
    SGM_TRY(find_all_peaks(job, bins));
    const pass *with_zeros = run->options.remove_zeros ? &job->medians : &job->peaks;
    if (run->options.remove_zeros)
        SGM_TRY(run_pass(job, with_zeros, bins));
    const int64_t peak_fields = job->peaks.options.peak_room * SGM_DENSITY_PEAK_FIELDS;
    for (int64_t i = 0; i < run->events.count * sgm_range_size(bins); i++) {
        const int64_t c = i / sgm_range_size(bins);
        const int64_t at = c * run->result.bin_count + bins.begin + i % sgm_range_size(bins);
        SGM_TRY(keep_peaks(run, job->peaks.summaries + i * SGM_DENSITY_FIELDS,
                           job->peaks.peaks + i * peak_fields, &run->peaks[at]));
        const double *summary = with_zeros->summaries + i * SGM_DENSITY_FIELDS;
        run->medians[at] = summary[SGM_DENSITY_MEDIAN];
        job->least[c] = fmin(job->least[c], summary[SGM_DENSITY_MIN]);
        job->most[c] = fmax(job->most[c], summary[SGM_DENSITY_MAX]);
    }
    return SGM_OK;
}

static sgm_status prepare(search *job)
{
    sgm_qc_run *run = job->run;
    const int64_t channels = run->events.count;
    run->medians = sgm_qc_allocate(run, channels * run->result.bin_count, sizeof *run->medians);
    run->peaks = sgm_allocate(channels * run->result.bin_count, sizeof *run->peaks);
    run->is_constant = sgm_allocate(channels, sizeof *run->is_constant);
    job->least = sgm_allocate(channels, sizeof *job->least);
    job->most = sgm_allocate(channels, sizeof *job->most);
    if (!run->medians || !run->peaks || !run->is_constant || !job->least || !job->most)
        return SGM_ERROR_MEMORY;
    for (int64_t c = 0; c < channels; c++)
        job->least[c] = job->most[c] = NAN;

    sgm_density_options options = options_for(run->result.events_per_bin, run->result.hop, false);
    if (run->options.remove_zeros)
        SGM_TRY(open_pass(job, &job->medians, options));
    options.from = NAN;
    options.skip_zeros = run->options.remove_zeros;
    options.peak_threshold = run->options.peak_removal;
    options.peak_room = FIRST_PEAK_ROOM;
    return open_pass(job, &job->peaks, options);
}

static sgm_status search_bins(search *job)
{
    sgm_qc_run *run = job->run;
    SGM_TRY(sgm_event_stage_open(&job->stage, job->device, &run->events));
    SGM_TRY(choose_bins(job));
    SGM_TRY(prepare(job));
    const int64_t total = run->result.bin_count;
    for (sgm_range bins = {0, 0}; bins.end < total;) {
        bins = (sgm_range){bins.end, sgm_min(bins.end + job->peaks.room, total)};
        SGM_TRY(search_batch(job, bins));
        SGM_TRY(
            sgm_report(run->options.progress, run->options.user, (double)bins.end / (double)total));
    }
    for (int64_t c = 0; c < run->events.count; c++)
        run->is_constant[c] = job->least[c] == job->most[c];
    return SGM_OK;
}

sgm_status sgm_qc_find_peaks(sgm_qc_run *run, sgm_device *device)
{
    /* Every event is in two bins. A plan with that much work settles where "auto" goes. */
    pass whole = {.options = options_for(USUAL_BIN, USUAL_BIN / 2, false)};
    SGM_TRY(make_plan(&run->events, device, &whole));
    search job = {.run = run, .device = sgm_plan_device(whole.plan)};
    const sgm_status status = search_bins(&job);
    close_pass(&job.peaks);
    close_pass(&job.medians);
    free(job.least);
    free(job.most);
    sgm_event_stage_close(&job.stage);
    close_pass(&whole);
    return status;
}
