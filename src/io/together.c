/* Naming several outputs as one. No system renames two files in a step, so the files that they
 * replace are moved aside first, and removed only when all the new ones have their names. */
#include "base/memory.h"
#include "io/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With its suffix, a name stays within the 255 bytes that file systems allow. */
#define LONGEST_KEPT_NAME 200

typedef struct exchange {
    sgm_output *output;
    char *aside; /* the name for the file that it replaces */
    bool is_aside, is_named;
} exchange;

/* The name is not hidden, since after a kill it has the user's only copy. The inode sets it apart
 * from that of any other file. */
static sgm_status move_aside(exchange *own)
{
    const sgm_output *output = own->output;
    struct stat facts;
    if (!output->overwrite || lstat(output->target, &facts) != 0 || S_ISDIR(facts.st_mode))
        return SGM_OK;
    own->aside = sgm_format("%s/%.*s.old-%ju", output->folder, LONGEST_KEPT_NAME,
                            sgm_path_name(output->target), (uintmax_t)facts.st_ino);
    if (!own->aside)
        return SGM_ERROR_MEMORY;
    own->is_aside = rename(output->target, own->aside) == 0;
    return own->is_aside ? SGM_OK : sgm_output_fail("replace", output);
}

/* All that needs room on the disk is done before an old file is touched. */
static sgm_status name_all(exchange *all, int count)
{
    for (int i = 0; i < count; i++)
        SGM_TRY(sgm_output_seal(all[i].output));
    for (int i = count - 1; i >= 0; i--)
        SGM_TRY(move_aside(&all[i]));
    for (int i = 0; i < count; i++) {
        SGM_TRY(sgm_output_name_sealed(all[i].output));
        all[i].is_named = true;
    }
    return SGM_OK;
}

static void undo(const exchange *all, int count)
{
    for (int i = count - 1; i >= 0; i--)
        if (all[i].is_named)
            unlink(all[i].output->target);
    for (int i = 0; i < count; i++)
        if (all[i].is_aside && rename(all[i].aside, all[i].output->target) != 0)
            return;
}

static sgm_status exchange_all(exchange *all, int count)
{
    if (count == 1)
        return sgm_output_finish(all[0].output);
    const sgm_status status = name_all(all, count);
    if (status != SGM_OK)
        undo(all, count);
    for (int i = 0; i < count; i++) {
        if (status == SGM_OK && all[i].is_aside)
            unlink(all[i].aside);
        free(all[i].aside);
    }
    return status;
}

sgm_status sgm_output_finish_together(sgm_output *const *outputs, int count)
{
    SGM_REQUIRE(outputs);
    if (count < 1)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the count is %d; it must be 1 or more", count);
    exchange *all = sgm_allocate(count, sizeof *all);
    if (!all)
        return SGM_ERROR_MEMORY;
    int files = 0;
    sgm_status status = SGM_OK;
    for (int i = 0; i < count && status == SGM_OK; i++) {
        if (outputs[i] && outputs[i]->is_pipe)
            status = sgm_output_finish(outputs[i]);
        else if (outputs[i])
            all[files++].output = outputs[i];
    }
    if (status == SGM_OK)
        status = exchange_all(all, files);
    free(all);
    return status;
}
