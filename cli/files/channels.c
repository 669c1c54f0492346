#include "files/channels.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct selection {
    const sgm_signal *signal;
    const char *path;
    const char *option;
    int64_t *positions; /* has room for SGM_MAX_CHANNELS */
    int64_t count;
} selection;

const char *kind_name(const sgm_channel *channel)
{
    return channel->kind == SGM_CHANNEL_SIGNAL      ? "signal"
           : channel->kind == SGM_CHANNEL_AUXILIARY ? "auxiliary"
                                                    : "digital";
}

bool read_range(const char *item, int length, int64_t *first, int64_t *last)
{
    char *end = NULL;
    if (!isdigit((unsigned char)item[0]))
        return false;
    *first = *last = strtoll(item, &end, 10);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        *last = strtoll(end + 1, &end, 10);
    return end == item + length;
}

static outcome find_name(const selection *chosen, const char *item, int length, int64_t *position)
{
    for (*position = 0; *position < sgm_signal_channels(chosen->signal); ++*position) {
        const char *name = sgm_signal_channel(chosen->signal, *position)->name;
        if (strncmp(name, item, (size_t)length) == 0 && name[length] == '\0')
            return DONE;
    }
    return fail("%s: %s has no channel named '%.*s'; 'sigmill info' lists the names",
                chosen->option, chosen->path, length, item);
}

static outcome add_item(selection *chosen, const char *item, int length)
{
    const int64_t channels = sgm_signal_channels(chosen->signal);
    int64_t first = 0;
    int64_t last = 0;
    if (length == 0)
        return misuse("%s has an empty entry; write it like 0-15,20", chosen->option);
    if (!read_range(item, length, &first, &last)) {
        TRY(find_name(chosen, item, length, &first));
        last = first;
    }
    if (last < first)
        return misuse("%s: the range %.*s runs backwards; put the lower position first",
                      chosen->option, length, item);
    if (last >= channels)
        return fail("%s: %.*s is not in %s, whose channels are 0 to %" PRId64, chosen->option,
                    length, item, chosen->path, channels - 1);
    if (chosen->count + last - first >= SGM_MAX_CHANNELS)
        return fail("%s lists too many; the limit is %d", chosen->option, SGM_MAX_CHANNELS);
    while (first <= last)
        chosen->positions[chosen->count++] = first++;
    return DONE;
}

static outcome add_items(selection *chosen, const char *list)
{
    for (;; list++) {
        const int length = (int)strcspn(list, ",");
        TRY(add_item(chosen, list, length));
        list += length;
        if (!*list)
            return DONE;
    }
}

outcome find_channels(const sgm_signal *signal, const char *path, const char *option,
                      const char *list, int64_t **positions, int64_t *count)
{
    selection chosen = {signal, path, option, allocate(SGM_MAX_CHANNELS, sizeof(int64_t)), 0};
    const outcome result = chosen.positions ? add_items(&chosen, list) : FAILED;
    *positions = chosen.positions;
    *count = chosen.count;
    return result;
}

outcome select_channels(sgm_recording *recording, const char *path, const char *list,
                        int64_t **positions)
{
    int64_t count = 0;
    TRY(find_channels(sgm_recording_signal(recording), path, "--channels", list, positions,
                      &count));
    return check_about("--channels", sgm_recording_select(recording, *positions, count));
}
