/* The STFT and Welch's method with SciPy's defaults; a row's size is the length of a segment. */
#include "bench/rows.h"

#include "sigmill/spectrum.h"

#include <math.h>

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

/* The real or the imaginary part of one bin of the segment from `first`, less `level`. */
static double part_of_bin(const problem *task, int64_t channel, int64_t first, double level,
                          int64_t bin, int64_t part)
{
    double sum = 0;
    for (int64_t t = 0; t < task->size; t++) {
        const double angle = 2 * M_PI * (double)(t * bin % task->size) / (double)task->size;
        sum += (sample(task, channel, first + t) - level) * hann(t, task->size) *
               (part ? -sin(angle) : cos(angle));
    }
    return sum;
}

static double expected_of_stft(const problem *task, int64_t channel, int64_t index)
{
    const int64_t bins = task->output.size[2];
    const int64_t first = index / 2 / bins * hop_of(task) - task->size / 2;
    return part_of_bin(task, channel, first, 0, index / 2 % bins, index % 2) /
           window_sum(task->size, 1);
}

static double expected_of_welch(const problem *task, int64_t channel, int64_t bin)
{
    const int64_t segments = (task->input.size[1] - task->size) / hop_of(task) + 1;
    double power = 0;
    for (int64_t first = 0; first < segments * hop_of(task); first += hop_of(task)) {
        double mean = 0;
        for (int64_t t = 0; t < task->size; t++)
            mean += sample(task, channel, first + t) / (double)task->size;
        for (int part = 0; part < 2; part++)
            power += pow(part_of_bin(task, channel, first, mean, bin, part), 2);
    }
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
