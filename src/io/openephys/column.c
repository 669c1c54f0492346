#include "io/openephys/column.h"

#include "base/memory.h"
#include "io/npy/header.h"

#include <string.h>
#include <unistd.h>

static sgm_status open_if_there(const sgm_recording *recording, const char *group,
                                const json_t *entry, const char *name, sgm_file *file)
{
    char *path = sgm_oe_path(recording->companion.path, group, entry, name);
    if (!path)
        return SGM_ERROR_MEMORY;
    const sgm_status status = access(path, F_OK) == 0 ? sgm_file_open(path, file) : SGM_OK;
    free(path);
    return status;
}

sgm_status sgm_oe_open_column(const sgm_recording *recording, const char *group,
                              const json_t *entry, const char *name, const char *old_name,
                              const char *dtype, sgm_oe_column *column)
{
    sgm_file *file = &column->file;
    SGM_TRY(open_if_there(recording, group, entry, name, file));
    const bool is_old = !file->path;
    if (is_old)
        SGM_TRY(open_if_there(recording, group, entry, old_name, file));
    if (!file->path || file->size == 0)
        return SGM_OK;
    sgm_npy_header header;
    SGM_TRY(sgm_npy_read_dictionary(file, &header));
    const char *code = header.descr + sgm_min((int64_t)strspn(header.descr, "<|"), 1);
    /* Since 0.6, timestamps.npy is seconds. */
    if (is_old && strcmp(code, "f8") == 0)
        return SGM_OK;
    column->offset = header.flat.offset;
    column->size = *code ? strtol(code + 1, NULL, 10) : 0;
    if (strncmp(code, dtype, strlen(dtype)) != 0 || column->size < 1 ||
        column->size > SGM_MAX_METADATA || (dtype[1] && code[2]))
        return sgm_fail(SGM_ERROR_FORMAT, "%s: has the dtype '%s', where Open Ephys writes '%s'",
                        file->path, header.descr, dtype);
    column->count = (file->size - column->offset) / column->size;
    return SGM_OK;
}

sgm_status sgm_oe_open_numbers(const sgm_recording *recording, const char *group,
                               const json_t *entry, sgm_oe_column *column)
{
    return sgm_oe_open_column(recording, group, entry, "sample_numbers.npy", "timestamps.npy", "i8",
                              column);
}

sgm_status sgm_oe_read_items(const sgm_oe_column *column, int64_t first, int64_t count, void *items)
{
    return sgm_file_read(&column->file, column->offset + first * column->size, count * column->size,
                         items);
}
