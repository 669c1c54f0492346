/* Which channels of a file each step takes. */
#include "cytometry/sample.h"
#include "files/channels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool is_listed(channel_list list, int64_t position)
{
    for (int64_t i = 0; i < list.count; i++)
        if (list.positions[i] == position)
            return true;
    return false;
}

/* Whether the channel counts, labels or times the events, or gives the shape of their pulses. */
static bool is_bookkeeping(const char *name)
{
    static const char names[] =
        "|time|timestamp|timemsw|timelsw|tmsw|tlsw|hdrt|hdrce|hdrse|hdrv|event|events|eventcount|"
        "eventnumber|eventid|eventinfo|originalid|sampleid|filenum|filenumber|index|doublet|width|"
        "pulsewidth|triggerpulsewidth|eventlength|celllength|center|offset|residual|beaddist|";
    char letters[24] = "";
    for (size_t count = 0; *name && count < sizeof letters - 1; name++)
        if (isalnum((unsigned char)*name))
            letters[count++] = (char)tolower((unsigned char)*name);
    return strstr(names, phrase_of("|%s|", letters).text) != NULL;
}

/* A suffix such as "-Area" may be in any case, or just "-A". */
static bool is_suffix(const char *text, const char *suffix)
{
    return strcasecmp(text, suffix) == 0 || (strlen(text) == 2 && strncmp(text, suffix, 2) == 0);
}

/* Whether it is the height or the width of a pulse whose area the file has too. */
static bool repeats_an_area(const sgm_fcs_header *header, const char *name)
{
    const char *suffix = strrchr(name, '-');
    if (!suffix || (!is_suffix(suffix, "-Height") && !is_suffix(suffix, "-Width")))
        return false;
    const size_t length = (size_t)(suffix - name);
    for (int64_t i = 0; i < header->channel_count; i++) {
        const char *other = header->channels[i].name;
        if (strncmp(other, name, length) == 0 && is_suffix(other + length, "-Area"))
            return true;
    }
    return false;
}

static bool is_judged_by_default(const sample *own, int64_t position)
{
    const char *name = own->header->channels[position].name;
    return position != own->header->time_channel && !is_bookkeeping(name) &&
           !repeats_an_area(own->header, name);
}

static bool is_scatter(const char *name)
{
    const bool is_short = strncasecmp(name, "FS", 2) == 0 || strncasecmp(name, "SS", 2) == 0;
    return strstr(name, "FSC") || strstr(name, "SSC") ||
           (is_short && !isalpha((unsigned char)name[2]));
}

static bool is_transformed_by_default(const sample *own, int64_t position)
{
    return is_listed(own->judged, position) && !is_scatter(own->header->channels[position].name);
}

static outcome list_where(const sample *own, bool (*wanted)(const sample *, int64_t),
                          channel_list *list)
{
    list->positions = allocate(own->header->channel_count, sizeof *list->positions);
    if (!list->positions)
        return FAILED;
    for (int64_t i = 0; i < own->header->channel_count; i++)
        if (wanted(own, i))
            list->positions[list->count++] = i;
    return DONE;
}

static outcome list_given(const sample *own, const char *option, const char *text,
                          channel_list *list)
{
    TRY(find_channels(sgm_recording_signal(own->recording), own->path, option, text,
                      &list->positions, &list->count));
    for (int64_t i = 0; i < list->count; i++)
        if (is_listed((channel_list){list->positions, i}, list->positions[i]))
            return fail("%s lists %s of %s twice; name it once", option,
                        own->header->channels[list->positions[i]].name, own->path);
    return DONE;
}

outcome choose_channels(sample *own)
{
    const settings *asked = own->steps->asked;
    const peacoqc_settings *wanted = &asked->for_peacoqc;
    TRY(asked->channels ? list_given(own, "--channels", asked->channels, &own->judged)
                        : list_where(own, is_judged_by_default, &own->judged));
    if (own->judged.count == 0)
        return fail("%s: has no channel of scatter or stain; name some with --channels", own->path);
    if (wanted->transform)
        TRY(wanted->transform_channels
                ? list_given(own, "--transform-channels", wanted->transform_channels,
                             &own->transformed)
                : list_where(own, is_transformed_by_default, &own->transformed));
    if (!wanted->doublets)
        return DONE;
    TRY(list_given(own, "--doublet-channels", wanted->doublet_channels, &own->doublet_pair));
    if (own->doublet_pair.count != 2)
        return misuse(
            "--doublet-channels is '%s'; it must be an area and a height, as in FSC-A,FSC-H",
            wanted->doublet_channels);
    return DONE;
}
