/* Blocks of samples handed between the calling thread and one that reads or writes a file, so
 * that the file and the computing keep each other busy. */
#ifndef SGM_JOB_RELAY_H
#define SGM_JOB_RELAY_H

#include "base/library.h"
#include "base/view.h"

#include <pthread.h>

/* One is being filled while the other is being emptied. */
#define SGM_RELAY_BLOCKS 2

/* Moves the block that starts at `position` from or to the file. */
typedef sgm_status (*sgm_relay_transfer)(void *file, int64_t position, const sgm_array *block);

typedef struct sgm_relay {
    /* Set by the caller. */
    sgm_relay_transfer transfer;
    void *file;
    bool writes;
    sgm_range range; /* all that passes through */
    sgm_view shape;  /* of a whole block */
    sgm_layout layout;

    void *memory[SGM_RELAY_BLOCKS];
    int64_t count; /* of blocks */
    pthread_t thread;
    bool running;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    int64_t by_caller, by_thread; /* the blocks that each is done with */
    bool stopped;
    sgm_outcome outcome; /* the thread's */
} sgm_relay;

/* Stop it even if this fails. */
sgm_status sgm_relay_start(sgm_relay *relay);

/* Waits for the caller's next block: a full one when reading, an empty one when writing. */
sgm_status sgm_relay_take(sgm_relay *relay, sgm_view *block);

/* Hands that block to the thread. */
void sgm_relay_pass(sgm_relay *relay);

/* Ends the thread: after its last block if `status` is SGM_OK, else at once. Returns the first
 * failure. A relay of zeros may be stopped too. */
sgm_status sgm_relay_stop(sgm_relay *relay, sgm_status status);

#endif
