/* Writing FCS 3.1, from an array or from some events of another file. */
#include "base/memory.h"
#include "io/fcs/data_set.h"
#include "io/fcs/text.h"
#include "io/output.h"
#include "sigmill/cytometry.h"

#include <math.h>
#include <string.h>

/* Holds one event of the widest file, and stays in cache between its filling and its writing. */
#define BLOCK_BYTES SGM_MIB

typedef struct job {
    sgm_output *output;
    sgm_fcs_contents contents;
    /* The events come from `set` if there is one, and otherwise from `array`. */
    const sgm_data_set *set;
    const uint8_t *good;
    sgm_view array;
    int64_t length; /* of either, before the mask */
    sgm_view block;
} job;

/* Fills the block with the kept events of `range`, and says how many they are. */
static sgm_status fetch(job *own, sgm_range range, int64_t *count)
{
    const sgm_range rows = {0, own->block.rows};
    *count = sgm_range_size(range);
    if (!own->set) {
        const sgm_view from = sgm_view_part(&own->array, rows, range);
        const sgm_view to = sgm_view_part(&own->block, rows, (sgm_range){0, *count});
        sgm_view_copy(&from, &to);
        return SGM_OK;
    }
    SGM_TRY(sgm_data_set_read(own->set, range.begin, *count, own->block.data));
    if (!own->good)
        return SGM_OK;
    sgm_array events = sgm_interleaved(own->block.data, own->block.type, rows.end, *count);
    SGM_TRY(sgm_keep_events(&events, own->good + range.begin));
    *count = events.size[1];
    return SGM_OK;
}

static sgm_status for_each_block(job *own, sgm_status (*use)(job *own, int64_t count))
{
    for (sgm_range range = {0, 0}; range.end < own->length;) {
        range = (sgm_range){range.end, sgm_min(range.end + own->block.samples, own->length)};
        int64_t count = 0;
        SGM_TRY(fetch(own, range, &count));
        SGM_TRY(use(own, count));
    }
    return SGM_OK;
}

static sgm_status write_block(job *own, int64_t count)
{
    const int64_t bytes = count * own->block.rows * sgm_view_sample_bytes(&own->block);
    return sgm_output_write(own->output, own->block.data, (size_t)bytes);
}

static double value_at(const sgm_view *block, int64_t index)
{
    switch (block->type) {
    case SGM_U8:
        return ((const uint8_t *)block->data)[index];
    case SGM_U16:
        return ((const uint16_t *)block->data)[index];
    case SGM_U32:
        return ((const uint32_t *)block->data)[index];
    case SGM_U64:
        return (double)((const uint64_t *)block->data)[index];
    case SGM_F32:
        return ((const float *)block->data)[index];
    default:
        return ((const double *)block->data)[index];
    }
}

/* Raises each channel's entry of the ranges to its greatest finite value. */
static sgm_status measure_block(job *own, int64_t count)
{
    double *greatest = own->contents.ranges;
    for (int64_t event = 0; event < count; event++) {
        for (int64_t c = 0; c < own->block.rows; c++) {
            const double value = value_at(&own->block, event * own->block.rows + c);
            if (value > greatest[c] && isfinite(value))
                greatest[c] = value;
        }
    }
    return SGM_OK;
}

static double given_range(const job *own, int64_t channel)
{
    return sgm_value_number(
        sgm_keywords_find(&own->contents.keywords, sgm_fcs_key(channel, "R").text));
}

/* A range that lacks is the least power of two that leaves the greatest value below its last one,
 * since that is where the margin of saturated events lies. */
static sgm_status settle_ranges(job *own)
{
    const bool is_masked = sgm_type_is_integer(own->block.type);
    bool is_known = !is_masked; /* that the values fit the ranges */
    for (int64_t c = 0; c < own->block.rows; c++)
        is_known &= given_range(own, c) > 0;
    if (!is_known)
        SGM_TRY(for_each_block(own, measure_block));
    for (int64_t c = 0; c < own->block.rows; c++) {
        const double greatest = own->contents.ranges[c];
        const double range = given_range(own, c);
        if (is_masked && range > 0 && greatest > (double)sgm_fcs_mask(range))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "%s: channel %" PRId64 " reaches %.0f, but its %s is %.0f, so readers "
                            "would drop the high bits; raise that keyword, or leave it out",
                            own->output->path, c, greatest, sgm_fcs_key(c, "R").text, range);
        const int bits = is_masked ? 8 * (int)sgm_type_size(own->block.type) : 1023;
        own->contents.ranges[c] =
            range > 0 ? 0 : ldexp(1, (int)sgm_min(ilogb(greatest + 1) + 1, bits));
    }
    return SGM_OK;
}

