/* The parts of SigMF's metadata that say where the samples are, and what they are. */
#include "base/memory.h"
#include "base/text.h"
#include "io/json.h"
#include "io/sigmf/sigmf.h"

#include <math.h>
#include <string.h>

static sgm_status refuse(const sgm_sigmf_header *header, const json_t *object, const char *key,
                         const char *allowed)
{
    const json_t *value = json_object_get(object, key);
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) : NULL;
    sgm_set_error("%s: %s is %.40s; it must be %s", header->path, key, text ? text : "missing",
                  allowed);
    free(text);
    return SGM_ERROR_FORMAT;
}

/* Some writers give null for what they do not know. */
static const json_t *stated(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

sgm_status sgm_sigmf_count(const sgm_sigmf_header *header, const json_t *object, const char *key,
                           int64_t *value)
{
    const json_t *given = stated(object, key);
    if (!given)
        return SGM_OK;
    const double number = json_is_number(given) ? json_number_value(given) : -1;
    if (number < 0 || number >= (double)SGM_MAX_POSITION || number != floor(number))
        return refuse(header, object, key, "a whole number from 0 to 2^60 - 1");
    *value = json_is_integer(given) ? json_integer_value(given) : (int64_t)number;
    return SGM_OK;
}

static sgm_status parse(const char *text, size_t size, sgm_sigmf_header *header)
{
    const size_t mark = sgm_byte_order_mark(text);
    json_error_t error;
    SGM_TRY(sgm_json_parse(text + mark, size - mark, JSON_ALLOW_NUL, &header->root, &error));
    if (!header->root)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: its metadata is not JSON in UTF-8, at line %d: %s; mend it, or read "
                        "the samples with --raw TYPE",
                        header->path, error.line, error.text);
    return SGM_OK;
}

static sgm_status load(const sgm_file *file, sgm_range bytes, sgm_sigmf_header *header)
{
    const int64_t size = sgm_range_size(bytes);
    if (size > SGM_MAX_METADATA)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: has %" PRId64 " bytes of metadata, and the limit is 16 MiB; read the "
                        "samples with --raw TYPE",
                        file->path, size);
    char *text = sgm_allocate(size + 1, 1);
    sgm_status status = text ? sgm_file_read(file, bytes.begin, size, text) : SGM_ERROR_MEMORY;
    if (status == SGM_OK)
        status = parse(text, (size_t)size, header);
    free(text);
    return status;
}

static sgm_status read_global(sgm_sigmf_header *header)
{
    const json_t *global = header->global = json_object_get(header->root, "global");
    if (!json_is_object(global))
        return refuse(header, header->root, "global", "an object that has core:datatype");
    const char *version = sgm_sigmf_text(global, "core:version");
    if (version && strtol(version + (*version == 'v'), NULL, 10) > 1)
        return refuse(header, global, "core:version", "0.x or 1.x for this version of Sigmill");
    const char *datatype = sgm_sigmf_text(global, "core:datatype");
    if (!datatype || !sgm_datatype_parse(datatype, &header->datatype))
        return refuse(header, global, "core:datatype",
                      "c or r, then f32, f64, i8, u8, i16, u16, i32 or u32, then _le or _be");
    header->channels = 1;
    SGM_TRY(sgm_sigmf_count(header, global, "core:num_channels", &header->channels));
    if (header->channels < 1 || header->channels > SGM_MAX_CHANNELS)
        return refuse(header, global, "core:num_channels", "1 to 65536");
    header->frame = header->channels * sgm_flat_of(header->datatype, 0).size;
    const json_t *rate = stated(global, "core:sample_rate");
    header->rate = json_number_value(rate);
    if (rate && (!json_is_number(rate) || header->rate < 0))
        return refuse(header, global, "core:sample_rate", "a number above 0");
    SGM_TRY(sgm_sigmf_count(header, global, "core:offset", &header->base));
    return sgm_sigmf_count(header, global, "core:trailing_bytes", &header->trailing_bytes);
}

static sgm_status check_list(const sgm_sigmf_header *header, const char *key)
{
    const json_t *list = stated(header->root, key);
    bool is_sound = !list || json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        is_sound &= json_is_object(json_array_get(list, i));
    return is_sound ? SGM_OK : refuse(header, header->root, key, "a list of objects");
}

static sgm_status add_capture(sgm_sigmf_header *header, const json_t *fields)
{
    sgm_sigmf_capture *last = &header->captures[header->capture_count - 1];
    int64_t start = header->base;
    int64_t skipped = 0;
    SGM_TRY(sgm_sigmf_count(header, fields, "core:sample_start", &start));
    SGM_TRY(sgm_sigmf_count(header, fields, "core:header_bytes", &skipped));
    const int64_t first = start - header->base;
    if (first < last->first)
        return refuse(header, fields, "core:sample_start", "no less than in the capture before");
    int64_t bytes = 0;
    if (!sgm_multiply(first - last->first, header->frame, &bytes))
        bytes = SGM_MAX_POSITION;
    const int64_t offset = last->offset + sgm_min(bytes, SGM_MAX_POSITION) + skipped;
    /* A capture without samples leaves only its header bytes. */
    if (first > last->first)
        last = &header->captures[header->capture_count++];
    *last = (sgm_sigmf_capture){first, sgm_min(offset, SGM_MAX_POSITION), fields};
    return SGM_OK;
}

static sgm_status read_captures(sgm_sigmf_header *header)
{
    const json_t *list = json_object_get(header->root, "captures");
    header->captures = sgm_allocate((int64_t)json_array_size(list) + 1, sizeof *header->captures);
    if (!header->captures)
        return SGM_ERROR_MEMORY;
    header->capture_count = 1;
    /* Indices should count from core:offset, but some writers count from 0 beside it. */
    int64_t start = header->base;
    SGM_TRY(sgm_sigmf_count(header, json_array_get(list, 0), "core:sample_start", &start));
    if (start < header->base)
        header->base = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        SGM_TRY(add_capture(header, json_array_get(list, i)));
    return SGM_OK;
}

sgm_status sgm_sigmf_read_header(const sgm_file *file, sgm_range bytes, sgm_sigmf_header *header)
{
    header->path = file->path;
    SGM_TRY(load(file, bytes, header));
    SGM_TRY(read_global(header));
    SGM_TRY(check_list(header, "captures"));
    SGM_TRY(check_list(header, "annotations"));
    return read_captures(header);
}

void sgm_sigmf_release(sgm_sigmf_header *header)
{
    json_decref(header->root);
    free(header->captures);
}

const sgm_sigmf_capture *sgm_sigmf_capture_at(const sgm_sigmf_header *header, int64_t sample)
{
    int64_t low = 0;
    for (int64_t high = header->capture_count; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        *(header->captures[middle].first <= sample ? &low : &high) = middle;
    }
    return &header->captures[low];
}

int64_t sgm_sigmf_length(const sgm_sigmf_header *header, int64_t size, int64_t *spare)
{
    const int64_t end = size - header->trailing_bytes;
    int64_t i = header->capture_count - 1;
    while (i > 0 && header->captures[i].offset > end)
        i--;
    const sgm_sigmf_capture *last = &header->captures[i];
    const int64_t bytes = sgm_max(end - last->offset, 0);
    const int64_t length = last->first + bytes / header->frame;
    *spare = end < last->offset ? sgm_max(size, 1) : bytes % header->frame;
    return i + 1 < header->capture_count ? sgm_min(length, last[1].first) : length;
}
