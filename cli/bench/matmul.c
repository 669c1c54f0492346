/* Matrix products; a row's size is the side of its square matrices. */
#include "bench/rows.h"

#include "sigmill/matmul.h"

static int64_t at_least_one(int64_t count)
{
    return count > 0 ? count : 1;
}

static void shape_batch(const workload *load, problem *task)
{
    const int64_t side = task->size;
    const int64_t size[] = {at_least_one(complex_count(load) / 4 / side / side), side, side};
    task->input = task->other = task->output = sgm_dense(NULL, complex_type(load), 3, size);
}

static void shape_channels(const workload *load, problem *task)
{
    const int64_t side = task->size;
    const workload mixed = {side, at_least_one(load->channels * load->samples / side), load->type,
                            load->layout};
    task->input = sgm_planar(NULL, sgm_compute_type(load->type), side, side);
    task->other = task->output = workload_array(&mixed, task->input.type);
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_matmul_options options = SGM_MATMUL_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    return check(
        sgm_matmul_plan(device, &task->input, &task->other, &task->output, &options, made));
}

static double expected_of_batch(const problem *task, int64_t matrix, int64_t index)
{
    const int64_t side = task->size;
    const int64_t part = index % 2;
    double sum = 0;
    for (int64_t k = 0; k < side; k++) {
        const int64_t a = 2 * (index / 2 / side * side + k);
        const int64_t b = 2 * (k * side + index / 2 % side);
        sum += element(&task->input, matrix, a) * element(&task->other, matrix, b + part) +
               (part ? 1 : -1) * element(&task->input, matrix, a + 1) *
                   element(&task->other, matrix, b + 1 - part);
    }
    return sum;
}

static double expected_of_channels(const problem *task, int64_t channel, int64_t index)
{
    double sum = 0;
    for (int64_t k = 0; k < task->size; k++)
        sum += element(&task->input, channel, k) * element(&task->other, k, index);
    return sum;
}

static const operation batch = {shape_batch, plan, expected_of_batch, false};
static const operation channels = {shape_channels, plan, expected_of_channels, false};

const row matmul_rows[] = {
    {"matmul", &batch, 2, 0},
    {"matmul", &batch, 4, 0},
    {"matmul", &batch, 8, 0},
    {"matmul", &batch, 16, 0},
    {"matmul", &batch, 32, 0},
    {"matmul", &batch, 64, 0},
    {"channel-matrix", &channels, 384, 0},
    {0},
};
