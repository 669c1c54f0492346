/* What rounding to a file's integers lost. */
#ifndef SGM_IO_ROUNDING_H
#define SGM_IO_ROUNDING_H

#include "base/view.h"
#include "sigmill/recording.h"

/* Once the writer has its stored signal. */
void sgm_writer_start_rounding(sgm_writer *writer, const sgm_signal *signal,
                               const sgm_writer_options *options);

/* Is shown each block of stored values. */
void sgm_writer_watch_rounding(sgm_writer *writer, const sgm_view *block);

/* For a job, which rounds before it writes. */
void sgm_writer_add_losses(sgm_writer *writer, int64_t clipped, int64_t nans);

/* Warns if the integers were too coarse for all that was written. */
sgm_status sgm_writer_check_rounding(sgm_writer *writer);

#endif
