/* The inside of an output file, for the formats that write to one. */
#ifndef SGM_IO_OUTPUT_H
#define SGM_IO_OUTPUT_H

#include "io/file.h"
#include "sigmill/output.h"

struct sgm_output {
    char *path;      /* as the caller gave it, for messages */
    char *folder;    /* absolute, so that a change of directory does no harm */
    char *target;    /* the final name, absolute and with links resolved */
    char *temporary; /* its name until then; NULL while it has none */
    int descriptor;  /* -1 once finished */
    int64_t size;
    bool overwrite;
    bool is_pipe; /* it has no name to get, and takes its bytes in order */
    bool failed;  /* a write was lost */
};

/* sgm_output_open() as it works on a file system that has no files without names. */
sgm_status sgm_output_open_named(const char *path, const sgm_recording *source, bool overwrite,
                                 sgm_output **output);

/* Opens a zeroed `spool` as a nameless file under $TMPDIR or /tmp; `contents` is for messages. It
 * is closed even if this fails. */
sgm_status sgm_output_open_spool(sgm_output *spool, const char *contents);
void sgm_output_close_spool(sgm_output *spool);

/* Opens a nameless file in the folder of `path`, to be closed as an output is. */
sgm_status sgm_output_open_spool_beside(const char *path, sgm_output **spool);

/* Reads a spool's bytes in order, and frees the disk behind them where the system can. */
sgm_status sgm_output_take_back(const sgm_output *spool, int64_t offset, int64_t size, void *bytes);

/* Makes a pipe's `file` read the spool, which gets the pipe to close. */
void sgm_output_hand_over_spool(sgm_output *spool, sgm_file *file);

sgm_status sgm_output_write_at(sgm_output *output, int64_t offset, const void *bytes, int64_t size);

/* The two halves of finishing a file: closing it under a temporary name, and renaming it. */
sgm_status sgm_output_seal(sgm_output *output);
sgm_status sgm_output_name_sealed(sgm_output *output);

/* Reports errno, as the reason why one cannot `verb` the file. */
sgm_status sgm_output_fail(const char *verb, const sgm_output *output);

#endif
