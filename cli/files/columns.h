/* The envelope of the part of a recording that a command works on. */
#ifndef CLI_COLUMNS_H
#define CLI_COLUMNS_H

#include "files/input.h"

enum {
    MAX_COLUMNS = 1 << 20
};

/* Makes `envelope` a new array of [value_rows(), columns, 2]. Free its data, also after a
 * failure. */
outcome compute_columns(input *source, int64_t columns, sgm_array *envelope);

#endif
