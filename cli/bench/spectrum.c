/* The STFT and Welch's method with SciPy's defaults; a row's size is the length of a segment. */
#include "bench/rows.h"

#include "sigmill/spectrum.h"

#include <math.h>
#include <stdlib.h>

static int64_t hop_of(const problem *task)
{
    return task->size - task->size / 2;
}

static void shape_input(const workload *load, problem *task)
{
    workload longer = *load;
    longer.samples = load->samples > task->size ? load->samples : task->size;
    task->input = workload_array(&longer, sgm_compute_type(load->type));
}

static void shape_stft(const workload *load, problem *task)
{
    shape_input(load, task);
    const int64_t past_first = task->input.size[1] - task->size % 2;
    const int64_t segments = (past_first + hop_of(task) - 1) / hop_of(task) + 1;
    const int64_t size[] = {load->channels, segments, task->size / 2 + 1};
    task->output = sgm_dense(NULL, complex_type(load), 3, size);
    task->gain = 1 / sqrt((double)task->size);
}

static void shape_welch(const workload *load, problem *task)
{
    shape_input(load, task);
    task->output = sgm_planar(NULL, task->input.type, load->channels, task->size / 2 + 1);
    task->gain = NOISE_LEVEL;
}

static sgm_spectrum_options options_for(const problem *task, sgm_spectrum_options options)
{
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.segment = task->size;
    return options;
}

static outcome plan_stft(sgm_device *device, const problem *task, sgm_plan **made)
{
    const sgm_spectrum_options options = options_for(task, (sgm_spectrum_options)SGM_STFT_DEFAULTS);
    return check(sgm_stft_plan(device, &task->input, &options, made));
}

static outcome plan_welch(sgm_device *device, const problem *task, sgm_plan **made)
{
    const sgm_spectrum_options options =
        options_for(task, (sgm_spectrum_options)SGM_SPECTRUM_DEFAULTS);
    return check(sgm_welch_plan(device, &task->input, &options, made));
}

static double hann(int64_t t, int64_t length)
{
    return length == 1 ? 1 : 0.5 - 0.5 * cos(2 * M_PI * (double)t / (double)length);
}

static double window_sum(int64_t length, int power)
{
    double sum = 0;
    for (int64_t t = 0; t < length; t++)
        sum += pow(hann(t, length), power);
    return sum;
}

static double sample(const problem *task, int64_t channel, int64_t t)
{
    return t >= 0 && t < task->input.size[1] ? element(&task->input, channel, t) : 0;
}

/* What sample t of a segment is multiplied by, for the real or the imaginary part of a bin. */
static double weight(const problem *task, int64_t t, int64_t bin, int64_t part)
{
    const double angle = 2 * M_PI * (double)(t * bin % task->size) / (double)task->size;
    return hann(t, task->size) * (part ? -sin(angle) : cos(angle));
}

static double expected_of_stft(const problem *task, int64_t channel, int64_t index)
{
    const int64_t bins = task->output.size[2];
    const int64_t first = index / 2 / bins * hop_of(task) - task->size / 2;
    double sum = 0;
    for (int64_t t = 0; t < task->size; t++)
        sum += sample(task, channel, first + t) * weight(task, t, index / 2 % bins, index % 2);
    return sum / window_sum(task->size, 1);
}

/* Of one bin of a segment without its mean. `room` has the bin's weights in pairs, and then space
 * for the segment. */
static double power_of_segment(const problem *task, int64_t channel, int64_t first, double *room)
{
    double *segment = room + 2 * task->size;
    double sum = 0;
    for (int64_t t = 0; t < task->size; t++)
        sum += segment[t] = sample(task, channel, first + t);
    const double mean = sum / (double)task->size;
    double parts[2] = {0, 0};
    for (int64_t i = 0; i < 2 * task->size; i += 2) {
        parts[0] += (segment[i / 2] - mean) * room[i];
        parts[1] += (segment[i / 2] - mean) * room[i + 1];
    }
    return parts[0] * parts[0] + parts[1] * parts[1];
}

static double expected_of_welch(const problem *task, int64_t channel, int64_t bin)
{
    double *room = allocate(3 * task->size, sizeof *room);
    if (!room)
        return NAN;
    for (int64_t i = 0; i < 2 * task->size; i++)
        room[i] = weight(task, i / 2, bin, i % 2);
    const int64_t segments = (task->input.size[1] - task->size) / hop_of(task) + 1;
    double power = 0;
    for (int64_t i = 0; i < segments; i++)
        power += power_of_segment(task, channel, i * hop_of(task), room);
    free(room);
    const bool has_twin = bin > 0 && 2 * bin < task->size;
    return (has_twin ? 2 : 1) * power / (double)segments / window_sum(task->size, 2);
}

static const operation stft = {shape_stft, plan_stft, expected_of_stft, false};
static const operation welch = {shape_welch, plan_welch, expected_of_welch, false};

const row spectrum_rows[] = {
    {"stft", &stft, 1024, 0},
    {"welch", &welch, 1024, 0},
    {0},
};
