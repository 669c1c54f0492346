/* A regular file open for reading. It is read by position and never mapped, so one that shrinks
 * gives an error and not a signal. */
#ifndef SGM_IO_FILE_H
#define SGM_IO_FILE_H

#include "sigmill/status.h"

#include <sys/types.h>

#define SGM_MAX_METADATA (16 * SGM_MIB)

typedef struct sgm_file {
    char *path; /* NULL while closed */
    int descriptor;
    int64_t size; /* when it was opened */
    dev_t device;
    ino_t inode;
} sgm_file;

/* `file` starts zeroed, and is closed by the caller even if this fails. */
sgm_status sgm_file_open(const char *path, sgm_file *file);

/* Likewise for a copy of a descriptor of any kind, whose size counts as 0. */
sgm_status sgm_file_adopt(int descriptor, const char *name, sgm_file *file);
void sgm_file_close(sgm_file *file);

/* Reads exactly `size` bytes, from inside the size that the file had when it was opened. */
sgm_status sgm_file_read(const sgm_file *file, int64_t offset, int64_t size, void *bytes);

/* All of a file of metadata, as a string that the caller frees even if this fails. */
sgm_status sgm_file_read_text(const sgm_file *file, char **text);

/* Reads what comes next, up to `size` bytes, once any has come. *got is 0 at the end, and -1 if
 * nothing came within `milliseconds`, which may be -1 for no limit. */
sgm_status sgm_file_receive(const sgm_file *file, int milliseconds, int64_t size, void *bytes,
                            int64_t *got);

/* Saves the rest of a pipe in a nameless file, which it then stands for. */
sgm_status sgm_file_spool(sgm_file *file);

/* Asks that a pipe hold enough for its two ends to work at the same time. */
void sgm_widen_pipe(int descriptor);

/* Whether the path ends in a dot and one of the |-separated `extensions`, in either case. */
bool sgm_path_has_extension(const char *path, const char *extensions);

bool sgm_path_exists(const char *path);

/* What follows its last slash, or all of it. */
const char *sgm_path_name(const char *path);

/* A new string: the path, which has an extension, with this one instead. It is in lower case unless
 * a file exists that has it in another. */
char *sgm_path_beside(const char *path, const char *extension);

#endif
