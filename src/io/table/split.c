#include "io/table/split.h"

#include "base/memory.h"
#include "base/text.h"
#include "io/format.h"
#include "io/table/number.h"

#include <csv.h>
#include <jansson.h>
#include <string.h>

/* Stays in the cache between the read and the parse. */
#define PIECE_BYTES (64 * SGM_KIB)

/* The most channels, with room for columns of times and text. */
#define MOST_CELLS (SGM_MAX_CHANNELS + 1024)

typedef struct splitter {
    sgm_splitting how;
    const char *path;
    sgm_row row;
    int64_t breaks; /* of lines, inside the row's cells */
    char *texts;    /* up to SGM_MAX_METADATA bytes, of which a row touches few */
    int64_t used;
    bool after_return; /* the last row ended in CR, so an LF may belong to it */
    bool has_stopped;
    sgm_status status;
} splitter;

static void refuse_row(splitter *own)
{
    own->has_stopped = true;
    own->status = sgm_fail(SGM_ERROR_LIMIT,
                           "%s, line %" PRId64 ": has over 16 MiB of text or %d cells; close any "
                           "quote that it opens, and give each instant a line of its own",
                           own->path, own->row.line, MOST_CELLS);
}

/* Jansson makes strings of UTF-8 only. */
static void check_is_text(splitter *own, const char *text, size_t size)
{
    json_t *string = json_string(text);
    if (json_string_length(string) != size) {
        own->has_stopped = true;
        own->status = sgm_fail(SGM_ERROR_FORMAT,
                               "%s, line %" PRId64 ": is not UTF-8 text; save the file as CSV in "
                               "UTF-8, or convert it with iconv",
                               own->path, own->row.line);
    }
    json_decref(string);
}

static const char *keep_text(splitter *own, const char *field, int64_t size)
{
    for (; size > 0 && (*field == ' ' || *field == '\t'); size--)
        field++;
    while (size > 0 && (field[size - 1] == ' ' || field[size - 1] == '\t'))
        size--;
    if (size >= 2 && *field == '\'' && field[size - 1] == '\'') { /* as PhysioNet quotes */
        field++;
        size -= 2;
    }
    if (size >= SGM_MAX_METADATA - own->used) {
        refuse_row(own);
        return "";
    }
    char *text = own->texts + own->used;
    bool is_ascii = true;
    for (int64_t i = 0; i < size; i++) {
        text[i] = field[i];
        if ((signed char)field[i] > '\r')
            continue;
        own->breaks += field[i] == '\n' || (field[i] == '\r' && field[i + 1] != '\n');
        is_ascii &= (signed char)field[i] > 0;
    }
    text[size] = '\0';
    if (!is_ascii)
        check_is_text(own, text, (size_t)size);
    own->used += size + 1;
    return text;
}

static void end_cell(void *field, size_t size, void *user)
{
    splitter *own = user;
    if (own->has_stopped || (size == 0 && own->how.separator == ' '))
        return;
    if (own->row.count == MOST_CELLS) {
        refuse_row(own);
        return;
    }
    sgm_cell *cell = &own->row.cells[own->row.count++];
    const bool is_read =
        own->how.mark && sgm_read_plain_number(field, size, own->how.mark, &cell->value);
    cell->text = is_read ? NULL : keep_text(own, field, (int64_t)size);
}

static void end_row(int ending, void *user)
{
    splitter *own = user;
    const bool is_second_half = own->after_return && ending == '\n' && own->row.count == 0;
    own->after_return = ending == '\r';
    if (own->has_stopped || is_second_half)
        return;
    own->row.has_breaks = own->breaks > 0;
    own->row.is_plain = own->used == 0;
    own->row.is_unended = ending < 0;
    if (own->row.line >= own->how.first_line)
        own->status = own->how.take(own->how.user, &own->row, &own->has_stopped);
    own->has_stopped |= own->status != SGM_OK;
    own->row.line += 1 + own->breaks;
    own->row.count = 0;
    own->breaks = own->used = 0;
}

static sgm_status feed(splitter *own, const sgm_file *file, struct csv_parser *parser, char *piece)
{
    for (int64_t at = 0; at < file->size && !own->has_stopped; at += PIECE_BYTES) {
        const size_t size = (size_t)sgm_min(PIECE_BYTES, file->size - at);
        SGM_TRY(sgm_file_read(file, at, (int64_t)size, piece));
        const size_t skip = at == 0 && size >= 3 ? sgm_byte_order_mark(piece) : 0;
        if (own->how.separator == ' ')
            for (char *tab = piece; (tab = memchr(tab, '\t', size - (size_t)(tab - piece)));)
                *tab = ' ';
        if (csv_parse(parser, piece + skip, size - skip, end_cell, end_row, own) != size - skip)
            return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not get room for a cell");
        if (!own->has_stopped && csv_get_buffer_size(parser) > SGM_MAX_METADATA)
            refuse_row(own);
    }
    own->how.mark = 0;
    csv_fini(parser, end_cell, end_row, own);
    return own->status;
}

sgm_status sgm_split(const sgm_file *file, const sgm_splitting *how)
{
    splitter own = {.how = *how, .path = file->path, .row.line = 1};
    /* A byte of the file, or its end, follows each cell. */
    own.row.cells = sgm_allocate_samples(sgm_min(file->size + 1, MOST_CELLS), sizeof(sgm_cell));
    own.texts = sgm_allocate_samples(sgm_min(file->size + 1, SGM_MAX_METADATA), 1);
    char *piece = sgm_allocate_samples(PIECE_BYTES, 1);
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)how->separator);
    csv_set_blk_size(&parser, PIECE_BYTES);
    const sgm_status status =
        own.row.cells && own.texts && piece ? feed(&own, file, &parser, piece) : SGM_ERROR_MEMORY;
    csv_free(&parser);
    free(piece);
    free(own.texts);
    free(own.row.cells);
    return status;
}
