/* Peaks by height and distance, into a table of channel, sample and amplitude. */
#include "sigmill/peaks.h"
#include "bench/rows.h"

#include <stdlib.h>

/* The noise has lighter tails than a Gaussian. It passes this height as often as that passes three
 * deviations, in 0.135% of its samples. */
#define HEIGHT (2.729 * NOISE_LEVEL)
#define DISTANCE 30

/* The table has a row for so many samples, which is a fifth more than there are peaks. */
#define SAMPLES_A_ROW 640
#define SPARE_ROWS 64
#define FIELDS 3

static void shape(const workload *load, problem *task)
{
    task->input = workload_array(load, sgm_compute_type(load->type));
    task->output = sgm_planar(NULL, SGM_F64,
                              load->channels * load->samples / SAMPLES_A_ROW + SPARE_ROWS, FIELDS);
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_peak_options options = SGM_PEAK_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.height.least = HEIGHT;
    options.distance = DISTANCE;
    return check(sgm_peak_plan(device, &task->input, &options, made));
}

/* The height of the peak at a sample, or 0 if there is none that is high enough. */
static double height_at(const sgm_array *x, int64_t channel, int64_t t)
{
    const int64_t first = channel * x->stride[0];
    const double value = t > 0 && t < x->size[1] ? element_at(x, first + t * x->stride[1]) : 0;
    if (value < HEIGHT)
        return 0;
    int64_t left = t;
    int64_t right = t;
    while (left > 0 && element(x, channel, left - 1) == value)
        left--;
    while (right < x->size[1] - 1 && element(x, channel, right + 1) == value)
        right++;
    const bool is_peak = left > 0 && right < x->size[1] - 1 && t == (left + right) / 2 &&
                         element(x, channel, left - 1) < value &&
                         element(x, channel, right + 1) < value;
    return is_peak ? value : 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool is_kept(const sgm_array *x, int64_t channel, int64_t t)
{
    const double height = height_at(x, channel, t);
    for (int64_t other = t - DISTANCE + 1; height > 0 && other < t + DISTANCE; other++) {
        const double rival = height_at(x, channel, other);
        if ((rival > height || (rival == height && other > t)) && is_kept(x, channel, other))
            return false;
    }
    return height > 0;
}

/* A row's place depends on all before it, so the peaks of the workload are listed once. */
static const int64_t *all_peaks(const problem *task)
{
    static int64_t *places; /* channel * samples + sample, plus 1; then zeros */
    const sgm_array *x = &task->input;
    if (places)
        return places;
    places = allocate(task->output.size[0], sizeof *places);
    int64_t count = 0;
    for (int64_t channel = 0; places && channel < x->size[0]; channel++)
        for (int64_t t = 0; t < x->size[1] && count < task->output.size[0]; t++)
            if (is_kept(x, channel, t))
                places[count++] = channel * x->size[1] + t + 1;
    return places;
}

static double expected(const problem *task, int64_t index, int64_t field)
{
    const int64_t *places = all_peaks(task);
    if (!places || places[index] == 0)
        return element(&task->output, index, field);
    const int64_t channel = (places[index] - 1) / task->input.size[1];
    const int64_t t = (places[index] - 1) % task->input.size[1];
    const double fields[FIELDS] = {(double)channel, (double)t, element(&task->input, channel, t)};
    return fields[field];
}

static const operation peaks = {shape, plan, expected, true};

const row peaks_rows[] = {
    {"peaks", &peaks, 0, 0},
    {0},
};
