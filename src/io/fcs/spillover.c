/* The spillover matrix: a count n, then n channels, then n rows of n numbers, all apart by commas.
 */
#include "base/memory.h"
#include "io/fcs/data_set.h"

#include <math.h>
#include <string.h>

/* As many as sgm_compensate() takes. */
#define MOST_CHANNELS 1024

/* The standard's key, and then those of instruments. */
static const char *const keys[] = {"$SPILLOVER", "SPILL", "SPILLOVER", "$SPILL", "DET_SPILL"};

/* The one channel whose name is the field and then `after`; -1 for none or several. */
static int64_t find_named(const sgm_data_set *set, sgm_field field, char after)
{
    int64_t found = -1;
    for (int64_t i = 0; i < set->header.channel_count; i++) {
        const char *name = set->channels[i].name;
        if (strncmp(name, field.text, (size_t)field.length) != 0 || name[field.length] != after)
            continue;
        if (found >= 0)
            return -1;
        found = i;
    }
    return found;
}

/* Most matrices list names. Some count the channels from 1, and some name just their detectors. */
static int64_t find_channel(const sgm_data_set *set, sgm_field field)
{
    const int64_t named = find_named(set, field, '\0');
    const int64_t number = sgm_as_count(sgm_field_number(field));
    if (named >= 0)
        return named;
    return number >= 1 && number <= set->header.channel_count ? number - 1
                                                              : find_named(set, field, ' ');
}

static int64_t count_fields(const char *text)
{
    int64_t count = 0;
    while (text)
        count += sgm_next_field(&text).length > 0;
    return count;
}

/* SGM_ERROR_FORMAT leaves just the cause as its message. */
static sgm_status parse_matrix(sgm_data_set *set, const char *text)
{
    const int64_t size = sgm_as_count(sgm_field_number(sgm_next_field(&text)));
    if (size == 0)
        return SGM_OK;
    if (size < 0 || size > MOST_CHANNELS || count_fields(text) != size + size * size)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "it is not a count of up to %d, their names and a square of numbers",
                        MOST_CHANNELS);
    set->spillover_channels = sgm_allocate(size, sizeof *set->spillover_channels);
    set->spillover = sgm_allocate(size * size, sizeof *set->spillover);
    if (!set->spillover_channels || !set->spillover)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < size; i++) {
        const sgm_field name = sgm_next_field(&text);
        const int64_t channel = set->spillover_channels[i] = find_channel(set, name);
        bool is_new = channel >= 0;
        for (int64_t j = 0; j < i; j++)
            is_new &= set->spillover_channels[j] != channel;
        if (!is_new)
            return sgm_fail(SGM_ERROR_FORMAT, "'%.*s' does not name a channel of its own",
                            (int)sgm_min(name.length, 80), name.text);
    }
    for (int64_t i = 0; i < size * size; i++) {
        set->spillover[i] = sgm_field_number(sgm_next_field(&text));
        if (isnan(set->spillover[i]))
            return sgm_fail(SGM_ERROR_FORMAT, "its entry %" PRId64 " is not a number", i + 1);
    }
    set->header.spillover_count = size;
    set->header.spillover_channels = set->spillover_channels;
    set->header.spillover = set->spillover;
    return SGM_OK;
}

sgm_status sgm_data_set_read_spillover(sgm_data_set *set)
{
    for (int i = 0; i < SGM_COUNT_OF(keys) && set->header.spillover_count == 0; i++) {
        const char *text = sgm_keywords_find(&set->keywords, keys[i]);
        if (!text || count_fields(text) == 0)
            continue;
        const sgm_status status = parse_matrix(set, text);
        if (status != SGM_ERROR_FORMAT) {
            SGM_TRY(status);
            continue;
        }
        free(set->spillover_channels);
        free(set->spillover);
        set->spillover_channels = NULL;
        set->spillover = NULL;
        SGM_TRY(sgm_data_set_warn(set, "its spillover matrix %s is ignored: %s", keys[i],
                                  sgm_last_error()));
    }
    return SGM_OK;
}
