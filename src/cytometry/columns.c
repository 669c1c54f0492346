/* PeacoQC's fourth step: sorting each channel's peaks into clusters, which become columns. */
#include "base/memory.h"
#include "cytometry/robust.h"
#include "cytometry/run.h"

#include <math.h>

/* Every other one of a density's 512 points. */
#define MOST_PEAKS 256

typedef struct channel_peaks {
    int64_t channel;
    const sgm_bin_peaks *bins;
    const double *positions;
    int64_t length;   /* the bins up to the last that has peaks; 0 if the channel is skipped */
    int64_t clusters; /* how many there are before the rare ones are dropped */
    double centres[MOST_PEAKS];
} channel_peaks;

static sgm_status count_clusters(const sgm_qc_run *run, channel_peaks *own)
{
    int64_t bins_with[MOST_PEAKS + 1] = {0};
    for (int64_t j = 0; j < own->length; j++)
        bins_with[own->bins[j].count]++;
    const double percent = run->options.min_nr_bins_peakdetection;
    const double having_peaks = (double)(own->length - bins_with[0]);
    for (own->clusters = MOST_PEAKS; own->clusters > 0; own->clusters--)
        if ((double)bins_with[own->clusters] * 100 > percent * having_peaks)
            return SGM_OK;
    return sgm_fail(SGM_ERROR_ARGUMENT,
                    "in %s, no number of peaks occurs in over %g%% of the bins; lower "
                    "min_nr_bins_peakdetection, or leave that channel out",
                    sgm_qc_name_of(run, own->channel).text, percent);
}

static sgm_status survey(sgm_qc_run *run, channel_peaks *own)
{
    own->bins = run->peaks + own->channel * run->result.bin_count;
    own->positions = run->positions;
    own->length = run->is_constant[own->channel] ? 0 : run->result.bin_count;
    while (own->length > 0 && own->bins[own->length - 1].count == 0)
        own->length--;
    if (own->length > 0)
        return count_clusters(run, own);
    return sgm_qc_warn(run, "%s %s, and is skipped", sgm_qc_name_of(run, own->channel).text,
                       run->is_constant[own->channel] ? "is constant" : "has no peaks");
}

static void find_centres(channel_peaks *own, double *scratch)
{
    for (int64_t k = 0; k < own->clusters; k++) {
        int64_t count = 0;
        for (int64_t j = 0; j < own->length; j++) {
            const sgm_bin_peaks bin = own->bins[j];
            if (own->clusters == 1)
                for (int64_t i = 0; i < bin.count; i++)
                    scratch[count++] = own->positions[bin.first + i];
            else if (bin.count == own->clusters)
                scratch[count++] = own->positions[bin.first + k];
        }
        own->centres[k] = sgm_median_of(scratch, count);
    }
}

/* Of two that are as near, the lower. */
static int64_t nearest_centre(const channel_peaks *own, double position)
{
    int64_t best = 0;
    for (int64_t k = 1; k < own->clusters; k++)
        if (fabs(position - own->centres[k]) < fabs(position - own->centres[best]))
            best = k;
    return best;
}

/* Gives each cluster its nearest peak in each bin, and the higher of two that are as near. The
 * arrays are [clusters, bins]. */
static void assign(const channel_peaks *own, int64_t bins, double *peaks, uint8_t *found)
{
    for (int64_t j = 0; j < own->length; j++) {
        for (int64_t i = 0; i < own->bins[j].count; i++) {
            const double position = own->positions[own->bins[j].first + i];
            const int64_t k = nearest_centre(own, position);
            const int64_t at = k * bins + j;
            if (!found[at] || fabs(position - own->centres[k]) <= fabs(peaks[at] - own->centres[k]))
                peaks[at] = position;
            found[at] = 1;
        }
    }
}

/* False if the cluster is too rare to be a column. */
static bool fill_gaps(const channel_peaks *own, int64_t bins, double *peaks, const uint8_t *found,
                      double *scratch)
{
    int64_t count = 0;
    for (int64_t j = 0; j < bins; j++)
        if (found[j])
            scratch[count++] = peaks[j];
    if (2 * count < own->length)
        return false;
    const double median = sgm_median_of(scratch, count);
    for (int64_t j = 0; j < bins; j++)
        peaks[j] = found[j] ? peaks[j] : median;
    return true;
}

static int64_t first_bin(const sgm_peacoqc_column *column)
{
    int64_t j = 0;
    while (!column->found[j])
        j++;
    return j;
}

/* A channel's columns are in the order of their first bins, which breaks the tree's ties. */
static void insert(sgm_qc_run *run, sgm_peacoqc_column column)
{
    int64_t at = run->result.column_count++;
    for (; at > 0 && run->columns[at - 1].channel == column.channel &&
           first_bin(&run->columns[at - 1]) > first_bin(&column);
         at--)
        run->columns[at] = run->columns[at - 1];
    run->columns[at] = column;
}

static sgm_status add_columns(sgm_qc_run *run, channel_peaks *own, double *scratch)
{
    const int64_t bins = run->result.bin_count;
    double *peaks = sgm_qc_allocate(run, own->clusters * bins, sizeof *peaks);
    uint8_t *found = sgm_qc_allocate(run, own->clusters * bins, sizeof *found);
    if (!peaks || !found)
        return SGM_ERROR_MEMORY;
    find_centres(own, scratch);
    assign(own, bins, peaks, found);
    for (int64_t k = 0; k < own->clusters; k++, peaks += bins, found += bins)
        if (fill_gaps(own, bins, peaks, found, scratch))
            insert(run, (sgm_peacoqc_column){sgm_events_row(&run->events, own->channel), k, peaks,
                                             found, NULL, NAN, NAN, NAN});
    return SGM_OK;
}

static sgm_status make_all(sgm_qc_run *run, channel_peaks *channels, double *scratch)
{
    int64_t clusters = 0;
    for (int64_t c = 0; c < run->events.count; c++) {
        channels[c].channel = c;
        SGM_TRY(survey(run, &channels[c]));
        clusters += channels[c].clusters;
    }
    run->result.columns = run->columns = sgm_qc_allocate(run, clusters, sizeof *run->columns);
    if (!run->columns)
        return SGM_ERROR_MEMORY;
    for (int64_t c = 0; c < run->events.count; c++)
        SGM_TRY(add_columns(run, &channels[c], scratch));
    if (run->result.column_count == 0)
        return sgm_fail(
            SGM_ERROR_ARGUMENT,
            "no column of peaks remains: %s; choose channels that vary, and have values throughout",
            clusters ? "no channel has a peak that is found in half of its bins"
                     : "every channel is constant, or has under 3 values in every bin");
    return SGM_OK;
}

sgm_status sgm_qc_make_columns(sgm_qc_run *run)
{
    channel_peaks *channels = sgm_allocate(run->events.count, sizeof *channels);
    double *scratch = sgm_allocate_samples(run->position_count, sizeof *scratch);
    const sgm_status status =
        channels && scratch ? make_all(run, channels, scratch) : SGM_ERROR_MEMORY;
    free(channels);
    free(scratch);
    return status;
}
