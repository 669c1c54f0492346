/* The header of an EDF or BDF file: 256 bytes of text about the file, and as many for each signal.
 * Records of equal size follow it. Each holds a run of every signal in turn. */
#ifndef SGM_IO_EDF_HEADER_H
#define SGM_IO_EDF_HEADER_H

#include "io/format.h"

#define SGM_EDF_BLOCK 256
#define SGM_EDF_MAX_SIGNALS 9999
#define SGM_EDF_MAX_NUMBER 99999999 /* that a field has room for */
#define SGM_BDF_MAGIC "\377BIOSEMI"

/* Times are stated to 100 ns at best. */
#define SGM_EDF_TICK_DIGITS 7
#define SGM_EDF_TICKS 10000000

/* The fields about the file, in their order. */
typedef enum sgm_edf_file_field {
    SGM_EDF_VERSION,
    SGM_EDF_PATIENT,
    SGM_EDF_RECORDING,
    SGM_EDF_DATE,
    SGM_EDF_TIME,
    SGM_EDF_HEADER_BYTES,
    SGM_EDF_VARIANT,
    SGM_EDF_RECORDS,
    SGM_EDF_DURATION,
    SGM_EDF_SIGNALS,
} sgm_edf_file_field;

/* Each of these is given for all signals before the next begins. */
typedef enum sgm_edf_signal_field {
    SGM_EDF_LABEL,
    SGM_EDF_TRANSDUCER,
    SGM_EDF_UNIT,
    SGM_EDF_PHYSICAL_MIN,
    SGM_EDF_PHYSICAL_MAX,
    SGM_EDF_DIGITAL_MIN,
    SGM_EDF_DIGITAL_MAX,
    SGM_EDF_FILTERS,
    SGM_EDF_SAMPLES,
} sgm_edf_signal_field;

/* Where in the header a field lies. */
sgm_range sgm_edf_file_place(sgm_edf_file_field field);
sgm_range sgm_edf_signal_place(sgm_edf_signal_field field, int64_t signal, int64_t signal_count);

/* A field without its padding. */
typedef struct sgm_edf_text {
    char text[81];
} sgm_edf_text;

/* The line that takes stored values to physical ones goes through both pairs of ends. */
typedef struct sgm_edf_range {
    double physical_min, physical_max, digital_min, digital_max;
} sgm_edf_range;

static inline double sgm_edf_gain(sgm_edf_range range)
{
    return (range.physical_max - range.physical_min) / (range.digital_max - range.digital_min);
}

static inline double sgm_edf_offset(sgm_edf_range range)
{
    return range.physical_min - range.digital_min * sgm_edf_gain(range);
}

typedef struct sgm_edf_signal {
    sgm_edf_text label, transducer, unit;
    sgm_edf_range range; /* NaN for what is not a number */
    int64_t samples;     /* in a record */
    int64_t start;       /* bytes into a record */
    bool is_annotations;
    bool is_coded; /* a trigger that has a scale, whose physical values are read as whole numbers */
} sgm_edf_signal;

typedef struct sgm_edf_header {
    int width; /* of a sample, in bytes: 2, or 3 in BDF */
    bool is_plus, is_discontinuous;
    sgm_edf_text patient, recording;
    sgm_datetime start;
    int64_t bytes, record_bytes;
    int64_t records; /* the whole ones that the file has, whatever it states */
    double duration; /* of a record, in seconds; 0 if it states none */
    int signal_count;
    sgm_edf_signal *signals;
} sgm_edf_header;

/* Reads and checks the header, and warns of what it had to mend. `header` starts zeroed, and the
 * caller frees its signals even if this fails. */
sgm_status sgm_edf_read_header(sgm_recording *recording, sgm_edf_header *header);

/* The rate of so many samples a record; 0 if records have no duration. */
double sgm_edf_rate(int64_t samples, double duration);

/* A unit in the ASCII that EDF asks for: u for micro, deg for the degree sign. */
sgm_edf_text sgm_edf_spell_unit(const char *unit);

/* "JAN" to "DEC", for 0 to 11. */
const char *sgm_edf_month(int month);

#endif
