/* Min/max pyramids, which give any stretch of a long signal as columns, in a time that depends on
 * the number of columns alone. Not in the minimal build. */
#ifndef SIGMILL_PYRAMID_H
#define SIGMILL_PYRAMID_H

#include "sigmill/pipeline.h"
#include "sigmill/recording.h"

SGM_BEGIN_DECLS

/* The pyramid of a pipeline's output. It starts empty, or with what its file holds, and is filled
 * in by builds and queries, in any order. Several threads may use it at once, and several processes
 * the same file. */
typedef struct sgm_pyramid sgm_pyramid;

typedef enum sgm_pyramid_place {
    SGM_PYRAMID_IN_CACHE,  /* in the user's cache; in memory if no file can be made there */
    SGM_PYRAMID_IN_MEMORY, /* the only place for a source or a pipe */
    SGM_PYRAMID_IF_CACHED, /* only a file that is there and up to date; else the pyramid is NULL */
} sgm_pyramid_place;

typedef struct sgm_pyramid_options {
    size_t size;
    sgm_pyramid_place place;
    /* Bytes for all pyramids in the cache, of which the least recently opened are removed first.
     * 0 means $SIGMILL_PYRAMID_LIMIT, or else 20 GB. A pyramid is made coarser to fit a limit. */
    int64_t cache_limit;
    int64_t memory_limit; /* bytes for one that is in memory; 0 means 256 MiB */
    int64_t chunk;        /* samples a channel read at once; 0 picks a size for the device */
} sgm_pyramid_options;

/* clang-format off */
#define SGM_PYRAMID_DEFAULTS {sizeof(sgm_pyramid_options), SGM_PYRAMID_IN_CACHE, 0, 0, 0}
/* clang-format on */

/* The pipeline was made for the recording's signal, and is fitted here if it needs that. Both must
 * outlive the pyramid, and the selection of channels must stay. A stale file is replaced.
 * `options` may be NULL, here and below. */
SGM_API sgm_status sgm_pyramid_open(sgm_recording *recording, sgm_pipeline *pipeline,
                                    const sgm_pyramid_options *options, sgm_pyramid **pyramid);

/* Likewise for a source, which is copied. It is read by one thread at a time. */
SGM_API sgm_status sgm_pyramid_open_source(const sgm_source *source, sgm_pipeline *pipeline,
                                           const sgm_pyramid_options *options,
                                           sgm_pyramid **pyramid);

SGM_API void sgm_pyramid_close(sgm_pyramid *pyramid);

/* Has a writer build its file's pyramid in the cache, from the blocks that pass through it. Call it
 * before the first write, for a lossless file of known length. Trouble with the cache fails
 * nothing; it leaves the pyramid, or the rest of it, to whoever opens that. */
SGM_API sgm_status sgm_writer_add_pyramid(sgm_writer *writer, const sgm_pyramid_options *options);

/* Builds what is missing or damaged, in one pass on the pipeline's device. What is done stays done,
 * even if this is cancelled or the process is killed. `progress` may be NULL. */
SGM_API sgm_status sgm_pyramid_build(sgm_pyramid *pyramid, sgm_progress progress, void *user);

SGM_API double sgm_pyramid_built(sgm_pyramid *pyramid);           /* the share, from 0 to 1 */
SGM_API const char *sgm_pyramid_path(const sgm_pyramid *pyramid); /* NULL in memory */
SGM_API int64_t sgm_pyramid_bytes(const sgm_pyramid *pyramid);    /* once it is whole */

typedef struct sgm_query {
    size_t size;
    int64_t first;           /* the samples of the pipeline's output to show */
    int64_t count;           /* -1 for all up to its end */
    const int64_t *channels; /* NULL for all */
    int64_t channel_count;
    /* An exact query gives the envelope of the samples. Otherwise an edge may move by less than a
     * quarter of a column, and the two outer edges only outwards, so no sample is left out. */
    bool exact;
    /* For a caller that draws as it goes. After this many seconds the query stops, at the next
     * point from which a repeat gets further. With 0 it reads no samples, so it may never finish,
     * and with -1 it has no limit. */
    double patience;
    int64_t first_column;  /* goes on where such a query stopped; earlier columns are left NaN */
    sgm_progress progress; /* may be NULL */
    void *user;
} sgm_query;

/* clang-format off */
#define SGM_QUERY_DEFAULTS {sizeof(sgm_query), 0, -1, NULL, 0, false, -1.0, 0, NULL, NULL}
/* clang-format on */

/* Fills `output` with physical values in even columns, as sgm_job_envelope() does: a row-major host
 * array of [channels, columns, 2], in which a complex channel takes two rows. With fewer samples
 * than columns, the first columns are the samples and the others NaN. Missing or damaged parts of
 * the pyramid are built on the way. A `query` of NULL asks for everything.
 *
 * `finished`, unless NULL, receives how many columns are final: all, unless patience ran out. The
 * others then hold a draft, from what the pyramid has so far. */
SGM_API sgm_status sgm_pyramid_query(sgm_pyramid *pyramid, const sgm_query *query,
                                     const sgm_array *output, int64_t *finished);

/* About how many values of the source, over all channels, a query of so many columns would read if
 * it were made now. It is 0 for one that would be refused. */
SGM_API double sgm_pyramid_cost(sgm_pyramid *pyramid, const sgm_query *query, int64_t columns);

SGM_END_DECLS

#endif
