/* Living through fork(), whose child has the memory of all threads but only one of the threads. */
#ifndef SGM_BASE_FORK_H
#define SGM_BASE_FORK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* 1 in the process that loaded the library, 2 in its children, and so on. */
unsigned sgm_generation(void);

/* A mutex that a child finds free, whoever held it in the parent. Zeroed memory is a free one. */
typedef struct sgm_lock {
    pthread_mutex_t mutex;
    atomic_uint generation; /* that the mutex was made in */
    bool abandoned;
} sgm_lock;

/* True for the first taker after a fork at which it was held: what it guards may be half changed.
 */
bool sgm_lock_take(sgm_lock *lock);
void sgm_lock_release(sgm_lock *lock);

/* OpenBLAS stops its threads before a fork, and hangs if a call is using them. So a fork waits for
 * the calls between these two, which must not nest. */
void sgm_postpone_forks(void);
void sgm_allow_forks(void);

/* Puts that wait ahead of the fork handlers of the libraries that have been loaded so far. */
void sgm_wait_first_in_forks(void);

#endif
