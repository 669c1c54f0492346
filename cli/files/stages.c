#include "files/stages.h"

#include "files/numbers.h"
#include "files/values.h"
#include "shell/devices.h"
#include "shell/draft.h"
#include "shell/text.h"
#include "sigmill/fir.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NPY_FIRST_BYTE = 0x93,
    SECTION_SIZE = 6,
};

/* What a stage takes from a file. */
typedef enum file_form {
    LIST,
    SECTIONS, /* an array has a row for each, as SciPy's has */
    TABLE,    /* rows of one length, which the stage is told; in text, a row is a line */
} file_form;

/* The numbers of one file on their way into the text. */
typedef struct number_list {
    const char *path;
    draft *text;
    int64_t count;
    bool all_finite;
    file_form form;
    int64_t columns; /* of a table */
} number_list;

static void add_number(number_list *list, double value)
{
    add_formatted(list->text, "%s%.17g", list->count++ > 0 ? "," : "", value);
    list->all_finite = list->all_finite && isfinite(value);
}

static void add_block(void *list, const sgm_array *block)
{
    for (int64_t row = 0; row < block->size[0]; row++)
        for (int64_t i = 0; i < block->size[1]; i++)
            add_number(list, ((const double *)block->data)[row * block->stride[0] + i]);
}

static outcome refuse_length(const number_list *list)
{
    return fail("%s holds too many numbers; the limit is %d", list->path, SGM_MAX_TAPS);
}

static outcome add_recording(number_list *list, sgm_recording *recording)
{
    const sgm_signal *signal = sgm_recording_signal(recording);
    if (sgm_recording_warning(recording, 0))
        return fail("%s; a stage needs the whole file", sgm_recording_warning(recording, 0));
    if (list->form == SECTIONS &&
        (sgm_signal_length(signal) != SECTION_SIZE || sgm_type_is_complex(sgm_signal_type(signal))))
        return fail("%s is not rows of 6 real numbers; save an array of [sections, 6]", list->path);
    if (list->form == LIST && value_rows(signal) != 1)
        return fail("%s is not one row of real numbers; save a 1-D array", list->path);
    if (sgm_type_is_complex(sgm_signal_type(signal)))
        return fail("%s holds complex numbers; save an array of real ones", list->path);
    sgm_job_options whole = SGM_JOB_DEFAULTS;
    list->columns = whole.count = sgm_signal_length(signal);
    /* Blocks are cut along the rows. */
    whole.chunk = list->form == LIST ? 0 : whole.count;
    if (whole.count > SGM_MAX_TAPS / value_rows(signal))
        return refuse_length(list);
    sgm_device *device = NULL;
    TRY(open_device("cpu", 1, &device));
    const outcome result = visit_values(device, recording, &whole, add_block, list);
    sgm_device_close(device);
    return result;
}

static outcome add_npy(number_list *list)
{
    sgm_recording *recording = NULL;
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    options.time_axis = 1;
    /* An array of one axis refuses the option, and is one row. */
    if (list->form == LIST || sgm_recording_open(list->path, &options, &recording) != SGM_OK)
        TRY(check(sgm_recording_open(list->path, NULL, &recording)));
    const outcome result = add_recording(list, recording);
    sgm_recording_close(recording);
    return result;
}

static outcome take_number(void *user, double value)
{
    number_list *list = user;
    add_number(list, value);
    return list->count > SGM_MAX_TAPS ? refuse_length(list) : DONE;
}

static outcome add_contents(number_list *list, FILE *file)
{
    if (ungetc(getc(file), file) == NPY_FIRST_BYTE)
        return add_npy(list);
    number_reader reader = {list->path, file, list->form == TABLE, take_number, list, 0};
    TRY(read_numbers(&reader));
    list->columns = reader.columns;
    return DONE;
}

static outcome add_file(draft *text, const char *path, file_form form)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail("cannot open '%s', which a stage names after '@': %s", path, strerror(errno));
    number_list list = {.path = path, .text = text, .all_finite = true, .form = form};
    const outcome result = add_contents(&list, file);
    fclose(file);
    if (result == DONE && list.count == 0)
        return fail("%s holds no numbers; the stage needs at least one", path);
    if (result == DONE && !list.all_finite)
        return fail("%s holds a NaN or an infinity; a stage takes finite numbers", path);
    if (form == TABLE)
        add_formatted(text, ",columns=%" PRId64, list.columns);
    return result;
}

static bool starts_stage(const char *text)
{
    const size_t length = strcspn(text, ": ");
    for (int i = 0; sgm_stage_describe(i); i++) {
        const char *name = sgm_stage_describe(i)->name;
        if (strlen(name) == length && strncmp(name, text, length) == 0)
            return true;
    }
    return false;
}

/* A file's name may hold spaces, and so may a quoted word that holds several stages. */
static size_t path_length(const char *text)
{
    size_t length = strcspn(text, ", ");
    while (text[length] == ' ' && !starts_stage(text + length + strspn(text + length, " ")))
        length += 1 + strcspn(text + length + 1, ", ");
    return length;
}

static bool comes_after(const char *word, const char *at, const char *text)
{
    const size_t length = strlen(text);
    return (size_t)(at - word) >= length && strncmp(at - length, text, length) == 0;
}

static file_form form_at(const char *word, const char *at)
{
    if (comes_after(word, at, "matrix:") || comes_after(word, at, "positions:"))
        return TABLE;
    return comes_after(word, at, "sos:") ? SECTIONS : LIST;
}

static outcome add_stage(draft *text, const char *word)
{
    for (const char *at = strchr(word, '@'); at; at = strchr(word, '@')) {
        add_bytes(text, word, (size_t)(at - word));
        const size_t length = path_length(at + 1);
        char *path = strndup(at + 1, length);
        const outcome result =
            path ? add_file(text, path, form_at(word, at)) : fail("out of memory for the stages");
        free(path);
        TRY(result);
        word = at + 1 + length;
    }
    add_formatted(text, "%s ", word);
    return DONE;
}

outcome join_stages(const char *const *words, int count, char **text)
{
    draft joined = {0};
    outcome result = DONE;
    for (int i = 0; result == DONE && i < count; i++)
        result = add_stage(&joined, words[i]);
    *text = take_text(&joined);
    if (result == DONE)
        return *text ? DONE : fail("out of memory for the stages");
    free(*text);
    *text = NULL;
    return result;
}
