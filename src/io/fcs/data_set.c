/* Finding a data set's segments. Real files misstate where they end, most often by one byte. */
#include "io/fcs/data_set.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

#define DAMAGED "; get a sound copy, or export it again"

/* The places of the offsets in a HEADER. */
enum {
    TEXT_OFFSETS = 10,
    DATA_OFFSETS = 26,
    OFFSET_WIDTH = 8
};

bool sgm_is_fcs_header(const unsigned char *head)
{
    return memcmp(head, "FCS", 3) == 0 && sgm_is_digit((char)head[3]) && head[4] == '.' &&
           sgm_is_digit((char)head[5]);
}

/* A file states a segment's first and last bytes, or zeros. One that is not stated begins at 0. */
static sgm_range segment_between(double first, double last)
{
    const int64_t begin = sgm_max(sgm_as_count(first), 0);
    return (sgm_range){begin, sgm_max(sgm_as_count(last) + 1, begin)};
}

static sgm_range header_segment(const char *offsets)
{
    return segment_between(sgm_field_number(sgm_field_of(offsets, OFFSET_WIDTH)),
                           sgm_field_number(sgm_field_of(offsets + OFFSET_WIDTH, OFFSET_WIDTH)));
}

static double number_of(const sgm_data_set *set, const char *key)
{
    return sgm_value_number(sgm_keywords_find(&set->keywords, key));
}

/* The bytes of the file from the data set's start on. */
static int64_t room_of(const sgm_data_set *set)
{
    return set->file->size - set->start;
}

static sgm_status read_header(sgm_data_set *set, char *header)
{
    const char *path = set->file->path;
    if (room_of(set) < SGM_FCS_HEADER_SIZE)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: ends inside its FCS header" DAMAGED, path);
    SGM_TRY(sgm_file_read(set->file, set->start, SGM_FCS_HEADER_SIZE, header));
    if (!sgm_is_fcs_header((const unsigned char *)header))
        return sgm_fail(SGM_ERROR_FORMAT, "%s: has no FCS header at byte %" PRId64 DAMAGED, path,
                        set->start);
    set->header.version = memcpy(set->version, header + 3, 3);
    if (set->version[0] != '2' && set->version[0] != '3')
        return sgm_fail(SGM_ERROR_UNSUPPORTED, "%s: is FCS %s; export it as FCS 2.0, 3.0 or 3.1",
                        path, set->version);
    return SGM_OK;
}

static sgm_status read_text(sgm_data_set *set, sgm_range segment, char **text)
{
    const int64_t size = sgm_range_size(segment);
    if (size > SGM_MAX_METADATA)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: has %" PRId64 " bytes of keywords, and may have 16 MiB" DAMAGED,
                        set->file->path, size);
    *text = sgm_allocate(size + 1, 1);
    if (!*text)
        return SGM_ERROR_MEMORY;
    SGM_TRY(sgm_file_read(set->file, set->start + segment.begin, size, *text));
    SGM_TRY(sgm_keywords_parse(&set->keywords, *text, size));
    return sgm_keywords_index(&set->keywords);
}

/* Some instruments point these keywords at the first TEXT again, or at an archive of settings. */
static sgm_status read_supplement(sgm_data_set *set, sgm_range text)
{
    const sgm_range more =
        segment_between(number_of(set, "$BEGINSTEXT"), number_of(set, "$ENDSTEXT"));
    if (more.begin == 0 || more.begin == text.begin || sgm_range_size(more) < 2)
        return SGM_OK;
    if (more.end > room_of(set) + 1)
        return sgm_data_set_warn(set, "its supplemental keywords lie past its end, and are lost");
    char first = 0;
    SGM_TRY(sgm_file_read(set->file, set->start + more.begin, 1, &first));
    if (first != set->text[0])
        return SGM_OK;
    return read_text(set, (sgm_range){more.begin, sgm_min(more.end, room_of(set))},
                     &set->supplement);
}

static sgm_status read_keywords(sgm_data_set *set, sgm_range text)
{
    if (text.begin < SGM_FCS_HEADER_SIZE || sgm_range_size(text) < 2)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: its header does not say where its keywords are" DAMAGED,
                        set->file->path);
    if (text.end > room_of(set) + 1)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: is truncated inside its keywords" DAMAGED,
                        set->file->path);
    SGM_TRY(read_text(set, (sgm_range){text.begin, sgm_min(text.end, room_of(set))}, &set->text));
    if (set->recording)
        SGM_TRY(read_supplement(set, text));
    set->header.keywords = set->keywords.list;
    set->header.keyword_count = set->keywords.count;
    if (set->keywords.disputed)
        return sgm_data_set_warn(set, "has several values for %.80s; the first counts",
                                 set->keywords.disputed);
    return SGM_OK;
}

