/* Forward FFTs, out of place; a row's size is their length. */
#include "bench/rows.h"

#include "sigmill/fft.h"

#include <math.h>

static void shape_rows(const workload *load, int64_t count, problem *task)
{
    const workload rows = {count > 0 ? count : 1, task->size, load->type, load->layout};
    task->input = task->output = workload_array(&rows, complex_type(load));
    task->gain = sqrt((double)task->size);
}

static void shape_batch(const workload *load, problem *task)
{
    shape_rows(load, complex_count(load) / task->size, task);
}

static void shape_single(const workload *load, problem *task)
{
    shape_rows(load, 1, task);
}

static void shape_real(const workload *load, problem *task)
{
    shape_rows(load, 2 * complex_count(load) / task->size, task);
    const workload bins = {task->input.size[0], task->size / 2 + 1, load->type, load->layout};
    task->output = workload_array(&bins, task->input.type);
    task->input.type = part_type(&task->input);
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.kind = parts_of(&task->input) == 1 ? SGM_FFT_FROM_REAL : SGM_FFT_COMPLEX;
    return check(sgm_fft_plan(device, &task->input, &task->output, &options, made));
}

/* A sine for each term would take seconds at 2^24 points, so the root is turned on by a product.
 * It is set afresh this often, before its error has grown. */
enum {
    TURNS = 64
};

static double expected(const problem *task, int64_t channel, int64_t index)
{
    const sgm_array *input = &task->input;
    const int parts = parts_of(input);
    const int64_t bin = index / 2;
    const double unit = 2 * M_PI / (double)task->size;
    const double step[2] = {cos(unit * (double)bin), sin(unit * (double)bin)};
    double sum = 0;
    for (int64_t first = 0; first < task->size; first += TURNS) {
        /* A quarter turn more gives the imaginary part. */
        const double angle = unit * (double)(first * bin % task->size) + (index % 2 ? M_PI / 2 : 0);
        double cosine = cos(angle);
        double sine = sin(angle);
        for (int64_t t = first; t < first + TURNS && t < task->size; t++) {
            const int64_t place = parts * (channel * input->stride[0] + t * input->stride[1]);
            sum += element_at(input, place) * cosine +
                   (parts == 2 ? element_at(input, place + 1) * sine : 0);
            const double turned = cosine * step[0] - sine * step[1];
            sine = sine * step[0] + cosine * step[1];
            cosine = turned;
        }
    }
    return sum;
}

static const operation batch = {shape_batch, plan, expected, false};
static const operation single = {shape_single, plan, expected, false};
static const operation real = {shape_real, plan, expected, false};

/* clang-format off */
#define EACH_LENGTH(name, kind, usual)                                                          \
    {name, kind, 64, BY_NAME},    {name, kind, 256, BY_NAME},     {name, kind, 1000, BY_NAME},  \
    {name, kind, 1009, BY_NAME},  {name, kind, 1024, usual},      {name, kind, 3000, BY_NAME},  \
    {name, kind, 4096, BY_NAME},  {name, kind, 4099, BY_NAME},    {name, kind, 8192, BY_NAME},  \
    {name, kind, 16384, BY_NAME}, {name, kind, 30000, BY_NAME},   {name, kind, 44100, BY_NAME}, \
    {name, kind, 65536, usual},   {name, kind, 65537, BY_NAME},   {name, kind, 1 << 20, BY_NAME}, \
    {name, kind, 1 << 24, BY_NAME}
/* clang-format on */

const row fft_rows[] = {
    EACH_LENGTH("fft", &batch, 0),
    EACH_LENGTH("single-fft", &single, BY_NAME),
    {"real-fft", &real, 1024, BY_NAME},
    {"real-fft", &real, 65536, BY_NAME},
    {0},
};
