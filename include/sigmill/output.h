/* Output files that get their name only when they are whole. Not in the minimal build. */
#ifndef SIGMILL_OUTPUT_H
#define SIGMILL_OUTPUT_H

#include "sigmill/recording.h"

SGM_BEGIN_DECLS

/* A file being written. It has a temporary name, or none, until it is finished, so a failure or a
 * kill leaves whatever was under its name as it was. It serves one thread at a time. */
typedef struct sgm_output sgm_output;

/* Starts an empty file. An existing one gives SGM_ERROR_EXISTS unless `overwrite` is set; the files
 * of `source`, which may be NULL, are refused under any of their names. */
SGM_API sgm_status sgm_output_open(const char *path, const sgm_recording *source, bool overwrite,
                                   sgm_output **output);

/* Writes in order to a copy of `descriptor` instead, so what was written cannot be taken back.
 * `name` is for messages. */
SGM_API sgm_status sgm_output_open_pipe(int descriptor, const char *name,
                                        const sgm_recording *source, sgm_output **output);

/* Appends bytes. Each call is a system call. After a write fails, the file cannot be finished. */
SGM_API sgm_status sgm_output_write(sgm_output *output, const void *bytes, size_t size);

/* Appends a host array of any shape and strides in NumPy's .npy format; int24 becomes int32. */
SGM_API sgm_status sgm_output_write_npy(sgm_output *output, const sgm_array *array);

/* Makes `text` a cell of a CSV or TSV file that a spreadsheet shows as it is: in quotes if it holds
 * a separator, and behind an apostrophe if it would be taken for a formula. `cell` needs room for
 * twice the text's length and 4 bytes, and is returned. */
SGM_API char *sgm_quote_cell(const char *text, char *cell);

/* Gives the file its name. Without `overwrite`, it fails if the name was taken in the meantime. */
SGM_API sgm_status sgm_output_finish(sgm_output *output);

/* Finishes all of `count` outputs, or none; entries may be NULL. They get their names in order,
 * once the files that they replace are moved aside, so not even a kill leaves old and new ones
 * mixed. A kill in that instant leaves an old file as NAME.old-NUMBER. */
SGM_API sgm_status sgm_output_finish_together(sgm_output *const *outputs, int count);

/* Has sgm_writer_finish() name one more output together with its own. The caller closes it. */
SGM_API sgm_status sgm_writer_add_output(sgm_writer *writer, sgm_output *output);

/* Frees the output, and removes the file unless it was finished. */
SGM_API void sgm_output_close(sgm_output *output);

SGM_END_DECLS

#endif