static sgm_status gather_keywords(job *own, const sgm_fcs_keyword *given, int64_t count)
{
    sgm_keywords *keywords = &own->contents.keywords;
    if (count > 0)
        SGM_REQUIRE(given);
    for (int64_t i = 0; i < count; i++) {
        if (!given[i].key || !given[i].value || !*given[i].key ||
            sgm_field_of(given[i].key, strlen(given[i].key)).length != (int)strlen(given[i].key))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "%s: keyword %" PRId64 " needs a value, and a key without spaces "
                            "around it",
                            own->output->path, i);
        SGM_TRY(sgm_keywords_add(keywords, given[i].key, given[i].value));
    }
    for (int64_t i = 0; own->set && i < own->set->keywords.count; i++)
        SGM_TRY(sgm_keywords_add(keywords, own->set->keywords.list[i].key,
                                 own->set->keywords.list[i].value));
    SGM_TRY(sgm_keywords_index(keywords));
    const char *channels = sgm_keywords_find(keywords, "$PAR");
    if (channels && sgm_value_number(channels) != (double)own->contents.channel_count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: $PAR is %.20s, but the events have %" PRId64
                        " channels; renumber the $Pn keywords to match them, and leave $PAR out",
                        own->output->path, channels, own->contents.channel_count);
    return SGM_OK;
}

static sgm_status write_parts(job *own, const sgm_fcs_keyword *keywords, int64_t keyword_count)
{
    if (own->output->size > 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: has been written to; FCS needs an empty output",
                        own->output->path);
    SGM_TRY(gather_keywords(own, keywords, keyword_count));
    SGM_TRY(settle_ranges(own));
    SGM_TRY(sgm_fcs_write_text(own->output, &own->contents));
    SGM_TRY(for_each_block(own, write_block));
    return sgm_output_write(own->output, "00000000", 8); /* says that there is no checksum */
}

static sgm_status write_file(job *own, const sgm_fcs_keyword *keywords, int64_t keyword_count)
{
    sgm_fcs_contents *contents = &own->contents;
    sgm_view shape = {.type = contents->type, .width = 1, .rows = contents->channel_count};
    shape.samples = BLOCK_BYTES / (shape.rows * sgm_view_sample_bytes(&shape));
    own->block = sgm_view_packed(&shape, SGM_INTERLEAVED, sgm_allocate_samples(BLOCK_BYTES, 1));
    contents->ranges = sgm_allocate(contents->channel_count, sizeof *contents->ranges);
    const sgm_status status = own->block.data && contents->ranges
                                  ? write_parts(own, keywords, keyword_count)
                                  : SGM_ERROR_MEMORY;
    sgm_keywords_release(&contents->keywords);
    free(contents->ranges);
    free(own->block.data);
    return status;
}

static bool is_storable(sgm_type type)
{
    return type == SGM_U8 || type == SGM_U16 || type == SGM_U32 || type == SGM_U64 ||
           type == SGM_F32 || type == SGM_F64;
}

sgm_status sgm_fcs_write(sgm_output *output, const sgm_array *events,
                         const sgm_fcs_keyword *keywords, int64_t keyword_count)
{
    SGM_REQUIRE(output);
    SGM_TRY(sgm_check_shape(events, "the array of events"));
    if (events->axes != 2 || events->buffer || !is_storable(events->type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: FCS holds unsigned integers, float32 or float64, from a host array of "
                        "[channels, events]; these are %s with %d axes",
                        output->path, sgm_type_name(events->type), events->axes);
    if (events->size[0] < 1 || events->size[0] > SGM_MAX_CHANNELS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: would have %" PRId64 " channels, and may have 1 to %d", output->path,
                        events->size[0], SGM_MAX_CHANNELS);
    job own = {.output = output, .length = events->size[1]};
    SGM_TRY(
        sgm_block_view(events, "the array of events", SGM_NO_TYPE, events->size[0], &own.array));
    own.contents = (sgm_fcs_contents){
        .type = events->type, .channel_count = events->size[0], .event_count = own.length};
    return write_file(&own, keywords, keyword_count);
}

sgm_status sgm_fcs_copy(sgm_output *output, const sgm_recording *recording, const uint8_t *good,
                        const sgm_fcs_keyword *keywords, int64_t keyword_count)
{
    SGM_REQUIRE(output);
    const sgm_fcs_header *header = NULL;
    SGM_TRY(sgm_fcs_describe(recording, &header));
    const sgm_data_set *set = recording->state;
    job own = {.output = output, .set = set, .good = good, .length = set->event_count};
    own.contents = (sgm_fcs_contents){.type = set->type, .channel_count = header->channel_count};
    for (int64_t i = 0; i < own.length; i++)
        own.contents.event_count += !good || good[i];
    return write_file(&own, keywords, keyword_count);
}
