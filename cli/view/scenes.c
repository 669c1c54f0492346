/* The viewer's scenes: made when a request first names their stages, and kept for a while. */
#include "view/scenes.h"

#include "shell/draft.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The values of all channels that a view passes through the stages, as "auto" and the tuner are
 * told. The recording's length would have them start a GPU and run trials before the first view. */
#define USUAL_VALUES (INT64_C(1) << 24)

/* Of all channels, around one sample. A view reads that before it can show anything. */
#define MOST_REACH_VALUES (INT64_C(1) << 30)

/* In a request's stages; those of the command line may have any number. */
#define MOST_TAPS (INT64_C(1) << 20)

static bool starts_with_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return strncmp(text, word, length) == 0 &&
           (!text[length] || isspace((unsigned char)text[length]));
}

/* Adds one stage, or a word of the command line that names a file, and gives the bytes taken. */
static size_t expand_next(const viewer *own, const char *text, draft *expanded)
{
    for (int i = 0; i < own->asked->stage_count; i++) {
        const char *word = own->asked->stages[i];
        if (strchr(word, '@') && starts_with_word(text, word)) {
            add_text(expanded, own->expansions[i]);
            return strlen(word);
        }
    }
    const size_t length = 1 + (*text == ' ' ? 0 : strcspn(text + 1, " "));
    add_bytes(expanded, text, length);
    return length;
}

/* NULL if there is no memory. */
static char *expand(const viewer *own, const char *text)
{
    draft expanded = {0};
    while (*text)
        text += expand_next(own, text, &expanded);
    return take_text(&expanded);
}

static sgm_status refuse(phrase *refusal, sgm_status status, phrase why)
{
    *refusal = why;
    return status;
}

static sgm_status check_reach(const sgm_pipeline *pipeline, int64_t channels, phrase *refusal)
{
    const int64_t length = sgm_signal_length(sgm_pipeline_output(pipeline));
    int64_t first = 0;
    int64_t count = 0;
    const sgm_status status = sgm_pipeline_reach(pipeline, length / 2, length > 0, &first, &count);
    if (status != SGM_OK || count <= MOST_REACH_VALUES / channels)
        return status;
    return refuse(refusal, SGM_ERROR_LIMIT,
                  phrase_of("these stages reach over %" PRId64 " samples of %" PRId64
                            " channels, and the viewer's limit is 2^30 values; use a shorter "
                            "filter, or start it with fewer --channels",
                            count, channels));
}

static sgm_status open_pyramid(const viewer *own, const scene *shown, sgm_pyramid_place place,
                               sgm_pyramid **pyramid)
{
    sgm_pyramid_options options = SGM_PYRAMID_DEFAULTS;
    options.place = place;
    options.chunk = own->asked->chunk;
    return sgm_pyramid_open(own->source->recording, shown->pipeline, &options, pyramid);
}

static sgm_status fill_scene(const viewer *own, const char *expanded, scene *made, phrase *refusal)
{
    if (strchr(expanded, '@'))
        return refuse(refusal, SGM_ERROR_ARGUMENT,
                      phrase_of("a stage cannot name a file here; give it to 'sigmill view'"));
    const sgm_signal *stored = sgm_recording_signal(own->source->recording);
    sgm_pipeline_options options = SGM_PIPELINE_DEFAULTS;
    options.expected_length = USUAL_VALUES / sgm_signal_channels(stored);
    options.memory_limit = own->asked->memory_limit;
    options.tap_limit = own->home ? MOST_TAPS : 0;
    sgm_status status =
        sgm_pipeline_create(own->source->device, stored, expanded, &options, &made->pipeline);
    if (status == SGM_OK)
        status = check_reach(made->pipeline, sgm_signal_channels(stored), refusal);
    sgm_pyramid *pyramid = NULL;
    if (status == SGM_OK)
        status = open_pyramid(own, made, SGM_PYRAMID_IN_CACHE, &pyramid);
    made->pyramid = pyramid;
    return status;
}

bool leave_cache(const viewer *own, scene *shown, sgm_pyramid *used, sgm_status status)
{
    /* The recording's own file may be what failed. */
    const char *path = sgm_pyramid_path(used);
    if (status != SGM_ERROR_FILE || !path || strncmp(sgm_last_error(), path, strlen(path)) != 0)
        return false;
    const phrase cause = phrase_of("%s", sgm_last_error() + strlen(path));
    sgm_pyramid *in_memory = NULL;
    if (open_pyramid(own, shown, SGM_PYRAMID_IN_MEMORY, &in_memory) != SGM_OK)
        return false;
    if (atomic_compare_exchange_strong(&shown->pyramid, &used, in_memory)) {
        shown->abandoned = used;
        warning("%s%s; the viewer goes on with one in memory", path, cause.text);
    } else {
        sgm_pyramid_close(in_memory);
    }
    return true;
}

void free_scenes(scene *first)
{
    while (first) {
        scene *next = first->next;
        sgm_pyramid_close(first->pyramid);
        sgm_pyramid_close(first->abandoned);
        sgm_pipeline_free(first->pipeline);
        free(first->stages);
        free(first);
        first = next;
    }
}

static sgm_status make_scene(const viewer *own, const char *stages, scene **made, phrase *refusal)
{
    char *expanded = expand(own, stages);
    *made = calloc(1, sizeof **made);
    if (*made)
        (*made)->stages = strdup(stages);
    const sgm_status status =
        expanded && *made && (*made)->stages
            ? fill_scene(own, expanded, *made, refusal)
            : refuse(refusal, SGM_ERROR_MEMORY, phrase_of("out of memory for the stages"));
    free(expanded);
    if (status != SGM_OK) {
        free_scenes(*made);
        *made = NULL;
    }
    return status;
}

/* Moves the scene of those stages to the front and uses it. If there is none it takes *spare, which
 * may be NULL. */
static scene *use_scene(viewer *own, const char *stages, scene **spare)
{
    pthread_mutex_lock(&own->lock);
    scene **link = &own->scenes;
    while (*link && strcmp((*link)->stages, stages) != 0)
        link = &(*link)->next;
    if (!*link)
        link = spare;
    scene *found = *link;
    if (found) {
        *link = found->next;
        found->next = own->scenes;
        found->users++;
        own->scenes = found;
    }
    pthread_mutex_unlock(&own->lock);
    return found;
}

sgm_status take_scene(viewer *own, const char *stages, scene **taken, phrase *refusal)
{
    scene *spare = NULL;
    stages = stages ? stages : own->home->stages;
    *taken = use_scene(own, stages, &spare);
    if (*taken)
        return SGM_OK;
    const sgm_status status = make_scene(own, stages, &spare, refusal);
    if (status == SGM_OK)
        *taken = use_scene(own, stages, &spare);
    free_scenes(spare); /* if another request made it meanwhile */
    return status;
}

void return_scene(viewer *own, scene *taken)
{
    scene *dropped = NULL;
    int idle = 0;
    pthread_mutex_lock(&own->lock);
    taken->users--;
    for (scene **link = &own->scenes; *link; link = &(*link)->next) {
        if ((*link)->users == 0 && ++idle > MOST_IDLE_SCENES) {
            dropped = *link;
            *link = dropped->next;
            dropped->next = NULL;
            break;
        }
    }
    pthread_mutex_unlock(&own->lock);
    free_scenes(dropped);
}
