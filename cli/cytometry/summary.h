/* The table of a batch, with a row for each input. */
#ifndef CLI_CYTOMETRY_SUMMARY_H
#define CLI_CYTOMETRY_SUMMARY_H

#include "cytometry/sample.h"

outcome start_summary(sgm_output *table);

/* `name` is that of the cleaned file. With an `error`, the sample has only its path. */
outcome add_to_summary(sgm_output *table, const sample *own, const char *name, const char *error);

#endif
