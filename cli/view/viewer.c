/* Starting the viewer, and sharing the processors between its requests and its builder. */
#include "files/stages.h"
#include "view/scenes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    /* Each has buffers of its own, and one alone keeps the processors busy. */
    MOST_FILTERING = 2,
    NANOSECONDS_A_SECOND = 1000000000,
    WAIT_NANOSECONDS = 20000000,
    /* The builder goes on after this many waits, so that busy clients cannot starve it. */
    MOST_WAITS = 25
};

/* Under the lock. It wakes now and then, since nothing signals a hang-up. */
static void wait_a_moment(viewer *own)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS_A_SECOND;
    until.tv_nsec %= NANOSECONDS_A_SECOND;
    pthread_cond_timedwait(&own->changed, &own->lock, &until);
}

static bool has_stages(const scene *shown)
{
    return shown->stages[strspn(shown->stages, " ")] != '\0';
}

bool begin_work(viewer *own, const scene *shown, sgm_progress is_wanted, void *user)
{
    bool goes_on = true;
    pthread_mutex_lock(&own->lock);
    while (goes_on && has_stages(shown) && own->filtering >= MOST_FILTERING) {
        wait_a_moment(own);
        goes_on = is_wanted(user, 0);
    }
    own->working += goes_on;
    own->filtering += goes_on && has_stages(shown);
    pthread_mutex_unlock(&own->lock);
    return goes_on;
}

void end_work(viewer *own, const scene *shown)
{
    pthread_mutex_lock(&own->lock);
    own->working--;
    own->filtering -= has_stages(shown);
    pthread_cond_broadcast(&own->changed);
    pthread_mutex_unlock(&own->lock);
}

static bool give_way(void *user, double fraction)
{
    (void)fraction;
    viewer *own = user;
    pthread_mutex_lock(&own->lock);
    for (int i = 0; i < MOST_WAITS && own->working > 0 && !own->is_closing; i++)
        wait_a_moment(own);
    pthread_mutex_unlock(&own->lock);
    return !own->is_closing;
}

static void *build(void *user)
{
    viewer *own = user;
    sgm_pyramid *used = NULL;
    sgm_status status = SGM_OK;
    do {
        used = own->home->pyramid;
        status = sgm_pyramid_build(used, give_way, own);
    } while (leave_cache(own, own->home, used, status) || used != own->home->pyramid);
    if (status != SGM_OK && status != SGM_ERROR_CANCELLED) {
        warning("%s", sgm_last_error());
        pthread_mutex_lock(&own->lock);
        own->trouble = phrase_of("%s", sgm_last_error());
        pthread_mutex_unlock(&own->lock);
    }
    return NULL;
}

phrase builder_trouble(viewer *own)
{
    pthread_mutex_lock(&own->lock);
    const phrase trouble = own->trouble;
    pthread_mutex_unlock(&own->lock);
    return trouble;
}

static outcome open_home(viewer *own)
{
    const settings *asked = own->asked;
    size_t size = 1;
    for (int i = 0; i < asked->stage_count; i++) {
        TRY(join_stages(&asked->stages[i], 1, &own->expansions[i]));
        size += strlen(asked->stages[i]) + 1;
    }
    char *typed = allocate((int64_t)size, 1);
    if (!typed)
        return FAILED;
    for (int i = 0, at = 0; i < asked->stage_count; i++)
        at += snprintf(typed + at, size - (size_t)at, "%s%s", i > 0 ? " " : "", asked->stages[i]);
    phrase refusal = {""};
    const sgm_status status = take_scene(own, typed, &own->home, &refusal);
    free(typed);
    return *refusal.text ? fail("%s", refusal.text) : check(status);
}

outcome viewer_start(viewer *own, const settings *asked, input *source)
{
    *own = (viewer){
        .asked = asked,
        .source = source,
        .expansions = allocate(asked->stage_count, sizeof *own->expansions),
        .marks_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (!own->expansions)
        return FAILED;
    if (sgm_signal_length(source->signal) == 0)
        return fail("%s has no samples, so there is nothing to view", source->path);
    TRY(open_home(own));
    own->has_builder = pthread_create(&own->builder, NULL, build, own) == 0;
    return own->has_builder ? DONE : fail("cannot start a thread to build the pyramid");
}

void viewer_stop(viewer *own)
{
    own->is_closing = true;
    if (own->has_builder)
        pthread_join(own->builder, NULL);
    free_scenes(own->scenes);
    free(own->marks.list);
    for (int i = 0; own->expansions && i < own->asked->stage_count; i++)
        free(own->expansions[i]);
    free((void *)own->expansions);
}
