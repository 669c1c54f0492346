#include "io/npy/header.h"

#include "base/memory.h"
#include "io/output.h"

#include <stdio.h>
#include <string.h>

/* The magic string and two bytes of version come before the length. */
#define LENGTH_AT (SGM_NPY_MAGIC_SIZE + 2)

/* The format pads a header so that the data start at a multiple of this. */
#define DATA_ALIGNMENT 64

/* Room for all of a written header but the shape, with its padding. */
#define TEXT_BESIDE_SHAPE 192

typedef struct element {
    const char *code;
    sgm_type type;
    int size;
} element;

/* The first line for a type is the one that is written. */
static const element elements[] = {
    {"i1", SGM_I8, 1},  {"u1", SGM_U8, 1},  {"i2", SGM_I16, 2}, {"u2", SGM_U16, 2},
    {"i4", SGM_I32, 4}, {"u4", SGM_U32, 4}, {"i8", SGM_I64, 8}, {"u8", SGM_U64, 8},
    {"f4", SGM_F32, 4}, {"f8", SGM_F64, 8}, {"c8", SGM_C64, 8}, {"c16", SGM_C128, 16},
    {"b1", SGM_U8, 1},  {"f2", SGM_F32, 2},
};

sgm_shape_text sgm_npy_shape_text(int axes, const int64_t *shape)
{
    sgm_shape_text tuple = {"("};
    size_t used = 1;
    for (int axis = 0; axis < axes; axis++)
        used += (size_t)snprintf(tuple.text + used, sizeof tuple.text - used, "%s%" PRId64,
                                 axis ? ", " : "", shape[axis]);
    snprintf(tuple.text + used, sizeof tuple.text - used, "%s)", axes == 1 ? "," : "");
    return tuple;
}

/* Each take_...() skips white space, and moves *text past what it accepts. */
static bool take(const char **text, const char *token)
{
    *text += strspn(*text, " \t\r\n");
    if (strncmp(*text, token, strlen(token)) != 0)
        return false;
    *text += strlen(token);
    return true;
}

static bool take_string(const char **text, char *string, size_t room)
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *end = strchr(*text, (*text)[-1]);
    if (!end)
        return false;
    snprintf(string, room, "%.*s", (int)(end - *text), *text);
    *text = end + 1;
    return true;
}

static bool take_bool(const char **text, bool *value)
{
    *value = take(text, "True");
    return *value || take(text, "False");
}

static bool take_size(const char **text, int64_t *size)
{
    take(text, "");
    const char *start = *text;
    for (*size = 0; **text >= '0' && **text <= '9'; ++*text) {
        if (*size >= SGM_MAX_POSITION / 10)
            return false;
        *size = *size * 10 + (**text - '0');
    }
    if (*text == start)
        return false;
    take(text, "L"); /* Python 2 marked long integers */
    return true;
}

static bool take_shape(const char **text, sgm_npy_header *header)
{
    header->axes = 0;
    if (!take(text, "("))
        return false;
    while (!take(text, ")")) {
        if (header->axes == SGM_NPY_MAX_AXES || !take_size(text, &header->shape[header->axes++]))
            return false;
        if (!take(text, ","))
            return take(text, ")");
    }
    return true;
}

enum {
    HAS_DESCR = 1,
    HAS_ORDER = 2,
    HAS_SHAPE = 4,
    HAS_ALL = HAS_DESCR | HAS_ORDER | HAS_SHAPE,
};

/* Which key and value it took, or 0. */
static int take_entry(const char **text, sgm_npy_header *header)
{
    char key[16];
    if (!take_string(text, key, sizeof key) || !take(text, ":"))
        return 0;
    if (strcmp(key, "fortran_order") == 0)
        return take_bool(text, &header->fortran_order) ? HAS_ORDER : 0;
    if (strcmp(key, "shape") == 0)
        return take_shape(text, header) ? HAS_SHAPE : 0;
    if (strcmp(key, "descr") != 0)
        return 0;
    if (take(text, "["))
        header->descr[0] = '['; /* a list of fields, which is refused unread */
    else if (take_string(text, header->descr, sizeof header->descr))
        return HAS_DESCR;
    return 0;
}

static bool take_dictionary(const char **text, sgm_npy_header *header)
{
    int found = 0;
    if (!take(text, "{"))
        return false;
    while (!take(text, "}")) {
        const int entry = take_entry(text, header);
        if (!entry)
            return false;
        found |= entry;
        if (!take(text, ","))
            return take(text, "}") && found == HAS_ALL;
    }
    return found == HAS_ALL;
}

