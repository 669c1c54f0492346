/* A table's values once they are parsed: in memory while they are few, else in a nameless file. */
#ifndef SGM_IO_TABLE_STORE_H
#define SGM_IO_TABLE_STORE_H

#include "io/output.h"

/* Starts zeroed. */
typedef struct sgm_value_store {
    double *values; /* the latest */
    int64_t held;
    sgm_output spool; /* those before them, if it has a path */
    bool is_whole;
} sgm_value_store;

/* Room for the next `count` values, of one row at most. Adding to `held` keeps them. */
sgm_status sgm_value_store_room(sgm_value_store *store, int count, double **room);
sgm_status sgm_value_store_read(const sgm_value_store *store, int64_t first, int64_t count,
                                double *values);

/* Leaves it zeroed. */
void sgm_value_store_free(sgm_value_store *store);

#endif
