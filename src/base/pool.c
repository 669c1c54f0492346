#include "base/pool.h"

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
    pid_t process; /* that the workers belong to */
    pthread_mutex_t lock;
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
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (!pool->current || served == pool->generation) {
            pthread_cond_wait(&pool->wake, &pool->lock);
            continue;
        }
        served = pool->generation;
        loop *work = pool->current;
        const int worker = ++work->joined;
        work->working++;
        pthread_mutex_unlock(&pool->lock);
        drain(work, worker);
        pthread_mutex_lock(&pool->lock);
        if (--work->working == 0)
            pthread_cond_broadcast(&pool->done);
    }
    pthread_mutex_unlock(&pool->lock);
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
static void adopt_if_forked(sgm_pool *pool)
{
    if (pool->process == getpid())
        return;
    *pool = (sgm_pool){
        .threads = pool->threads,
        .process = getpid(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .done = PTHREAD_COND_INITIALIZER,
    };
}

sgm_status sgm_pool_create(int threads, sgm_pool **pool)
{
    sgm_pool *made = sgm_allocate(1, sizeof *made + (size_t)threads * sizeof(pthread_t));
    if (!made)
        return SGM_ERROR_MEMORY;
    made->threads = threads;
    adopt_if_forked(made);
    *pool = made;
    return SGM_OK;
}

void sgm_pool_free(sgm_pool *pool)
{
    if (!pool)
        return;
    adopt_if_forked(pool);
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_cond_destroy(&pool->done);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int sgm_pool_threads(const sgm_pool *pool)
{
    return pool->threads;
}

static bool offer(sgm_pool *pool, loop *work)
{
    adopt_if_forked(pool);
    pthread_mutex_lock(&pool->lock);
    const bool idle = !pool->current;
    if (idle) {
        start_workers(pool, (int)sgm_min(pool->threads, work->count) - 1);
        pool->current = work;
        pool->generation++;
        pthread_cond_broadcast(&pool->wake);
    }
    pthread_mutex_unlock(&pool->lock);
    return idle;
}

/* Waits only for the workers that joined, so a slow waker never holds the caller up. */
static void withdraw(sgm_pool *pool, const loop *work)
{
    pthread_mutex_lock(&pool->lock);
    pool->current = NULL;
    while (work->working > 0)
        pthread_cond_wait(&pool->done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void sgm_pool_run(sgm_pool *pool, int64_t count, sgm_task task, void *context)
{
    loop work = {.task = task, .context = context, .count = count};
    const bool shared = pool->threads > 1 && count > 1 && offer(pool, &work);
    drain(&work, 0);
    if (shared)
        withdraw(pool, &work);
}
