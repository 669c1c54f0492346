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

/* Makes a pipe's `file` read the spool, which gets the pipe to close. */
void sgm_output_hand_over_spool(sgm_output *spool, sgm_file *file);

sgm_status sgm_output_write_at(sgm_output *output, int64_t offset, const void *bytes, int64_t size);

/* Finishes both or neither. The header comes last, and the one that it replaces goes first, so not
 * even a kill leaves samples with a header that is not theirs. */
sgm_status sgm_output_finish_pair(sgm_output *samples, sgm_output *header);

#endif
