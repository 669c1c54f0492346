/* An EDF or BDF file that is open. A channel's slot is its signal's index in the header. */
#ifndef SGM_IO_EDF_READER_H
#define SGM_IO_EDF_READER_H

#include "io/edf/header.h"

/* What a writer puts in the transducer field, so that a channel's kind outlives its name. The first
 * is BioSemi's wording. */
#define SGM_EDF_DIGITAL_MARK "Triggers and Status"
#define SGM_EDF_AUXILIARY_MARK "Auxiliary"

typedef struct sgm_edf_reader {
    sgm_edf_header header;
    double first_time;  /* of the first record, in seconds after the header's start */
    bool may_have_gaps; /* the records' times are to be believed */
    bool has_warned_of_gaps;
    unsigned char *buffer; /* made when a read first needs it */
} sgm_edf_reader;

/* Makes the recording's `whole` and `slots` of the signals that have so many samples a record. */
sgm_status sgm_edf_describe(sgm_recording *recording, int64_t samples);

/* A format's `read_rows`. */
sgm_status sgm_edf_read_rows(sgm_recording *recording, const int64_t *slots, int64_t first,
                             const sgm_view *rows);

/* Sets the start time, and warns of gaps, from the times of the first and the last record. */
sgm_status sgm_edf_check_times(sgm_recording *recording);

/* A format's `annotate`. */
sgm_status sgm_edf_annotate(sgm_recording *recording);

#endif
