#include "view/physical.h"

#include "base/memory.h"
#include "sigmill/convert.h"

#include <string.h>

static void swap_pairs(const sgm_view *columns, int64_t row)
{
    const size_t size = sgm_type_size(columns->type);
    for (int64_t column = 0; column < columns->samples; column++) {
        char *pair = sgm_view_at(columns, row, column);
        double low = 0;
        memcpy(&low, pair, size);
        memcpy(pair, pair + size, size);
        memcpy(pair + size, &low, size);
    }
}

static sgm_status convert(sgm_device *device, const sgm_view *columns, const double *gains,
                          const double *offsets)
{
    sgm_view values = *columns;
    values.width = 1;
    values.samples *= 2;
    values.sample_stride = 1;
    const sgm_array array = sgm_view_array(&values);
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    options.gains = gains;
    options.offsets = offsets;
    options.tune = SGM_TUNE_OFF;
    sgm_plan *plan = NULL;
    SGM_TRY(sgm_convert_plan(device, &array, &array, &options, &plan));
    const sgm_status status = sgm_run(plan, &array, &array);
    sgm_plan_free(plan);
    return status;
}

sgm_status sgm_make_physical(const sgm_pipeline *pipeline, const int64_t *rows,
                             const sgm_view *columns)
{
    const sgm_signal *stored = pipeline->input;
    double *gains = sgm_allocate(2 * columns->rows, sizeof *gains);
    if (!gains)
        return SGM_ERROR_MEMORY;
    double *offsets = gains + columns->rows;
    for (int64_t row = 0; row < columns->rows; row++) {
        const sgm_channel *channel = &stored->channels[rows[row] / sgm_part_count(stored->type)];
        const bool is_scaled = channel->kind != SGM_CHANNEL_DIGITAL;
        gains[row] = is_scaled ? channel->gain : 1;
        offsets[row] = is_scaled ? channel->offset : 0;
        if (gains[row] < 0)
            swap_pairs(columns, row);
    }
    const sgm_status status = convert(pipeline->device->host, columns, gains, offsets);
    free(gains);
    return status;
}
