/* As much of tar as SigMF's archives need: plain files, with POSIX's or GNU's long names and sizes.
 */
#ifndef SGM_IO_TAR_H
#define SGM_IO_TAR_H

#include "base/sizes.h"
#include "io/file.h"
#include "sigmill/output.h"

#define SGM_TAR_BLOCK ((int64_t)512)
#define SGM_TAR_NAME_SIZE 1024

/* What sgm_tar_write_header() puts before a member's bytes. */
#define SGM_TAR_HEADER_BYTES (4 * SGM_TAR_BLOCK)

typedef struct sgm_tar_member {
    char name[SGM_TAR_NAME_SIZE]; /* "" after the last member */
    sgm_range bytes;              /* those that the archive has */
    bool is_cut;
} sgm_tar_member;

/* Finds the next plain file from byte *at on, and moves *at past it. */
sgm_status sgm_tar_next(const sgm_file *file, int64_t *at, sgm_tar_member *member);

/* The name has under 960 bytes. */
sgm_status sgm_tar_write_header(sgm_output *output, int64_t at, const char *name, int64_t size);

/* Ends the archive after its last member's bytes. */
sgm_status sgm_tar_write_end(sgm_output *output);

#endif
