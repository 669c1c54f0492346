#include "base/pool.h"

#include "base/fork.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct loop {
    sgm_task task;
    void *context;
    int64_t count;
    atomic_int_fast64_t next;
    int joined;  /* workers that have entered; the lock guards this and `working` */
    int working; /* workers that have not left yet */
} loop;

struct sgm_pool {
    int threads;
    sgm_lock lock;
    unsigned process; /* the generation that the rest belongs to */
    pthread_cond_t wake, done;
    loop *current;
    uint64_t generation; /* tells a new loop from one that a worker has already served */
    bool stopping;
    int started;
    pthread_t workers[];
};

int sgm_processor_count(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (int)sgm_clamp(sysconf(_SC_NPROCESSORS_ONLN), 1, SGM_MAX_THREADS);
}

static void drain(loop *work, int worker)
{
    for (int64_t i = atomic_fetch_add(&work->next, 1); i < work->count;
         i = atomic_fetch_add(&work->next, 1))
        work->task(work->context, i, worker);
}

static void *serve(void *argument)
{
    sgm_pool *pool = argument;
    uint64_t served = 0;
    sgm_lock_take(&pool->lock);
    while (!pool->stopping) {
        if (!pool->current || served == pool->generation) {
            pthread_cond_wait(&pool->wake, &pool->lock.mutex);
            continue;
        }
        served = pool->generation;
        loop *work = pool->current;
        const int worker = ++work->joined;
        work->working++;
        sgm_lock_release(&pool->lock);
        drain(work, worker);
        sgm_lock_take(&pool->lock);
        if (--work->working == 0)
            pthread_cond_broadcast(&pool->done);
    }
    sgm_lock_release(&pool->lock);
    return NULL;
}

/* A thread that the system refuses only makes loops slower, so that is no error. */
static void start_workers(sgm_pool *pool, int wanted)
{
    if (pool->started >= wanted)
        return;
    /* Signals belong to the program's own threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->started < wanted &&
           pthread_create(&pool->workers[pool->started], NULL, serve, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A child of fork() has the pool but none of its workers, so it starts again. */
static void lock_for_caller(sgm_pool *pool)
{
    sgm_lock_take(&pool->lock);
    if (pool->process == sgm_generation())
        return;
    pool->process = sgm_generation();
    pool->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool->done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool->current = NULL;
    pool->started = 0;
}

sgm_status sgm_pool_create(int threads, sgm_pool **pool)
{
    sgm_pool *made = sgm_allocate(1, sizeof *made + (size_t)threads * sizeof(pthread_t));
    if (!made)
        return SGM_ERROR_MEMORY;
    made->threads = threads;
    *pool = made;
    return SGM_OK;
}

void sgm_pool_free(sgm_pool *pool)
{
    if (!pool)
        return;
    lock_for_caller(pool);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->wake);
    sgm_lock_release(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_cond_destroy(&pool->done);
    free(pool);
}

int sgm_pool_threads(const sgm_pool *pool)
{
    return pool->threads;
}

static bool offer(sgm_pool *pool, loop *work)
{
    lock_for_caller(pool);
    const bool idle = !pool->current;
    if (idle) {
        start_workers(pool, (int)sgm_min(pool->threads, work->count) - 1);
        pool->current = work;
        pool->generation++;
        pthread_cond_broadcast(&pool->wake);
    }
    sgm_lock_release(&pool->lock);
    return idle;
}

/* Waits only for the workers that joined, so a slow waker never holds the caller up. */
static void withdraw(sgm_pool *pool, const loop *work)
{
    sgm_lock_take(&pool->lock);
    pool->current = NULL;
    while (work->working > 0)
        pthread_cond_wait(&pool->done, &pool->lock.mutex);
    sgm_lock_release(&pool->lock);
}

void sgm_pool_run(sgm_pool *pool, int64_t count, sgm_task task, void *context)
{
    loop work = {.task = task, .context = context, .count = count};
    const bool shared = pool->threads > 1 && count > 1 && offer(pool, &work);
    drain(&work, 0);
    if (shared)
        withdraw(pool, &work);
}
