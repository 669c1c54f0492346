#include "cytometry/summary.h"

#include "shell/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char heading[] =
    "file,cleaned,events,kept,percent_removed,margins,doublets,percent_peacoqc,percent_it,percent_"
    "mad,"
    "percent_consecutive,events_per_bin,bins,channels,increasing,decreasing,warnings,error\n";

outcome start_summary(sgm_output *table)
{
    return check(sgm_output_write(table, heading, strlen(heading)));
}

/* Text that is gathered in memory. */
typedef struct draft {
    FILE *file;
    char *text;
    size_t size;
} draft;

static bool start_draft(draft *own)
{
    *own = (draft){0};
    own->file = open_memstream(&own->text, &own->size);
    return own->file != NULL;
}

/* Whether the text is whole. Free it either way. */
static bool end_draft(draft *own)
{
    const bool is_spoilt = ferror(own->file);
    return fclose(own->file) == 0 && !is_spoilt && own->text;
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

static bool print_list(FILE *row, const sample *own, listing list)
{
    draft cell;
    if (!start_draft(&cell))
        return false;
    const char *separator = "";
    for (int i = 0; list == WARNINGS && sgm_recording_warning(own->recording, i); i++) {
        fprintf(cell.file, "%s%s", separator, sgm_recording_warning(own->recording, i));
        separator = "; ";
    }
    const int64_t count = list == WARNINGS ? own->result->warning_count : own->judged.count;
    for (int64_t i = 0; i < count; i++) {
        if (item_of(own, list, i)) {
            fprintf(cell.file, "%s%s", separator, item_of(own, list, i));
            separator = "; ";
        }
    }
    const bool is_whole = end_draft(&cell);
    fputc(',', row);
    if (is_whole)
        print_csv_text(row, cell.text);
    free(cell.text);
    return is_whole;
}

/* The cell of a step that did not run is empty. */
static void print_percent(FILE *row, double percent)
{
    fputc(',', row);
    if (!isnan(percent))
        print_csv_number(row, percent, 6);
}

static void print_count(FILE *row, bool is_known, int64_t count)
{
    fputc(',', row);
    if (is_known)
        fprintf(row, "%" PRId64, count);
}

static bool print_results(FILE *row, const sample *own, const char *name)
{
    const peacoqc_settings *wanted = &own->steps->asked->for_peacoqc;
    const sgm_peacoqc_result *result = own->result;
    fputc(',', row);
    print_csv_text(row, name);
    print_count(row, true, own->length);
    print_count(row, true, result->good_count);
    print_percent(row, 100 * (double)(own->length - result->good_count) / (double)own->length);
    print_count(row, wanted->margins, own->margin_count);
    print_count(row, wanted->doublets, own->doublet_count);
    print_percent(row, result->percent_removed);
    print_percent(row, result->percent_it);
    print_percent(row, result->percent_mad);
    print_percent(row, result->percent_consecutive);
    print_count(row, true, result->events_per_bin);
    print_count(row, true, result->bin_count);
    const bool is_whole = print_list(row, own, CHANNELS) && print_list(row, own, INCREASING) &&
                          print_list(row, own, DECREASING) && print_list(row, own, WARNINGS);
    fputc(',', row);
    return is_whole;
}

static void print_failure(FILE *row, const char *error)
{
    for (const char *comma = strchr(heading, ','); comma; comma = strchr(comma + 1, ','))
        fputc(',', row);
    print_csv_text(row, error);
}

outcome add_to_summary(sgm_output *table, const sample *own, const char *name, const char *error)
{
    draft row;
    bool is_whole = start_draft(&row);
    if (is_whole) {
        print_csv_text(row.file, own->path);
        if (error)
            print_failure(row.file, error);
        else
            is_whole = print_results(row.file, own, name);
        fputc('\n', row.file);
        is_whole &= end_draft(&row);
    }
    const outcome result = is_whole ? check(sgm_output_write(table, row.text, row.size))
                                    : fail("out of memory for the summary");
    free(row.text);
    return result;
}
