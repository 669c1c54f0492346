/* What `bench` times and `tune` plans: rows, each an operation of one size on one workload.
 * A family of operations has a file of its own, and a line in rows.c. */
#ifndef CLI_ROWS_H
#define CLI_ROWS_H

#include "shell/command.h"
#include "shell/text.h"
#include "sigmill/plan.h"

typedef struct workload {
    int64_t channels;
    int64_t samples;
    sgm_type type;
    sgm_layout layout;
} workload;

/* Inputs are noise that repeats after this many values: a prime, so that no two channels are alike.
 * An input's `data` need hold no more than that. */
#define NOISE_PERIOD 4194301

/* Its deviation: enough to fill int16's middle range, and to survive a gain of 2. */
#define NOISE_LEVEL 1000.0

/* One row's arrays, as shapes or with their noise, and how its plan is to be made. */
typedef struct problem {
    int64_t size; /* the row's */
    sgm_array input;
    sgm_array other; /* a second input, if it has axes */
    sgm_array output;
    double gain;        /* the usual size of an output over that of an input; 0 is as 1 */
    const char *stages; /* if any, the input goes through these, and the plan gets their result */
    const char *candidate;
    sgm_tune tune;
} problem;

typedef struct operation {
    /* Sets the shapes of the input and the output, which have no gaps. */
    void (*shape)(const workload *load, problem *task);
    /* NULL for a plain copy. */
    outcome (*plan)(sgm_device *device, const problem *task, sgm_plan **plan);
    /* A channel's output value by plain loops in float64; `index` runs over the later axes,
     * and then over a complex number's parts. */
    double (*expected)(const problem *task, int64_t channel, int64_t index);
    bool is_exact;
} operation;

enum {
    /* Which arrays stay in host memory. Such rows are about transfers, which the CPU has not. */
    HOST_INPUT = 1,
    HOST_OUTPUT = 2,
    ON_HOST = HOST_INPUT | HOST_OUTPUT,
    BY_NAME = 4 /* the row runs only if it is asked for */
};

typedef struct row {
    const char *name; /* a size above 0 is appended, as in "fir-33" */
    const operation *kind;
    int64_t size; /* taps, columns or the like */
    int flags;
} row;

/* Each list ends with a row that has no name. The first row of all is the copy. */
extern const row copy_rows[], fir_rows[], iir_rows[], envelope_rows[], convert_rows[],
    complex_rows[], pointwise_rows[], matmul_rows[], fft_rows[], spectrum_rows[], density_rows[],
    resample_rows[], reference_rows[], median_rows[], chain_rows[], statistics_rows[], peaks_rows[],
    covariance_rows[], spatial_rows[];

/* The options that describe a workload. */
extern const command_option workload_options[];

/* `usual`, with what those options say in its place. */
workload asked_workload(const settings *asked, workload usual);

sgm_array workload_array(const workload *load, sgm_type type);
const char *layout_name(sgm_layout layout);
phrase workload_phrase(const workload *load);
phrase row_name(const row *entry);

/* The rows that the operands name, or the usual ones, ending with one that has no name.
 * "fir" names all that begin so, and "fir-513" any size. Free the list, also after a failure. */
outcome choose_rows(const settings *asked, row **chosen);

/* The real numbers that an element has, and their type. */
int parts_of(const sgm_array *array);
sgm_type part_type(const sgm_array *array);

/* Where a value lies among an array's real numbers, if it is counted as `expected` counts it. */
int64_t place_of(const sgm_array *array, int64_t channel, int64_t index);

/* The value of an input at such a place, and the two in one. */
double element_at(const sgm_array *array, int64_t place);
double element(const sgm_array *array, int64_t channel, int64_t index);

/* The complex type of the workload's precision, and a third of its samples rounded down to a power
 * of two: two inputs and an output of that many are about as large as its copy. */
sgm_type complex_type(const workload *load);
int64_t complex_count(const workload *load);

#endif
