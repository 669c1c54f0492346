/* Densities of sets that overlap by half; a row's size is a set's. Every curve is computed and
 * searched for peaks, and the summaries are kept. */
#include "bench/rows.h"

#include "shell/quantile.h"
#include "sigmill/density.h"

#include <stdlib.h>

/* A cytometer's usual panel. More would only make the row slow. */
#define MOST_CHANNELS 15

#define POINTS 512
#define PEAK_THRESHOLD (1.0 / 3)

static int64_t hop_of(const problem *task)
{
    return (task->size + 1) / 2;
}

static void shape(const workload *load, problem *task)
{
    workload panel = *load;
    panel.channels = load->channels < MOST_CHANNELS ? load->channels : MOST_CHANNELS;
    const int64_t size[] = {panel.channels, (load->samples - 1) / hop_of(task) + 1,
                            SGM_DENSITY_FIELDS};
    task->input = workload_array(&panel, sgm_compute_type(load->type));
    task->output = sgm_dense(NULL, task->input.type, 3, size);
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_density_options options = SGM_DENSITY_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.segment = task->size;
    options.hop = hop_of(task);
    options.peak_threshold = PEAK_THRESHOLD;
    options.curves = false;
    return check(sgm_density_plan(device, &task->input, &options, made));
}

static double between(const double *values, double place)
{
    const double low = values[(int64_t)place];
    return low + (place - floor(place)) * (values[(int64_t)ceil(place)] - low);
}

static int count_peaks(const double *values, int64_t count, double bandwidth)
{
    const double step = (values[count - 1] - values[0] + 14 * bandwidth) / (POINTS - 1);
    const double margin = 4 * bandwidth / step;
    double masses[POINTS] = {0};
    for (int64_t i = 0; i < count; i++) {
        const double place = (values[i] - values[0] + 7 * bandwidth) / step;
        masses[(int)place] += 1 - (place - floor(place));
        masses[(int)ceil(place)] += place - floor(place);
    }
    double smoothed[POINTS] = {0};
    for (int i = 0; i < POINTS; i++)
        for (int j = 0; j < POINTS; j++)
            smoothed[i] += masses[j] * exp(-pow((i - j) * step / bandwidth, 2) / 2);
    double curve[POINTS];
    double most = 0;
    for (int i = 0; i < POINTS; i++) {
        curve[i] = between(smoothed, margin + i * (1 - 2 * margin / (POINTS - 1)));
        most = fmax(most, curve[i]);
    }
    int peaks = 0;
    for (int i = 1; i < POINTS - 1; i++)
        peaks += curve[i] > fmax(curve[i - 1], PEAK_THRESHOLD * most) && curve[i] >= curve[i + 1];
    return peaks;
}

static double field_of(double *values, int64_t count, int64_t field)
{
    quantile(values, count, 0); /* which sorts them */
    const double last = (double)(count - 1);
    double summary[SGM_DENSITY_FIELDS] = {(double)count};
    for (int i = 0; i <= 4; i++)
        summary[SGM_DENSITY_MIN + i] = between(values, last * i / 4);
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        summary[SGM_DENSITY_MEAN] += values[i] / (double)count;
    for (int64_t i = 0; i < count; i++)
        squares += pow(values[i] - summary[SGM_DENSITY_MEAN], 2);
    const double deviation = summary[SGM_DENSITY_DEVIATION] = sqrt(squares / last);
    const double middle = summary[SGM_DENSITY_UPPER_QUARTILE] - summary[SGM_DENSITY_LOWER_QUARTILE];
    const double bandwidth = summary[SGM_DENSITY_BANDWIDTH] =
        count > 1 ? 0.9 * fmin(deviation, middle / 1.34) * pow((double)count, -0.2) : NAN;
    summary[SGM_DENSITY_FROM] = values[0] - 3 * bandwidth;
    summary[SGM_DENSITY_TO] = values[count - 1] + 3 * bandwidth;
    return field == SGM_DENSITY_PEAKS && bandwidth > 0 ? count_peaks(values, count, bandwidth)
                                                       : summary[field];
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    const int64_t first = index / SGM_DENSITY_FIELDS * hop_of(task);
    const int64_t left = task->input.size[1] - first;
    const int64_t count = left < task->size ? left : task->size;
    double *values = allocate(count, sizeof *values);
    if (!values)
        return NAN;
    for (int64_t i = 0; i < count; i++)
        values[i] = element(&task->input, channel, first + i);
    const double value = field_of(values, count, index % SGM_DENSITY_FIELDS);
    free(values);
    return value;
}

static const operation density = {shape, plan, expected, false};

const row density_rows[] = {
    {"density", &density, 4000, 0},
    {0},
};
