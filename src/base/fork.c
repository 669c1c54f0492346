#include "base/fork.h"

static unsigned generation = 1;
static pthread_mutex_t renewing = PTHREAD_MUTEX_INITIALIZER;

/* A fork holds `entrance`, so that a run of overlapping calls cannot put it off for ever. */
static pthread_mutex_t entrance = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t postponed = PTHREAD_RWLOCK_INITIALIZER;
static _Thread_local int handlers_run; /* they are registered once for each library */

static void begin_child(void)
{
    generation++;
    renewing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    entrance = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    postponed = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    handlers_run = 0;
}

/* Registering fails only for lack of memory, which a program that is still loading has. */
__attribute__((constructor)) static void watch_for_forks(void)
{
    (void)pthread_atfork(NULL, NULL, begin_child);
}

unsigned sgm_generation(void)
{
    return generation;
}

static void renew(sgm_lock *lock)
{
    pthread_mutex_lock(&renewing);
    if (lock->generation != generation) {
        if (lock->generation != 0 && pthread_mutex_trylock(&lock->mutex) != 0)
            lock->abandoned = true;
        lock->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        lock->generation = generation;
    }
    pthread_mutex_unlock(&renewing);
}

bool sgm_lock_take(sgm_lock *lock)
{
    if (lock->generation != generation)
        renew(lock);
    pthread_mutex_lock(&lock->mutex);
    const bool abandoned = lock->abandoned;
    lock->abandoned = false;
    return abandoned;
}

void sgm_lock_release(sgm_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

void sgm_postpone_forks(void)
{
    pthread_mutex_lock(&entrance);
    pthread_rwlock_rdlock(&postponed);
    pthread_mutex_unlock(&entrance);
}

void sgm_allow_forks(void)
{
    pthread_rwlock_unlock(&postponed);
}

static void wait_for_calls(void)
{
    if (handlers_run++ > 0)
        return;
    pthread_mutex_lock(&entrance);
    pthread_rwlock_wrlock(&postponed);
}

static void resume_calls(void)
{
    if (--handlers_run > 0)
        return;
    pthread_rwlock_unlock(&postponed);
    pthread_mutex_unlock(&entrance);
}

/* The handler that was registered last runs first. */
void sgm_wait_first_in_forks(void)
{
    (void)pthread_atfork(wait_for_calls, resume_calls, NULL);
}
