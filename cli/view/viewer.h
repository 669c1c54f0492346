/* What the viewer's requests share: the recording, and a scene for each of the stages in use. */
#ifndef CLI_VIEWER_H
#define CLI_VIEWER_H

#include "files/marks.h"
#include "sigmill/pyramid.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_IDLE_SCENES = 4
};

/* The recording after some stages. */
typedef struct scene {
    char *stages; /* as typed */
    sgm_pipeline *pipeline;
    sgm_pyramid *_Atomic pyramid;
    sgm_pyramid *abandoned; /* see leave_cache(); other requests may still be using it */
    int users;
    struct scene *next; /* less recently used */
} scene;

typedef struct viewer {
    const settings *asked;
    input *source;
    char **expansions; /* of the command line's stages, with the numbers in place of each @FILE */
    scene *home;       /* the command line's, whose pyramid is built in the background */
    atomic_bool is_closing;

    pthread_mutex_t marks_lock; /* held while they are read */
    bool has_marks;
    time_marks marks;

    pthread_t builder;
    bool has_builder;
    pthread_mutex_t lock; /* guards the rest, and the scenes' users and order */
    pthread_cond_t changed;
    scene *scenes;
    int working, filtering; /* requests that read samples, and those of them that have stages */
    phrase trouble;         /* why the builder gave up */
} viewer;

/* Stop it even if this fails. */
outcome viewer_start(viewer *own, const settings *asked, input *source);
void viewer_stop(viewer *own);

/* Finds or makes a scene; the home one for NULL. An @FILE is taken only as the command line had
 * it. A failure leaves its message for sgm_last_error(), or else in *refusal. */
sgm_status take_scene(viewer *own, const char *stages, scene **taken, phrase *refusal);
void return_scene(viewer *own, scene *taken);

/* Where `status` says that the scene's pyramid `used` could not be written, as on a full disk,
 * gives the scene one in memory. True if the work is then to be tried again. */
bool leave_cache(const viewer *own, scene *shown, sgm_pyramid *used, sgm_status status);

/* Around a request's work, to which the builder gives way. Filtering takes memory, so such work
 * waits for its turn; false, with no work begun, if `is_wanted` says so meanwhile. */
bool begin_work(viewer *own, const scene *shown, sgm_progress is_wanted, void *user);
void end_work(viewer *own, const scene *shown);

phrase builder_trouble(viewer *own);

#endif
