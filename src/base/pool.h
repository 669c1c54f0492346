/* A pool of threads for loops whose iterations are independent. */
#ifndef SGM_BASE_POOL_H
#define SGM_BASE_POOL_H

#include "sigmill/status.h"

#define SGM_MAX_THREADS 1024

typedef struct sgm_pool sgm_pool;

/* `worker` is below the pool's thread count, and unique among one loop's running tasks. */
typedef void (*sgm_task)(void *context, int64_t index, int worker);

/* The processors that this process may use. */
int sgm_processor_count(void);

/* The caller counts as one of the threads. The others start with the first loop that needs them. */
sgm_status sgm_pool_create(int threads, sgm_pool **pool);
void sgm_pool_free(sgm_pool *pool);

int sgm_pool_threads(const sgm_pool *pool);

/* Runs tasks 0 ... count - 1 and returns when all are done. While the pool serves another loop, the
 * caller does this one alone. */
void sgm_pool_run(sgm_pool *pool, int64_t count, sgm_task task, void *context);

#endif
