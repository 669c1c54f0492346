/* The one-dimensional .npy files that lie beside a stream's samples, and that hold its events. */
#ifndef SGM_IO_OPENEPHYS_COLUMN_H
#define SGM_IO_OPENEPHYS_COLUMN_H

#include "io/openephys/openephys.h"

typedef struct sgm_oe_column {
    sgm_file file;
    int64_t offset, size; /* of the first item, and of each, in bytes */
    /* From the file's size, since its header is right only after a recording that ended well. */
    int64_t count;
} sgm_oe_column;

/* Opens the file in an entry's folder that has the `name` of GUI 0.6 and later, or else the
 * `old_name`, and whose dtype starts with `dtype`. If there is none, the count is 0. `column`
 * starts zeroed, and its file is closed by the caller. */
sgm_status sgm_oe_open_column(const sgm_recording *recording, const char *group,
                              const json_t *entry, const char *name, const char *old_name,
                              const char *dtype, sgm_oe_column *column);

/* Likewise for the entry's sample numbers, which count from the start of acquisition. */
sgm_status sgm_oe_open_numbers(const sgm_recording *recording, const char *group,
                               const json_t *entry, sgm_oe_column *column);

sgm_status sgm_oe_read_items(const sgm_oe_column *column, int64_t first, int64_t count,
                             void *items);

/* The sample numbers of a stream, which tell where its events belong. */
typedef struct sgm_oe_clock {
    sgm_oe_column numbers;
    int64_t count;      /* of those that have a sample */
    double first, lost; /* the first number, and how many are left out after it */
} sgm_oe_clock;

/* `clock` starts zeroed, and its numbers' file is closed by the caller. */
sgm_status sgm_oe_open_clock(const sgm_recording *recording, sgm_oe_clock *clock);

/* The position of the first sample that has this number or a later one, counting on past the ends.
 */
sgm_status sgm_oe_position(const sgm_oe_clock *clock, int64_t number, double *position);

sgm_status sgm_oe_add_gaps(sgm_recording *recording, const sgm_oe_clock *clock);

#endif
