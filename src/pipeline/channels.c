#include "pipeline/channels.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The unit that most signal channels have; of several such, the first in the alphabet. */
static sgm_status find_main_unit(const sgm_signal *signal, const char **unit)
{
    const char **units = (const char **)sgm_allocate(signal->channel_count, sizeof *units);
    if (!units)
        return SGM_ERROR_MEMORY;
    int64_t count = 0;
    for (int64_t c = 0; c < signal->channel_count; c++)
        if (signal->channels[c].kind == SGM_CHANNEL_SIGNAL)
            units[count++] = signal->channels[c].unit;
    qsort((void *)units, (size_t)count, sizeof *units, compare_texts);
    for (int64_t i = 0, most = 0; i < count; i++) {
        if (strcmp(units[i], units[i - most]) == 0) {
            *unit = units[i];
            most++;
        }
    }
    free((void *)units);
    if (count == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "there are only auxiliary and digital channels, which "
                        "are never mixed or compared; include a signal channel");
    return SGM_OK;
}

sgm_status sgm_find_main_channels(const sgm_signal *signal, bool *is_main)
{
    const char *unit = "";
    SGM_TRY(find_main_unit(signal, &unit));
    for (int64_t c = 0; c < signal->channel_count; c++)
        is_main[c] = signal->channels[c].kind == SGM_CHANNEL_SIGNAL &&
                     strcmp(signal->channels[c].unit, unit) == 0;
    return SGM_OK;
}

static bool read_position(const char **text, int64_t *position)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    *position = strtoll(*text, &end, 10);
    *text = end;
    return true;
}

/* Reads "7" or "10-12", and stops at the '+' or the end that follows it. */
static bool read_range(const char **text, int64_t *first, int64_t *last)
{
    if (!read_position(text, first))
        return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        if (!read_position(text, last))
            return false;
    }
    return *first <= *last && (**text == '+' || **text == '\0');
}

sgm_status sgm_read_excluded(const char *list, int64_t channels, bool *excluded)
{
    for (const char *next = list; next; next = *next ? next + 1 : NULL) {
        int64_t first = 0;
        int64_t last = 0;
        if (strncmp(next, "bad", 3) == 0)
            return sgm_fail(SGM_ERROR_SYNTAX,
                            "only a reference takes bad, at the start of its list; elsewhere give "
                            "the list that 'sigmill channels' prints");
        if (!read_range(&next, &first, &last))
            return sgm_fail(SGM_ERROR_SYNTAX, "exclude is '%.40s'; write it like 1+10-12", list);
        if (last >= channels)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "exclude has channel %" PRId64 "; the channels are 0 to %" PRId64, last,
                            channels - 1);
        memset(excluded + first, true, (size_t)(last - first + 1));
    }
    return SGM_OK;
}

sgm_status sgm_check_position(const sgm_signal *signal, int64_t index)
{
    const sgm_channel *channel = &signal->channels[index];
    const double *at = channel->position;
    if (!channel->has_position || !isfinite(at[0] + at[1] + at[2]))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "it needs positions, and channel %" PRId64
                        " (%.40s) has none; put positions:@FILE before it",
                        index, channel->name);
    return SGM_OK;
}
