/* Writing EDF+ and BDF+. A header states each channel's range and the records' length before any
 * sample, and both follow from all the samples. So physical values wait in a nameless file beside
 * the output, and become records when the last has come. */
#ifndef SGM_IO_EDF_WRITER_H
#define SGM_IO_EDF_WRITER_H

#include "io/edf/header.h"

sgm_status sgm_edf_start(sgm_writer *writer, const sgm_writer_options *options);
sgm_status sgm_edf_write(sgm_writer *writer, sgm_sample_run run, const void *samples);
sgm_status sgm_edf_finish(sgm_writer *writer);
void sgm_edf_discard(void *state);

/* What is known of a channel's values. */
typedef struct sgm_edf_values {
    double least, most; /* of the finite ones; the wrong way round if there are none */
    /* All are whole multiples of the gain plus the offset, as far as their precision tells. */
    bool is_on_grid;
    double gain, offset;
    sgm_edf_range old; /* that of an EDF source, which has this grid; else zeros */
} sgm_edf_values;

/* A range of `bits` that holds all the values: with their own grid if they have one and a header
 * can state it, and else the narrowest. */
sgm_edf_range sgm_edf_fit_range(const sgm_edf_values *values, int bits);

/* A range with steps of the values' gain, whether or not it holds them. */
sgm_edf_range sgm_edf_fixed_range(const sgm_edf_values *values, int bits);

/* A range in which stored values are codes: signed ones, or else unsigned. */
sgm_edf_range sgm_edf_code_range(const sgm_edf_values *values, int bits);

/* The lists of a file's annotations, one after another, and which of them are yet to be placed. */
typedef struct sgm_edf_lists {
    char *text;
    int64_t size, longest;
    int64_t placed;
    int64_t first_tick; /* of the first record, after the header's start */
} sgm_edf_lists;

/* How samples and annotations are cut into records. */
typedef struct sgm_edf_records {
    int64_t samples; /* of a channel */
    int64_t ticks;   /* a record's duration */
    int64_t count;
    int64_t text_bytes; /* a whole number of samples */
} sgm_edf_records;

/* The best records for a signal's rate and length; with no samples if a header can state none. */
sgm_edf_records sgm_edf_plan_records(const sgm_signal *signal, int width,
                                     const sgm_edf_lists *lists);

/* The caller frees the text even if this fails. */
sgm_status sgm_edf_make_lists(const sgm_timeline *timeline, sgm_edf_lists *lists);

/* The bytes of text that each of these records needs. */
int64_t sgm_edf_text_room(const sgm_edf_lists *lists, const sgm_edf_records *records);

/* Fills a record's annotation signal. It is called for each record in turn. */
void sgm_edf_put_lists(sgm_edf_lists *lists, const sgm_edf_records *records, int64_t record,
                       char *text);

/* Starts the output with its header, and warns of what did not fit into it. */
sgm_status sgm_edf_write_header(sgm_writer *writer, int width, const sgm_edf_records *records,
                                const sgm_edf_range *ranges);

#endif
