/* Arithmetic on buckets, in each type that a pyramid keeps. A row that has seen no value has its
 * minimum above its maximum. */
#ifndef SGM_VIEW_BUCKETS_H
#define SGM_VIEW_BUCKETS_H

#include "base/view.h"

/* Each takes buckets of `rows` rows. */
typedef struct sgm_bucket_methods {
    void (*clear)(void *bucket, int64_t rows);
    /* Widens some rows of `into` by those of `count` adjacent buckets. */
    void (*merge)(void *into, const void *buckets, int64_t count, int64_t rows, sgm_range some);
    /* Widens one row of `count` adjacent buckets, each by a pair in the type's compute type. */
    void (*include)(void *buckets, const void *pairs, int64_t count, int64_t rows, int64_t row);
    /* Widens such a pair by one row. */
    void (*extract)(void *pair, const void *bucket, int64_t rows, int64_t row);
} sgm_bucket_methods;

/* The type in which a pyramid keeps values of this type. */
sgm_type sgm_bucket_type(sgm_type type);

const sgm_bucket_methods *sgm_bucket_methods_for(sgm_type bucket_type);

#endif
