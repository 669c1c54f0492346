#include "files/input.h"
#include "files/values.h"
#include "sigmill/statistics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOMENT_COLUMNS = 5,
    NUMBER_WIDTH = 13,
    BAR_LENGTH = 40
};

static const command_option options[] = {
    {"json", NULL, "print a JSON object", INTO(json, OPTION_FLAG)},
    {"moments", NULL, "leave out the median, MAD and noise, which take several passes",
     INTO(for_stats.moments, OPTION_FLAG)},
    {"quantiles", "P,P,...", "add the quantiles at these shares, from 0 to 1",
     INTO(for_stats.quantiles, OPTION_TEXT)},
    {"bins", "N", "add a histogram of so many bins", INTO(for_stats.bins, OPTION_INTEGER),
     .least = 1, .most = SGM_MAX_BINS},
    {"range", "LO,HI", "what the bins cover, instead of each channel's min to max",
     INTO(for_stats.range, OPTION_RANGE)},
    {0},
};

static const char *const column_names[] = {"mean", "variance", "rms", "min",
                                           "max",  "median",   "mad", "noise"};

typedef struct findings {
    sgm_statistics of;
    sgm_signal *rows; /* which names them */
    int64_t samples;
    double shares[SGM_MAX_QUANTILES];
} findings;

static int column_count(const findings *found)
{
    return found->of.medians ? COUNT_OF(column_names) : MOMENT_COLUMNS;
}

static double value_at(const findings *found, int64_t row, int column)
{
    const sgm_moments *own = &found->of.moments[row];
    const double moments[MOMENT_COLUMNS] = {own->mean, own->variance, own->rms, own->min, own->max};
    const double *const levels[] = {found->of.medians, found->of.mads, found->of.noise};
    return column < MOMENT_COLUMNS ? moments[column] : levels[column - MOMENT_COLUMNS][row];
}

static int64_t outside_bins(const findings *found, int64_t row)
{
    int64_t left = found->of.moments[row].count;
    for (int64_t i = 0; i < found->of.bins; i++)
        left -= found->of.counts[row * found->of.bins + i];
    return left;
}

static json_t *numbers_json(const double *values, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_number(values[i]));
    return list;
}

static json_t *histogram_json(const findings *found, int64_t row)
{
    const int64_t bins = found->of.bins;
    json_t *counts = json_array();
    for (int64_t i = 0; i < bins; i++)
        json_array_append_new(counts, json_integer(found->of.counts[row * bins + i]));
    return json_pack("{s:o, s:o, s:I}", "edges",
                     numbers_json(found->of.edges + row * (bins + 1), bins + 1), "counts", counts,
                     "outside", (json_int_t)outside_bins(found, row));
}

static json_t *row_json(const findings *found, int64_t row)
{
    const sgm_statistics *of = &found->of;
    const sgm_channel *channel = sgm_signal_channel(found->rows, row);
    const json_int_t count = of->moments[row].count;
    json_t *entry = json_pack("{s:o, s:o, s:I, s:I}", "name", json_text(channel->name), "unit",
                              json_text(channel->unit), "count", count, "non_finite",
                              (json_int_t)found->samples - count);
    for (int i = 0; i < column_count(found); i++)
        json_object_set_new(entry, column_names[i], json_number(value_at(found, row, i)));
    if (of->quantiles)
        json_object_set_new(entry, "quantiles",
                            numbers_json(of->quantiles + row * of->share_count, of->share_count));
    if (of->counts)
        json_object_set_new(entry, "histogram", histogram_json(found, row));
    return entry;
}

static json_t *findings_json(const findings *found)
{
    json_t *rows = json_array();
    for (int64_t row = 0; row < sgm_signal_channels(found->rows); row++)
        json_array_append_new(rows, row_json(found, row));
    return json_pack("{s:I, s:o, s:o}", "samples", (json_int_t)found->samples, "shares",
                     numbers_json(found->shares, found->of.share_count), "stats", rows);
}

static void print_padded(const char *text, int width)
{
    const phrase shown = phrase_of("%s", text);
    printf("%s%*s ", shown.text, width - text_length(shown.text), "");
}

static void print_table(const findings *found)
{
    const sgm_statistics *of = &found->of;
    int name_width = text_length("channel");
    int unit_width = text_length("unit");
    for (int64_t row = 0; row < sgm_signal_channels(found->rows); row++) {
        const sgm_channel *channel = sgm_signal_channel(found->rows, row);
        name_width = (int)fmax(name_width, text_length(phrase_of("%s", channel->name).text));
        unit_width = (int)fmax(unit_width, text_length(phrase_of("%s", channel->unit).text));
    }
    print_padded("channel", name_width + 1);
    print_padded("unit", unit_width);
    for (int i = 0; i < column_count(found); i++)
        printf("%*s", NUMBER_WIDTH, column_names[i]);
    for (int64_t i = 0; i < of->share_count; i++)
        printf("%*s", NUMBER_WIDTH, phrase_of(" q%g", of->shares[i]).text);

    for (int64_t row = 0; row < sgm_signal_channels(found->rows); row++) {
        putchar('\n');
        print_padded(sgm_signal_channel(found->rows, row)->name, name_width + 1);
        print_padded(sgm_signal_channel(found->rows, row)->unit, unit_width);
        for (int i = 0; i < column_count(found); i++)
            printf(" %*.6g", NUMBER_WIDTH - 1, value_at(found, row, i));
        for (int64_t i = 0; i < of->share_count; i++)
            printf(" %*.6g", NUMBER_WIDTH - 1, of->quantiles[row * of->share_count + i]);
        if (of->moments[row].count < found->samples)
            printf("  (%" PRId64 " not finite)", found->samples - of->moments[row].count);
    }
    putchar('\n');
}