static sgm_status read_descr(const char *path, sgm_npy_header *header)
{
    const char *code = header->descr + sgm_min((int64_t)strspn(header->descr, "<>|="), 1);
    for (int i = 0; i < SGM_COUNT_OF(elements); i++) {
        if (strcmp(code, elements[i].code) == 0) {
            header->type = elements[i].type;
            header->flat.size = elements[i].size;
            header->flat.big_endian = header->descr[0] == '>';
            return SGM_OK;
        }
    }
    if (code[0] == 'O')
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: holds pickled Python objects, not samples; save an array of numbers",
                        path);
    if (code[0] == '[' || code[0] == 'V')
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: holds a structured array; save one of its fields as a plain array",
                        path);
    return sgm_fail(SGM_ERROR_UNSUPPORTED,
                    "%s: its dtype '%s' is not a sample type; save integers, or floats of at most "
                    "64 bits",
                    path, header->descr);
}

static sgm_status parse(const char *path, const char *text, sgm_npy_header *header)
{
    const char *rest = text;
    if (take_dictionary(&rest, header) || header->descr[0] == '[')
        return SGM_OK;
    return sgm_fail(SGM_ERROR_FORMAT,
                    "%s: its .npy header is damaged at character %td; save the array again", path,
                    rest - text);
}

/* Where the dictionary lies in the file. */
static sgm_status find_text(const sgm_file *file, sgm_range *text)
{
    unsigned char start[LENGTH_AT + 4] = {0};
    SGM_TRY(sgm_file_read(file, 0, sgm_min(file->size, sizeof start), start));
    const int major = start[SGM_NPY_MAGIC_SIZE];
    const int length_size = major == 1 ? 2 : 4;
    if (file->size >= LENGTH_AT && (major < 1 || major > 3))
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: is in version %d of the .npy format; save it in version 1, 2 or 3",
                        file->path, major);
    text->begin = LENGTH_AT + length_size;
    text->end = text->begin + (int64_t)sgm_unpack_integer(start + LENGTH_AT, length_size, false);
    if (text->end > file->size)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: ends inside its .npy header; copy or save it again",
                        file->path);
    if (sgm_range_size(*text) > SGM_MAX_METADATA)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: its .npy header has %" PRId64 " bytes, and the limit is 16 MiB; save "
                        "the array again",
                        file->path, sgm_range_size(*text));
    return SGM_OK;
}

sgm_status sgm_npy_read_dictionary(const sgm_file *file, sgm_npy_header *header)
{
    sgm_range place;
    SGM_TRY(find_text(file, &place));
    *header = (sgm_npy_header){.flat.offset = place.end};
    char *text = sgm_allocate(sgm_range_size(place) + 1, 1);
    if (!text)
        return SGM_ERROR_MEMORY;
    sgm_status status = sgm_file_read(file, place.begin, sgm_range_size(place), text);
    if (status == SGM_OK)
        status = parse(file->path, text, header);
    free(text);
    return status;
}

sgm_status sgm_npy_read_header(const sgm_file *file, sgm_npy_header *header)
{
    SGM_TRY(sgm_npy_read_dictionary(file, header));
    return read_descr(file->path, header);
}

sgm_status sgm_npy_write_header(sgm_output *output, int64_t offset, const sgm_array *shape,
                                bool fortran)
{
    const sgm_type type = shape->type;
    const element *stored = elements;
    while (stored->type != (type == SGM_I24 ? SGM_I32 : type))
        stored++;
    char header[sizeof(sgm_shape_text) + TEXT_BESIDE_SHAPE] = SGM_NPY_MAGIC "\x01";
    const int text_at = LENGTH_AT + 2;
    const int used =
        text_at + snprintf(header + text_at, sizeof header - text_at,
                           "{'descr': '%c%s', 'fortran_order': %s, 'shape': %s, }",
                           stored->size == 1 ? '|' : '<', stored->code, fortran ? "True" : "False",
                           sgm_npy_shape_text(shape->axes, shape->size).text);
    const int size = (int)sgm_round_up(used + 1, DATA_ALIGNMENT);
    memset(header + used, ' ', (size_t)(size - used));
    header[size - 1] = '\n';
    const uint16_t length = (uint16_t)(size - text_at);
    memcpy(header + LENGTH_AT, &length, sizeof length);
    return sgm_output_write_at(output, offset, header, size);
}
