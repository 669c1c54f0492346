/* One data set of an FCS file: its HEADER, its TEXT, and where its events are. */
#ifndef SGM_IO_FCS_DATA_SET_H
#define SGM_IO_FCS_DATA_SET_H

#include "io/fcs/keywords.h"
#include "io/format.h"

/* The version, four spaces, and six offsets of eight characters. */
#define SGM_FCS_HEADER_SIZE 58
#define SGM_FCS_MOST_HEADER_OFFSET 99999999

typedef struct sgm_data_set {
    sgm_fcs_header header; /* what callers see of the rest */
    const sgm_file *file;
    /* Gets the warnings. NULL for a data set that is only listed, whose extras are not read. */
    sgm_recording *recording;
    int64_t start; /* in the file; the offsets that a data set states count from here */
    int64_t next;  /* the start of the next one, or 0 */
    char version[4];
    char *text, *supplement;
    sgm_keywords keywords;

    sgm_fcs_channel *channels;
    uint64_t *masks; /* of the bits of each channel that count */
    sgm_type type;   /* holds the widest channel */
    bool big_endian;
    int64_t event_bytes, event_count, first_byte;

    int64_t *spillover_channels;
    double *spillover;
} sgm_data_set;

/* The caller frees *set, even after a failure. */
sgm_status sgm_data_set_open(const sgm_file *file, int64_t start, sgm_recording *recording,
                             sgm_data_set **set);
void sgm_data_set_free(void *set);

/* Interleaved events of the set's type. */
sgm_status sgm_data_set_read(const sgm_data_set *set, int64_t first, int64_t count, void *events);

/* Whether a file's first bytes are an FCS version. */
bool sgm_is_fcs_header(const unsigned char *head);

/* The bits of an integer that a reader keeps, for a $PnR. */
uint64_t sgm_fcs_mask(double range);

/* Steps of opening. */
sgm_status sgm_data_set_read_channels(sgm_data_set *set);
sgm_status sgm_data_set_read_spillover(sgm_data_set *set);

#define sgm_data_set_warn(set, ...) \
    ((set)->recording ? sgm_recording_warn((set)->recording, __VA_ARGS__) : SGM_OK)

#endif
