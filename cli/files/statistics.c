#include "files/statistics.h"

#include "files/values.h"

#include <math.h>

/* Sums are kept this much smaller, which is exact, so that float64's largest values add up. */
static const double shrink = 0x1p-64;

/* Until the end, `mean` holds the shrunken sum. Adding block by block keeps its error small. */
static void add_row(statistics *row, const double *values, int64_t count)
{
    statistics block = {row->min, row->max, 0, 0};
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i];
        if (!isfinite(value)) {
            block.non_finite++;
            continue;
        }
        block.min = value < block.min ? value : block.min;
        block.max = value > block.max ? value : block.max;
        block.mean += value * shrink;
    }
    *row = (statistics){block.min, block.max, row->mean + block.mean,
                        row->non_finite + block.non_finite};
}

static void add_block(void *rows, const sgm_array *block)
{
    for (int64_t row = 0; row < block->size[0]; row++)
        add_row((statistics *)rows + row, (const double *)block->data + row * block->stride[0],
                block->size[1]);
}

outcome compute_statistics(input *source, statistics **rows)
{
    const int64_t count = value_rows(source->signal);
    statistics *list = *rows = allocate(count, sizeof *list);
    if (!list)
        return FAILED;
    for (int64_t i = 0; i < count; i++)
        list[i] = (statistics){INFINITY, -INFINITY, 0, 0};
    TRY(visit_values(source->device, source->recording, &source->job, add_block, list));
    erase_progress();
    for (int64_t i = 0; i < count; i++) {
        const int64_t finite = source->job.count - list[i].non_finite;
        if (finite > 0)
            list[i].mean = list[i].mean / (double)finite / shrink;
        else
            list[i].min = list[i].max = list[i].mean = NAN;
    }
    return DONE;
}
