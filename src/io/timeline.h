/* When a recording began, what was noted during it, and where it was paused. */
#ifndef SGM_IO_TIMELINE_H
#define SGM_IO_TIMELINE_H

#include "io/datetime.h"
#include "sigmill/recording.h"

/* Starts zeroed. Once it is complete, both lists are in the order of their onsets. */
typedef struct sgm_timeline {
    sgm_datetime start; /* of the first sample */
    sgm_annotation *annotations;
    sgm_gap *gaps;
    int64_t annotation_count, gap_count;
    int64_t text_bytes;
} sgm_timeline;

/* These take their entries in any order, and fail past SGM_MAX_ANNOTATIONS, past 16 MiB of text, or
 * if a time is not finite. The text is copied, and ends after `length` bytes or at a zero. The
 * caller of a format's `annotate` puts the file's name before the message. */
sgm_status sgm_timeline_annotate(sgm_timeline *timeline, double onset, double duration,
                                 const char *text, size_t length);
sgm_status sgm_timeline_add_gap(sgm_timeline *timeline, double onset, double duration);

/* Entries with the same onset keep their order. */
sgm_status sgm_timeline_sort(sgm_timeline *timeline);

/* Empties both lists. */
void sgm_timeline_release(sgm_timeline *timeline);

/* The timeline of a file that stores `signal`: what the options give, or else their source has. */
sgm_status sgm_timeline_of_output(const sgm_signal *signal, const sgm_writer_options *options,
                                  sgm_timeline *timeline);

/* Drops what lies past the end of `signal`, if its length is known. */
void sgm_timeline_end_with(sgm_timeline *timeline, const sgm_signal *signal);

#endif
