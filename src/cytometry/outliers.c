/* PeacoQC's sixth step: rejecting the bins in which a smoothed column strays from its median. */
#include "base/memory.h"
#include "cytometry/robust.h"
#include "cytometry/run.h"
#include "cytometry/smoother.h"

#include <math.h>

typedef struct judge {
    sgm_qc_run *run;
    sgm_smoother *smoother;
    double *values;    /* of the bins that the tree left */
    uint8_t *outlying; /* for each bin, by one column */
} judge;

static void judge_column(const judge *own, sgm_peacoqc_column *column, double *smoothed)
{
    sgm_qc_run *run = own->run;
    const int64_t bins = run->result.bin_count;
    int64_t count = 0;
    for (int64_t j = 0; j < bins; j++)
        if (run->verdicts[j] != SGM_BIN_ISOLATED)
            own->values[count++] = column->peaks[j];
    sgm_smoother_apply(own->smoother, own->values);
    for (int64_t j = 0, i = 0; j < bins; j++)
        smoothed[j] = run->verdicts[j] != SGM_BIN_ISOLATED ? own->values[i++] : NAN;

    const sgm_band band = sgm_mad_band(own->values, count, run->options.mad);
    for (int64_t j = 0; j < bins; j++) {
        own->outlying[j] = smoothed[j] < band.low || smoothed[j] > band.high;
        if (own->outlying[j])
            run->verdicts[j] = SGM_BIN_OUTLYING;
    }
    column->low = band.low;
    column->high = band.high;
    column->percent_mad = sgm_qc_percent(run, own->outlying, 1);
}

static sgm_status judge_columns(sgm_qc_run *run, double *smoothed)
{
    const int64_t bins = run->result.bin_count;
    int64_t count = 0;
    for (int64_t j = 0; j < bins; j++)
        count += run->verdicts[j] == SGM_BIN_GOOD;
    if (count < SGM_SPLINE_ORDER)
        return sgm_fail(
            SGM_ERROR_ARGUMENT,
            "the MAD step needs at least %d bins, and gets %" PRId64 ": there are %" PRId64
            " events, in bins of %" PRId64 "; lower step or min_cells%s",
            SGM_SPLINE_ORDER, count, run->result.event_count, run->result.events_per_bin,
            run->options.remove_zeros ? ", or leave out the sparsest channels" : "");
    judge own = {run, NULL, sgm_allocate(count, sizeof(double)), sgm_allocate(bins, 1)};
    const sgm_status status =
        own.values && own.outlying ? sgm_smoother_create(count, &own.smoother) : SGM_ERROR_MEMORY;
    for (int64_t c = 0; status == SGM_OK && c < run->result.column_count; c++)
        judge_column(&own, &run->columns[c], smoothed + c * bins);
    run->result.percent_mad = sgm_qc_percent(run, run->verdicts, SGM_BIN_OUTLYING);
    sgm_smoother_free(own.smoother);
    free(own.values);
    free(own.outlying);
    return status;
}

sgm_status sgm_qc_reject_outliers(sgm_qc_run *run)
{
    const int64_t bins = run->result.bin_count;
    double *smoothed = sgm_qc_allocate(run, run->result.column_count * bins, sizeof *smoothed);
    if (!smoothed)
        return SGM_ERROR_MEMORY;
    for (int64_t c = 0; c < run->result.column_count; c++)
        run->columns[c].smoothed = smoothed + c * bins;
    if (run->options.determine_good_cells != SGM_PEACOQC_IT_ONLY)
        return judge_columns(run, smoothed);
    for (int64_t i = 0; i < run->result.column_count * bins; i++)
        smoothed[i] = NAN;
    return SGM_OK;
}
