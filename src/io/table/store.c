#include "io/table/store.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "io/file.h"

#include <string.h>

/* 1 MiB, which holds a row of the widest table and stays in the cache until it is written. */
#define MOST_HELD (128 * SGM_KIB)

#define VALUE_BYTES ((int64_t)sizeof(double))

sgm_status sgm_value_store_room(sgm_value_store *store, int count, double **room)
{
    if (!store->values && !(store->values = sgm_allocate_samples(MOST_HELD, sizeof(double))))
        return SGM_ERROR_MEMORY;
    if (store->held + count > MOST_HELD) {
        sgm_output *spool = &store->spool;
        if (!spool->path)
            SGM_TRY(sgm_output_open_spool(spool, "a table's values"));
        SGM_TRY(sgm_output_write_at(spool, spool->size, store->values, store->held * VALUE_BYTES));
        store->held = 0;
    }
    *room = store->values + store->held;
    return SGM_OK;
}

sgm_status sgm_value_store_read(const sgm_value_store *store, int64_t first, int64_t count,
                                double *values)
{
    const sgm_output *spool = &store->spool;
    const sgm_file file = {.path = spool->path, .descriptor = spool->descriptor};
    const int64_t spooled = spool->size / VALUE_BYTES;
    const int64_t early = sgm_clamp(spooled - first, 0, count);
    SGM_TRY(sgm_file_read(&file, first * VALUE_BYTES, early * VALUE_BYTES, values));
    if (early < count)
        memcpy(values + early, store->values + (first + early - spooled),
               (size_t)((count - early) * VALUE_BYTES));
    return SGM_OK;
}

void sgm_value_store_free(sgm_value_store *store)
{
    sgm_output_close_spool(&store->spool);
    free(store->values);
    *store = (sgm_value_store){0};
}