/* Whether the segment has the size of `total` events, give or take the usual byte. */
static bool holds(const sgm_data_set *set, sgm_range data, int64_t total)
{
    int64_t bytes = 0;
    return total >= 0 && sgm_multiply(total, set->event_bytes, &bytes) &&
           sgm_abs(bytes - sgm_range_size(data)) <= 1;
}

/* The HEADER and the TEXT both state the DATA segment, though a HEADER cannot past 99,999,999. */
static sgm_status choose_data(sgm_data_set *set, int64_t total, sgm_range *data)
{
    const sgm_range stated =
        segment_between(number_of(set, "$BEGINDATA"), number_of(set, "$ENDDATA"));
    if (stated.begin == 0)
        return SGM_OK;
    const bool header_fits = holds(set, *data, total);
    if (data->begin == 0 || data->begin == stated.begin) {
        if (data->begin == 0 || !header_fits)
            *data = stated;
        return SGM_OK;
    }
    if (header_fits == holds(set, stated, total))
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: its events begin at byte %" PRId64 " by its header, but at %" PRId64
                        " by $BEGINDATA" DAMAGED,
                        set->file->path, data->begin, stated.begin);
    if (!header_fits)
        *data = stated;
    return sgm_data_set_warn(set, "its header and $BEGINDATA disagree; using %s, which fits $TOT",
                             header_fits ? "the header" : "$BEGINDATA");
}

static sgm_status count_events(sgm_data_set *set, sgm_range data, int64_t total)
{
    const int64_t size = sgm_range_size(data);
    const bool has_end = size > 0 && data.end != SGM_FCS_MOST_HEADER_OFFSET + 1;
    int64_t count = total;
    if (total < 0 || (has_end && !holds(set, data, total))) {
        const int64_t held = (size + (set->event_bytes > 2)) / set->event_bytes;
        count = total < 0 ? held : sgm_min(total, held);
        if (total >= 0)
            SGM_TRY(sgm_data_set_warn(set,
                                      "$TOT is %" PRId64 ", but its DATA has %" PRId64
                                      " bytes for events of %" PRId64 "; reading %" PRId64,
                                      total, size, set->event_bytes, count));
    }
    set->event_count = sgm_min(count, sgm_max(room_of(set) - data.begin, 0) / set->event_bytes);
    if (set->event_count < count)
        return sgm_data_set_warn(set, "is truncated: it has %" PRId64 " of its %" PRId64 " events",
                                 set->event_count, count);
    return SGM_OK;
}

static sgm_status find_events(sgm_data_set *set, sgm_range text, sgm_range data)
{
    const int64_t total = sgm_as_count(number_of(set, "$TOT")); /* FCS 2.0 needs none */
    SGM_TRY(choose_data(set, total, &data));
    if (total == 0 && sgm_range_size(data) <= 1)
        return SGM_OK;
    if (data.begin < SGM_FCS_HEADER_SIZE || (data.begin >= text.begin && data.begin < text.end - 1))
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: says that its events begin at byte %" PRId64
                        ", inside its header or keywords" DAMAGED,
                        set->file->path, data.begin);
    set->first_byte = set->start + data.begin;
    return count_events(set, data, total);
}

sgm_status sgm_data_set_open(const sgm_file *file, int64_t start, sgm_recording *recording,
                             sgm_data_set **made)
{
    sgm_data_set *set = *made = sgm_allocate(1, sizeof *set);
    if (!set)
        return SGM_ERROR_MEMORY;
    *set = (sgm_data_set){.file = file, .start = start, .recording = recording};
    char header[SGM_FCS_HEADER_SIZE];
    SGM_TRY(read_header(set, header));
    const sgm_range text = header_segment(header + TEXT_OFFSETS);
    SGM_TRY(read_keywords(set, text));
    SGM_TRY(sgm_data_set_read_channels(set));
    SGM_TRY(find_events(set, text, header_segment(header + DATA_OFFSETS)));
    /* Only forwards and past the keywords, so that a walk reads no byte twice. */
    const int64_t next = sgm_as_count(number_of(set, "$NEXTDATA"));
    set->next = next >= text.end ? start + next : 0;
    return recording ? sgm_data_set_read_spillover(set) : SGM_OK;
}

void sgm_data_set_free(void *state)
{
    sgm_data_set *set = state;
    if (!set)
        return;
    for (int64_t i = 0; i < set->header.channel_count; i++) {
        free((char *)set->channels[i].name);
        free((char *)set->channels[i].stain);
    }
    free(set->channels);
    free(set->masks);
    free(set->spillover_channels);
    free(set->spillover);
    sgm_keywords_release(&set->keywords);
    free(set->text);
    free(set->supplement);
    free(set);
}
