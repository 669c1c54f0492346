/* Writing a table: a row of headings, then a row for each instant, which starts with its time. */
#include "base/memory.h"
#include "io/table/number.h"
#include "io/table/table.h"

#include <string.h>

/* Text is written in pieces of this size. */
#define PIECE_BYTES (256 * SGM_KIB)

typedef struct table_writer {
    char separator;
    int64_t first; /* the signal's sample in the first row */
    bool has_lead; /* a first column of times, or else of sample numbers */
    char text[PIECE_BYTES + 2 * SGM_NUMBER_SIZE];
} table_writer;

char *sgm_quote_cell(const char *text, char *cell)
{
    /* Some spreadsheets also cut cells at semicolons and tabs. */
    const bool is_quoted = strpbrk(text, ",\";\t\r\n");
    char *to = stpcpy(stpcpy(cell, is_quoted ? "\"" : ""), sgm_starts_formula(text) ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            *to++ = '"';
        *to++ = *text;
    }
    stpcpy(to, is_quoted ? "\"" : "");
    return cell;
}

const sgm_storage *sgm_table_storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    /* Whatever it is given reads back as float64. */
    static const sgm_storage storage = {
        .name = "a table",
        .types = SGM_TYPE_BIT(SGM_F32) | SGM_TYPE_BIT(SGM_F64),
        .layout = SGM_INTERLEAVED,
        .physical = true,
        .is_lossy = true,
    };
    return sgm_path_has_extension(path, "csv|tsv|txt") ? &storage : NULL;
}

static sgm_status write_heading(sgm_writer *writer, const sgm_channel *channel, char after)
{
    size_t start = 0;
    const sgm_word own = sgm_bracketed(channel->name, &start);
    const bool shows_unit =
        !*channel->unit || (strcmp(own.text, channel->unit) == 0 && sgm_is_unit(own.text));
    char *heading = shows_unit ? sgm_format("%s", channel->name)
                               : sgm_format("%s [%s]", channel->name, channel->unit);
    char *cell = heading ? sgm_allocate(2 * (int64_t)strlen(heading) + 4, 1) : NULL;
    sgm_status status = SGM_ERROR_MEMORY;
    if (cell) {
        const size_t length = strlen(sgm_quote_cell(heading, cell));
        cell[length] = after;
        status = sgm_output_write(writer->output, cell, length + 1);
    }
    free(cell);
    free(heading);
    return status;
}

/* Whether a reader could take the headings for values or a comment, or a channel for the time. */
static bool needs_a_lead(const sgm_signal *signal)
{
    const char *name = signal->channels[0].name;
    sgm_word unit;
    return !*name || strchr("+-.0123456789", *name) || sgm_comment_length(name) > 0 ||
           sgm_means_missing(name) || sgm_kind_of_name(name, &unit) != SGM_NAME_OTHER;
}

sgm_status sgm_table_start(sgm_writer *writer, const sgm_writer_options *options)
{
    const sgm_signal *signal = writer->signal;
    table_writer *own = writer->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->separator = sgm_path_has_extension(writer->path, "tsv|txt") ? '\t' : ',';
    own->first = options->first;
    own->has_lead = signal->rate > 0 || needs_a_lead(signal);
    const sgm_channel lead = {.name = signal->rate > 0 ? "time" : "sample", .unit = ""};
    if (own->has_lead)
        SGM_TRY(write_heading(writer, &lead, own->separator));
    for (int64_t i = 0; i < signal->channel_count; i++) {
        const char after = (char)(i + 1 < signal->channel_count ? own->separator : '\n');
        SGM_TRY(write_heading(writer, &signal->channels[i], after));
    }
    return SGM_OK;
}

static sgm_status write_rows(sgm_writer *writer, sgm_sample_run run, const void *samples)
{
    table_writer *own = writer->state;
    const sgm_signal *signal = writer->signal;
    const double rate = signal->rate > 0 ? signal->rate : 1;
    size_t used = 0;
    for (int64_t row = 0, at = 0; row < run.count; row++) {
        if (own->has_lead) {
            used +=
                sgm_print_double((double)(own->first + run.first + row) / rate, own->text + used);
            own->text[used++] = own->separator;
        }
        for (int64_t left = signal->channel_count; left > 0; left--, at++) {
            used += signal->type == SGM_F32
                        ? sgm_print_float(((const float *)samples)[at], own->text + used)
                        : sgm_print_double(((const double *)samples)[at], own->text + used);
            own->text[used++] = (char)(left > 1 ? own->separator : '\n');
            if (used >= PIECE_BYTES) {
                SGM_TRY(sgm_output_write(writer->output, own->text, used));
                used = 0;
            }
        }
    }
    return used > 0 ? sgm_output_write(writer->output, own->text, used) : SGM_OK;
}

sgm_status sgm_table_write(sgm_writer *writer, sgm_sample_run run, const void *samples)
{
    locale_t before = (locale_t)0;
    SGM_TRY(sgm_enter_c_locale(&before));
    const sgm_status status = write_rows(writer, run, samples);
    sgm_leave_c_locale(before);
    return status;
}
