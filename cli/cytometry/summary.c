#include "cytometry/summary.h"

#include "shell/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char heading[] =
    "file,cleaned,events,kept,percent_removed,margins,doublets,percent_peacoqc,percent_it,"
    "percent_mad,percent_consecutive,events_per_bin,bins,channels,increasing,decreasing,warnings,"
    "error\n";

outcome start_summary(sgm_output *table)
{
    return check(sgm_output_write(table, heading, strlen(heading)));
}

typedef enum listing {
    CHANNELS,
    INCREASING,
    DECREASING,
    WARNINGS
} listing;

/* NULL for an item that is not in the list. */
static const char *item_of(const sample *own, listing list, int64_t index)
{
    if (list == WARNINGS)
        return own->result->warnings[index];
    const sgm_trend wanted = list == INCREASING ? SGM_TREND_INCREASING : SGM_TREND_DECREASING;
    if (list != CHANNELS && own->result->channels[index].trend != wanted)
        return NULL;
    return own->header->channels[own->judged.positions[index]].name;
}

static void add_list(draft *row, const sample *own, listing list)
{
    draft cell = {0};
    const char *separator = "";
    for (int i = 0; list == WARNINGS && sgm_recording_warning(own->recording, i); i++) {
        add_formatted(&cell, "%s%s", separator, sgm_recording_warning(own->recording, i));
        separator = "; ";
    }
    const int64_t count = list == WARNINGS ? own->result->warning_count : own->judged.count;
    for (int64_t i = 0; i < count; i++) {
        if (item_of(own, list, i)) {
            add_formatted(&cell, "%s%s", separator, item_of(own, list, i));
            separator = "; ";
        }
    }
    char *text = take_text(&cell);
    add_text(row, ",");
    if (text)
        add_csv_text(row, text);
    else
        row->is_spoilt = true;
    free(text);
}

/* The cell of a step that did not run is empty. */
static void add_percent(draft *row, double percent)
{
    add_text(row, ",");
    if (!isnan(percent))
        add_csv_number(row, percent, 6);
}

static void add_count(draft *row, bool is_known, int64_t count)
{
    add_text(row, ",");
    if (is_known)
        add_formatted(row, "%" PRId64, count);
}

static void add_results(draft *row, const sample *own, const char *name)
{
    const peacoqc_settings *wanted = &own->steps->asked->for_peacoqc;
    const sgm_peacoqc_result *result = own->result;
    add_text(row, ",");
    add_csv_text(row, name);
    add_count(row, true, own->length);
    add_count(row, true, result->good_count);
    add_percent(row, 100 * (double)(own->length - result->good_count) / (double)own->length);
    add_count(row, wanted->margins, own->margin_count);
    add_count(row, wanted->doublets, own->doublet_count);
    add_percent(row, result->percent_removed);
    add_percent(row, result->percent_it);
    add_percent(row, result->percent_mad);
    add_percent(row, result->percent_consecutive);
    add_count(row, true, result->events_per_bin);
    add_count(row, true, result->bin_count);
    for (listing list = CHANNELS; list <= WARNINGS; list++)
        add_list(row, own, list);
    add_text(row, ",");
}

static void add_failure(draft *row, const char *error)
{
    for (const char *comma = strchr(heading, ','); comma; comma = strchr(comma + 1, ','))
        add_text(row, ",");
    add_csv_text(row, error);
}

outcome add_to_summary(sgm_output *table, const sample *own, const char *name, const char *error)
{
    draft row = {0};
    add_csv_text(&row, own->path);
    if (error)
        add_failure(&row, error);
    else
        add_results(&row, own, name);
    add_text(&row, "\n");
    return write_csv(table, &row);
}
