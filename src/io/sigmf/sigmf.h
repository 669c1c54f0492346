/* SigMF 1.x: interleaved samples, and JSON that describes them, as two files or in a tar archive.
 */
#ifndef SGM_IO_SIGMF_H
#define SGM_IO_SIGMF_H

#include "io/flat.h"

#include <jansson.h>

#define SGM_SIGMF_META "sigmf-meta"
#define SGM_SIGMF_DATA "sigmf-data"
#define SGM_SIGMF_ARCHIVE "sigmf"

/* Our extension, which holds what the core has no keys for. A later major version is refused. */
#define SGM_SIGMF_EXTENSION "sigmill"
#define SGM_SIGMF_EXTENSION_VERSION "1.0.0"

/* Samples from `first` on that lie together, from `offset` bytes into the dataset. */
typedef struct sgm_sigmf_capture {
    int64_t first, offset;
    const json_t *fields; /* may be NULL */
} sgm_sigmf_capture;

/* One recording's metadata. */
typedef struct sgm_sigmf_header {
    const char *path; /* for messages */
    json_t *root;
    const json_t *global;
    sgm_datatype datatype;
    int64_t channels, frame; /* and the bytes of an instant */
    double rate;
    int64_t base; /* the index that the metadata gives the dataset's first sample */
    int64_t trailing_bytes;
    sgm_sigmf_capture *captures; /* at least one, of which the first starts at 0 */
    int64_t capture_count;
} sgm_sigmf_header;

/* Reads `bytes` of a file into a zeroed header, which the caller releases even if this fails. */
sgm_status sgm_sigmf_read_header(const sgm_file *file, sgm_range bytes, sgm_sigmf_header *header);
void sgm_sigmf_release(sgm_sigmf_header *header);

/* Leaves *value alone if the key is absent; else it must be a whole number below 2^60. */
sgm_status sgm_sigmf_count(const sgm_sigmf_header *header, const json_t *object, const char *key,
                           int64_t *value);

/* NULL unless the key holds text. */
static inline const char *sgm_sigmf_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* The last capture that starts at or before a sample. */
const sgm_sigmf_capture *sgm_sigmf_capture_at(const sgm_sigmf_header *header, int64_t sample);

/* The whole instants in a dataset of `size` bytes, and the bytes that follow them. */
int64_t sgm_sigmf_length(const sgm_sigmf_header *header, int64_t size, int64_t *spare);

/* The state of a recording. */
typedef struct sgm_sigmf_reader {
    sgm_flat flat; /* its offset is the dataset's, in the file */
    sgm_sigmf_header header;
} sgm_sigmf_reader;

/* Sets the start time and the tunings, and warns of gaps. `rate` is the one that will apply. */
sgm_status sgm_sigmf_read_captures(sgm_recording *recording, double rate);
sgm_status sgm_sigmf_annotate(sgm_recording *recording);

/* The samples that an annotation covers, among `length`. They may reach outside those. */
sgm_status sgm_sigmf_span(const sgm_sigmf_header *header, const json_t *annotation, int64_t length,
                          sgm_range *span);

/* Our extension's keys: into a signal, and from one into `global`. The latter fails only for want
 * of memory, and sets *is_used if it adds any. */
sgm_status sgm_sigmf_read_channels(const sgm_sigmf_header *header, sgm_signal *signal);
bool sgm_sigmf_add_channels(const sgm_signal *signal, json_t *global, bool *is_used);

/* A JSON string. Text that is not UTF-8 gets a ? for each byte outside ASCII. */
json_t *sgm_sigmf_string(const char *text);

/* What a writer keeps until it knows the length. */
typedef struct sgm_sigmf_writer {
    sgm_flat flat; /* first, for sgm_flat_write() */
    json_t *global;
    json_t *annotations;       /* those of a SigMF source, or NULL for the timeline's */
    sgm_radio_tuning *tunings; /* at least one; the first is at 0 */
    int64_t tuning_count;
    char *stem; /* of an archive's members; NULL for a pair */
} sgm_sigmf_writer;

/* Takes what is needed from the source, and later makes the metadata's text, or NULL. */
sgm_status sgm_sigmf_inherit(sgm_writer *writer, const sgm_writer_options *options);
char *sgm_sigmf_compose(const sgm_writer *writer);

sgm_status sgm_sigmf_start(sgm_writer *writer, const sgm_writer_options *options);
sgm_status sgm_sigmf_finish(sgm_writer *writer);
void sgm_sigmf_discard(void *state);

#endif