static void print_histogram(const findings *found, int64_t row)
{
    const int64_t bins = found->of.bins;
    const int64_t *counts = found->of.counts + row * bins;
    const double *edges = found->of.edges + row * (bins + 1);
    double most = 1;
    for (int64_t i = 0; i < bins; i++)
        most = fmax(most, (double)counts[i]);
    printf("\n%s", phrase_of("%s", sgm_signal_channel(found->rows, row)->name).text);
    if (outside_bins(found, row) > 0)
        printf("  (%" PRId64 " outside the bins)", outside_bins(found, row));
    printf("\n%*s%*s%*s\n", NUMBER_WIDTH, "from", NUMBER_WIDTH, "to", NUMBER_WIDTH, "count");
    for (int64_t i = 0; i < bins; i++) {
        printf("%*.6g %*.6g %*" PRId64 "%s", NUMBER_WIDTH, edges[i], NUMBER_WIDTH - 1, edges[i + 1],
               NUMBER_WIDTH - 1, counts[i], counts[i] > 0 ? "  " : "");
        for (int mark = 0; mark < BAR_LENGTH * (double)counts[i] / most; mark++)
            putchar('#');
        putchar('\n');
    }
}

static outcome parse_shares(const char *text, double *shares, int64_t *count)
{
    *count = 0;
    for (const char *at = text; at; (*count)++) {
        if (*count == SGM_MAX_QUANTILES)
            return misuse("--quantiles has more than %d shares; give fewer", SGM_MAX_QUANTILES);
        const int length = (int)strcspn(at, ",");
        double *share = &shares[*count];
        if (sgm_parse_number(phrase_of("%.*s", length, at).text, share) != SGM_OK || *share < 0 ||
            *share > 1)
            return misuse("--quantiles has '%.*s'; give shares from 0 to 1, as in 0.05,0.5,0.95",
                          length, at);
        at = at[length] ? at + length + 1 : NULL;
    }
    return DONE;
}

static outcome make_room(const stats_settings *asked, int64_t rows, sgm_statistics *of)
{
    if (!(of->moments = allocate(rows, sizeof *of->moments)))
        return FAILED;
    if (!asked->moments) {
        if (!(of->medians = allocate(3 * rows, sizeof(double))))
            return FAILED;
        of->mads = of->medians + rows;
        of->noise = of->mads + rows;
    }
    if (of->share_count > 0 && !(of->quantiles = allocate(rows * of->share_count, sizeof(double))))
        return FAILED;
    if (of->bins > 0 && !((of->counts = allocate(rows * of->bins, sizeof *of->counts)) &&
                          (of->edges = allocate(rows * (of->bins + 1), sizeof *of->edges))))
        return FAILED;
    return DONE;
}

static outcome find_and_print(const settings *asked, input *source, findings *found)
{
    const stats_settings *own = &asked->for_stats;
    TRY(parse_shares(own->quantiles, found->shares, &found->of.share_count));
    found->of.shares = found->shares;
    found->of.bins = own->bins;
    if (was_given(asked, "range")) {
        found->of.low = own->range[0];
        found->of.high = own->range[1];
    }
    TRY(describe_rows(source->signal, &found->rows));
    TRY(make_room(own, sgm_signal_channels(found->rows), &found->of));
    TRY(check(sgm_job_statistics(source->recording, source->pipeline, &source->job, &found->of)));
    erase_progress();
    if (asked->json)
        return print_json(findings_json(found));
    print_table(found);
    for (int64_t row = 0; own->bins > 0 && row < sgm_signal_channels(found->rows); row++)
        print_histogram(found, row);
    return DONE;
}

static outcome show_statistics(const settings *asked, input *source)
{
    findings found = {SGM_STATISTICS_DEFAULTS, .samples = source->job.count};
    const outcome result = find_and_print(asked, source, &found);
    sgm_signal_free(found.rows);
    free(found.of.moments);
    free(found.of.medians);
    free(found.of.quantiles);
    free(found.of.counts);
    free(found.of.edges);
    return result;
}

static outcome run(const settings *asked)
{
    if (was_given(asked, "range") && asked->for_stats.bins == 0)
        return misuse("--range is what a histogram covers; give --bins N too");
    /* Before a pipe is spooled, which may take long. */
    double shares[SGM_MAX_QUANTILES];
    int64_t count = 0;
    TRY(parse_shares(asked->for_stats.quantiles, shares, &count));
    return with_pipeline(asked, show_statistics);
}

const command stats_command = {
    .name = "stats",
    .usage = "IN [STAGE...]",
    .summary = "print each channel's statistics",
    .details = "Passes a recording of any length through the stages, and prints each channel's "
               "mean, variance, RMS, min and max, and its exact median, MAD and noise level (the "
               "median of |x| over 0.6745). Values are in physical units; NaN and infinities are "
               "left out and counted. A complex channel has a row for each part.",
    .example = "sigmill stats in.wav highpass:300 --quantiles 0.01,0.99 --bins 20",
    .operands = 1,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, input_options},
    .run = run,
};
