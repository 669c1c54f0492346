/* Open Ephys's binary format. A recording's folder has a structure.oebin, which lists its streams,
 * and for each of those continuous/NAME/continuous.dat, of interleaved int16. */
#ifndef SGM_IO_OPENEPHYS_H
#define SGM_IO_OPENEPHYS_H

#include "io/flat.h"

#include <jansson.h>

#define SGM_OE_STRUCTURE "structure.oebin"
#define SGM_OE_SAMPLES "continuous.dat"

/* The structure.oebin files that a path stands for. */
typedef struct sgm_oe_tree {
    char **paths; /* in the order in which they were recorded */
    int count;
    char *only; /* the name of the one stream's folder, if the path lies in that; or NULL */
} sgm_oe_tree;

/* `path` is one of them, a continuous.dat, or a folder above either. `tree` starts zeroed, and is
 * released even if this fails; finding none is no failure. */
sgm_status sgm_oe_find(const char *path, sgm_oe_tree *tree);
void sgm_oe_release_tree(sgm_oe_tree *tree);

/* A recording's state. */
typedef struct sgm_oe_state {
    sgm_flat flat;     /* first, for sgm_flat_read() */
    json_t *structure; /* of the recording that has the stream */
    json_t *stream;    /* its entry in that */
} sgm_oe_state;

/* A member that is text, or else "". */
const char *sgm_oe_text(const json_t *object, const char *key);

/* The length of an entry's folder_name without the slash at its end; 0 if it has none, or one that
 * leads out of the recording. */
int sgm_oe_folder_length(const json_t *entry);

/* The path of a file in an entry's folder, under "continuous" or "events" beside the `structure`
 * file; without an entry, beside that file. Free it. */
char *sgm_oe_path(const char *structure, const char *group, const json_t *entry, const char *name);

/* That of a stream's samples, whose extension may have either case. */
char *sgm_oe_samples_path(const char *structure, const json_t *stream);

/* Gives `whole` the stream's names, units, gains and kinds. */
sgm_status sgm_oe_describe_channels(sgm_recording *recording);

/* Sets the start time, and warns if the sample numbers show gaps or missing samples. */
sgm_status sgm_oe_check_times(sgm_recording *recording);

/* The format's `annotate`. */
sgm_status sgm_oe_annotate(sgm_recording *recording);

#endif
