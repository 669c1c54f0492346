/* Plain copies: the floor for every other row, and the transfers. */
#include "bench/rows.h"

static void shape(const workload *load, problem *task)
{
    task->input = task->output = workload_array(load, load->type);
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    return element(&task->input, channel, index);
}

static const operation copy = {shape, NULL, expected, true};

const row copy_rows[] = {
    {"copy", &copy, 0, 0},
    {"upload", &copy, 0, HOST_INPUT},
    {"download", &copy, 0, HOST_OUTPUT},
    {0},
};
