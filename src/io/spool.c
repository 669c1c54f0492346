/* Nameless files for what is too large to keep in memory. */
#include "base/memory.h"
#include "base/sizes.h"
#include "io/file.h"
#include "io/output.h"

#include <fcntl.h>
#include <unistd.h>

/* What is given back to the disk at once: whole blocks of any file system. */
#define FREED_BYTES (4 * SGM_MIB)

sgm_status sgm_output_open_spool(sgm_output *spool, const char *contents)
{
    const char *folder = getenv("TMPDIR");
    spool->path = sgm_format("%s/sigmill-spool-XXXXXX", folder && *folder ? folder : "/tmp");
    if (!spool->path)
        return SGM_ERROR_MEMORY;
    spool->descriptor = mkostemp(spool->path, O_CLOEXEC);
    if (spool->descriptor < 0)
        return sgm_fail_system("%s: cannot keep %s there (TMPDIR sets the folder)", spool->path,
                               contents);
    unlink(spool->path);
    return SGM_OK;
}

void sgm_output_close_spool(sgm_output *spool)
{
    if (spool->path && spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->path);
}

sgm_status sgm_output_open_spool_beside(const char *path, sgm_output **spool)
{
    SGM_TRY(sgm_output_open(path, NULL, true, spool));
    sgm_output *own = *spool;
    if (own->temporary && unlink(own->temporary) == 0) {
        free(own->temporary);
        own->temporary = NULL;
    }
    return SGM_OK;
}

sgm_status sgm_output_take_back(const sgm_output *spool, int64_t offset, int64_t size, void *bytes)
{
    const sgm_file file = {.path = spool->path, .descriptor = spool->descriptor};
    SGM_TRY(sgm_file_read(&file, offset, size, bytes));
#ifdef FALLOC_FL_PUNCH_HOLE
    const int64_t begin = offset / FREED_BYTES * FREED_BYTES;
    const int64_t end = (offset + size) / FREED_BYTES * FREED_BYTES;
    if (end > begin)
        (void)fallocate(spool->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, begin,
                        end - begin);
#endif
    return SGM_OK;
}

/* The file keeps its identity, so an input that was a regular file stays protected. */
void sgm_output_hand_over_spool(sgm_output *spool, sgm_file *file)
{
    const int drained = file->descriptor;
    file->descriptor = spool->descriptor;
    file->size = spool->size;
    spool->descriptor = drained;
}

static sgm_status drain(sgm_file *file, sgm_output *spool)
{
    char bytes[32 * SGM_KIB];
    SGM_TRY(sgm_output_open_spool(spool, "a pipe's text"));
    for (int64_t got = -1; got != 0;) {
        SGM_TRY(sgm_file_receive(file, -1, sizeof bytes, bytes, &got));
        SGM_TRY(sgm_output_write_at(spool, spool->size, bytes, sgm_max(got, 0)));
    }
    sgm_output_hand_over_spool(spool, file);
    return SGM_OK;
}

sgm_status sgm_file_spool(sgm_file *file)
{
    sgm_output spool = {0};
    const sgm_status status = drain(file, &spool);
    sgm_output_close_spool(&spool);
    return status;
}
