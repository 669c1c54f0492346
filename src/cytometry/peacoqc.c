/* PeacoQC: its parameters, the order of its steps, and the last ones, which are short. */
#include "base/memory.h"
#include "cytometry/run.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A trend is judged on averages over so many bins to each side. */
#define TREND_REACH 25

/* Counts of events and bins stay below this, which keeps the bins' arithmetic in range. */
#define MOST_COUNT ((int64_t)1 << 40)

static sgm_status check_count(const char *name, int64_t value, int64_t least)
{
    if (value >= least && value <= MOST_COUNT)
        return SGM_OK;
    return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %" PRId64 "; it must be %" PRId64 " to 2^40", name,
                    value, least);
}

static sgm_status check_options(const sgm_peacoqc_options *options)
{
    if ((unsigned)options->determine_good_cells > SGM_PEACOQC_MAD_ONLY)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "determine_good_cells is %d, which is not an sgm_peacoqc_mode",
                        (int)options->determine_good_cells);
    SGM_TRY(sgm_check_between("mad", options->mad, 0, INFINITY));
    SGM_TRY(sgm_check_between("it_limit", options->it_limit, 0, INFINITY));
    SGM_TRY(check_count("consecutive_bins", options->consecutive_bins, 0));
    SGM_TRY(check_count("min_cells", options->min_cells, 1));
    SGM_TRY(check_count("max_bins", options->max_bins, 1));
    SGM_TRY(check_count("step", options->step, 1));
    SGM_TRY(check_count("force_it", options->force_it, 0));
    SGM_TRY(sgm_check_between("peak_removal", options->peak_removal, 0, 1));
    return sgm_check_between("min_nr_bins_peakdetection", options->min_nr_bins_peakdetection, 0,
                             100);
}

static sgm_trend trend_of(const double *medians, int64_t bins)
{
    double highest = -INFINITY;
    double lowest = INFINITY;
    int64_t at_highest = 0;
    int64_t at_lowest = 0;
    for (int64_t j = 0; j < bins; j++) {
        double sum = 0;
        double count = 0;
        for (int64_t i = sgm_max(j - TREND_REACH, 0); i <= j + TREND_REACH && i < bins; i++) {
            sum += isnan(medians[i]) ? 0 : medians[i];
            count += !isnan(medians[i]);
        }
        const double average = count > 0 ? sum / count : NAN;
        highest = fmax(highest, average);
        lowest = fmin(lowest, average);
        at_highest += average == highest;
        at_lowest += average == lowest;
    }
    if (4 * at_highest > 3 * bins)
        return SGM_TREND_INCREASING;
    return 4 * at_lowest > 3 * bins ? SGM_TREND_DECREASING : SGM_TREND_NONE;
}

static sgm_status describe_channels(sgm_qc_run *run)
{
    const int64_t bins = run->result.bin_count;
    for (int64_t c = 0; c < run->events.count; c++) {
        const double *medians = run->medians + c * bins;
        const sgm_trend trend = run->is_constant[c] ? SGM_TREND_NONE : trend_of(medians, bins);
        run->channels[c] = (sgm_peacoqc_channel){sgm_events_row(&run->events, c), trend, medians};
        if (trend != SGM_TREND_NONE)
            SGM_TRY(sgm_qc_warn(run, "%s has %s trend", sgm_qc_name_of(run, c).text,
                                trend == SGM_TREND_INCREASING ? "an increasing" : "a decreasing"));
    }
    return SGM_OK;
}

static sgm_status isolate_if_wanted(sgm_qc_run *run)
{
    if (run->options.determine_good_cells == SGM_PEACOQC_MAD_ONLY)
        return SGM_OK;
    if (run->result.bin_count >= run->options.force_it)
        return sgm_qc_isolate(run);
    return sgm_qc_warn(
        run, "no isolation tree was grown: there are %" PRId64 " bins, and force_it is %" PRId64,
        run->result.bin_count, run->options.force_it);
}

