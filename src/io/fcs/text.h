/* The HEADER and the TEXT of an FCS 3.1 file that is being written. */
#ifndef SGM_IO_FCS_TEXT_H
#define SGM_IO_FCS_TEXT_H

#include "io/fcs/keywords.h"

typedef struct sgm_fcs_contents {
    sgm_keywords keywords; /* indexed */
    sgm_type type;
    int64_t channel_count, event_count;
    double *ranges; /* for each channel that has no usable $PnR; else 0 */
} sgm_fcs_contents;

/* Writes all that comes before the events, which are little-endian. */
sgm_status sgm_fcs_write_text(sgm_output *output, const sgm_fcs_contents *contents);

#endif
