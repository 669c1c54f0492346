/* A benchmark's figures, printed as a table while they come, or gathered into JSON. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "bench/trial.h"

typedef struct results {
    json_t *document; /* NULL for the table */
    double copy_seconds;
    double copy_bandwidth; /* bytes read and written a second */
} results;

typedef struct cold_start {
    double open_seconds;
    double first_call_seconds;
} cold_start;

void begin_results(results *table, bool json, const sgm_device *device, int64_t threads,
                   const workload *load, cold_start cold);

/* The first row is the copy, which sets the floor. `candidate` is NULL for a copy; `is_chosen`
 * says whether it is the one that runs when none is named. */
void add_result(results *table, const trial *test, const char *candidate, bool is_chosen,
                double seconds);

#endif