static void reject_short_runs(sgm_qc_run *run)
{
    const int64_t bins = run->result.bin_count;
    for (sgm_range good = {0, 0}; good.begin < bins; good.begin = ++good.end) {
        while (good.end < bins && run->verdicts[good.end] == SGM_BIN_GOOD)
            good.end++;
        if (sgm_range_size(good) < run->options.consecutive_bins)
            memset(run->verdicts + good.begin, SGM_BIN_SHORT_RUN, (size_t)sgm_range_size(good));
    }
    run->result.percent_consecutive = sgm_qc_percent(run, run->verdicts, SGM_BIN_SHORT_RUN);
}

static sgm_status make_mask(sgm_qc_run *run)
{
    sgm_peacoqc_result *result = &run->result;
    uint8_t *good = sgm_qc_allocate(run, result->event_count, sizeof *good);
    if (!good)
        return SGM_ERROR_MEMORY;
    /* The events between the end of one bad bin and the start of the next are good. */
    int64_t from = 0;
    for (int64_t j = 0; j <= result->bin_count; j++) {
        const bool is_end = j == result->bin_count;
        if (!is_end && run->verdicts[j] == SGM_BIN_GOOD)
            continue;
        const sgm_range bad = is_end ? (sgm_range){result->event_count, 0} : sgm_qc_bin(run, j);
        const int64_t count = sgm_max(bad.begin - from, 0);
        memset(good + from, 1, (size_t)count);
        result->good_count += count;
        from = bad.end;
    }
    result->good = good;
    result->percent_removed =
        (double)(result->event_count - result->good_count) / (double)result->event_count * 100;
    return SGM_OK;
}

static sgm_status run_steps(sgm_qc_run *run, sgm_device *device)
{
    sgm_peacoqc_result *result = &run->result;
    result->event_count = run->events.all.samples;
    result->channel_count = run->events.count;
    result->percent_it = result->percent_mad = NAN;
    SGM_TRY(sgm_qc_find_peaks(run, device));

    const int64_t channels = result->channel_count;
    result->verdicts = run->verdicts = sgm_qc_allocate(run, result->bin_count, 1);
    result->channels = run->channels = sgm_qc_allocate(run, channels, sizeof *run->channels);
    result->warnings = run->warnings = sgm_qc_allocate(run, 2 * channels + 1, sizeof(char *));
    if (!run->verdicts || !run->channels || !run->warnings)
        return SGM_ERROR_MEMORY;
    SGM_TRY(sgm_qc_make_columns(run));
    SGM_TRY(describe_channels(run));
    SGM_TRY(isolate_if_wanted(run));
    SGM_TRY(sgm_qc_reject_outliers(run));
    reject_short_runs(run);
    return make_mask(run);
}

sgm_status sgm_peacoqc(sgm_device *device, const sgm_array *events,
                       const sgm_peacoqc_options *options, sgm_peacoqc_result **result)
{
    SGM_REQUIRE(result);
    *result = NULL;
    SGM_REQUIRE(device);
    sgm_peacoqc_options own = SGM_PEACOQC_DEFAULTS;
    SGM_TRY(sgm_read_options(&own, sizeof own, options));
    SGM_TRY(check_options(&own));
    sgm_event_array chosen;
    SGM_TRY(sgm_events_open(events, own.channels, own.channel_count, &chosen));
    if (chosen.all.samples == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "there are no events, and so no bins to judge");

    sgm_qc_run *run = sgm_allocate(1, sizeof *run);
    if (!run)
        return SGM_ERROR_MEMORY;
    run->options = own;
    run->events = chosen;
    const sgm_status status = run_steps(run, device);
    free(run->is_constant);
    free(run->peaks);
    free(run->positions);
    if (status == SGM_OK)
        *result = &run->result;
    else
        sgm_peacoqc_result_free(&run->result);
    return status;
}
