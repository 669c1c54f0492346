/* The streams of a file, and which of them a recording is. */
#include "base/memory.h"
#include "io/format.h"

#include <stdio.h>
#include <string.h>

sgm_status sgm_recording_add_stream(sgm_recording *recording, const char *name, int64_t channels,
                                    int64_t length, double rate)
{
    const int count = recording->stream_count;
    if (count == SGM_MAX_CHANNELS)
        return sgm_fail(SGM_ERROR_LIMIT, "%s: has more streams than the limit of %d",
                        recording->file.path, SGM_MAX_CHANNELS);
    sgm_recording_stream_info *streams =
        sgm_reallocate(recording->streams, count + 1, sizeof *streams);
    if (!streams)
        return SGM_ERROR_MEMORY;
    recording->streams = streams;
    streams[count] = (sgm_recording_stream_info){sgm_format("%s", name), channels, length, rate};
    if (!streams[count].name)
        return SGM_ERROR_MEMORY;
    recording->stream_count++;
    return SGM_OK;
}

/* The one with most channels; of those the fastest, and then the first. */
static int default_stream(const sgm_recording *recording)
{
    const sgm_recording_stream_info *streams = recording->streams;
    int best = 0;
    for (int i = 1; i < recording->stream_count; i++)
        if (streams[i].channels != streams[best].channels
                ? streams[i].channels > streams[best].channels
                : streams[i].rate > streams[best].rate)
            best = i;
    return best;
}

/* Whether `wanted` is the end of the name, from after a dot or a slash. */
static bool is_short_for(const char *wanted, const char *name)
{
    const size_t length = strlen(name);
    const size_t tail = strlen(wanted);
    return tail > 0 && tail < length && strchr("./", name[length - tail - 1]) &&
           strcmp(name + length - tail, wanted) == 0;
}

/* By name, by index, or by the end of just one name; else -1. */
static int find_stream(const sgm_recording *recording, const char *wanted)
{
    for (int i = 0; i < recording->stream_count; i++)
        if (strcmp(recording->streams[i].name, wanted) == 0)
            return i;
    if (*wanted && wanted[strspn(wanted, "0123456789")] == '\0') {
        const long index = strtol(wanted, NULL, 10);
        return index < recording->stream_count ? (int)index : -1;
    }
    int found = -1;
    int matches = 0;
    for (int i = 0; i < recording->stream_count; i++)
        if (is_short_for(wanted, recording->streams[i].name) && matches++ == 0)
            found = i;
    return matches == 1 ? found : -1;
}

static sgm_status refuse_stream(const sgm_recording *recording, const char *wanted)
{
    if (recording->stream_count == 1)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: has one stream, and none called '%.40s'; leave out --stream",
                        recording->file.path, wanted);
    char names[200] = "";
    for (int i = 0; i < recording->stream_count; i++) {
        const char *name = recording->streams[i].name;
        const size_t used = strlen(names);
        const bool fits = used + strlen(name) + sizeof ", '', ..." <= sizeof names;
        snprintf(names + used, sizeof names - used, fits ? "%s'%s'" : "%s%s", i > 0 ? ", " : "",
                 fits ? name : "...");
        if (!fits)
            break;
    }
    return sgm_fail(SGM_ERROR_ARGUMENT,
                    "%s: has no single stream called '%.40s'; give --stream an index from 0 to %d, "
                    "or one of %s",
                    recording->file.path, wanted, recording->stream_count - 1, names);
}

sgm_status sgm_recording_choose_stream(sgm_recording *recording,
                                       const sgm_recording_options *options)
{
    const char *wanted = options->stream;
    recording->stream = wanted ? find_stream(recording, wanted) : default_stream(recording);
    return wanted && recording->stream < 0 ? refuse_stream(recording, wanted) : SGM_OK;
}

const sgm_recording_stream_info *sgm_recording_stream(const sgm_recording *recording, int index)
{
    return index >= 0 && index < recording->stream_count ? &recording->streams[index] : NULL;
}

int sgm_recording_stream_index(const sgm_recording *recording)
{
    return recording->stream;
}
