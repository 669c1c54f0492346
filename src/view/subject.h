/* What a pyramid is of, in the terms that name its file and tell when that is stale. */
#ifndef SGM_VIEW_SUBJECT_H
#define SGM_VIEW_SUBJECT_H

#include "io/format.h"
#include "pipeline/pipeline.h"

#include <sys/stat.h>

/* What changes when a file does. */
typedef struct sgm_stamp {
    uint64_t bytes, inode;
    uint64_t modified, changed; /* in nanoseconds */
} sgm_stamp;

typedef struct sgm_subject {
    sgm_type type; /* of the buckets */
    int64_t rows, length;
    double source_bytes;
    char *text; /* names the source and the stages; NULL if the source is no file. Free it. */
    sgm_stamp stamp;
} sgm_subject;

sgm_stamp sgm_stamp_of(const struct stat *facts);

/* `recording` may be NULL. */
sgm_status sgm_subject_of_reading(const sgm_recording *recording, const sgm_pipeline *pipeline,
                                  sgm_subject *subject);

/* What reading the file will give, but for its stamp. */
sgm_status sgm_subject_of_writing(const sgm_writer *writer, sgm_subject *subject);

#endif
