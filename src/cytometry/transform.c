#include "cytometry/transform.h"

#include "base/error.h"
#include "device/tiles.h"

#include <float.h>
#include <math.h>

/* What a call of the maths library costs, in a tiling's unit. */
#define COST_A_VALUE 200.0

typedef struct transform_job {
    const sgm_event_array *events;
    sgm_event_transform transform;
    const void *parameters;
} transform_job;

sgm_status sgm_transform_open(const sgm_array *array, const int64_t *channels, int64_t count,
                              sgm_event_array *events)
{
    SGM_TRY(sgm_events_open_on_host(array, channels, count, events));
    if (array->type != SGM_F32 && array->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the events are %s; a transform changes float32 or float64 in place, so "
                        "convert them first",
                        sgm_type_name(array->type));
    return SGM_OK;
}

static void transform_tile(void *context, sgm_range rows, sgm_range range, void *scratch)
{
    (void)rows;
    const transform_job *job = context;
    double *block = scratch;
    double values[SGM_EVENT_BLOCK];
    for (int64_t first = range.begin; first < range.end; first += SGM_EVENT_BLOCK) {
        const sgm_range part = sgm_event_block(first, range.end);
        for (int64_t c = 0; c < job->events->count; c++)
            sgm_events_read(job->events, c, part, block + c * SGM_EVENT_BLOCK);
        for (int64_t c = 0; c < job->events->count; c++) {
            job->transform(job->parameters, block, c, sgm_range_size(part), values);
            sgm_events_write(job->events, c, part, values);
        }
    }
}

sgm_status sgm_transform_run(sgm_device *device, const sgm_event_array *events,
                             sgm_event_transform transform, const void *parameters)
{
    SGM_REQUIRE(device);
    transform_job job = {events, transform, parameters};
    const sgm_tiling tiling = {
        .rows = 1,
        .samples = events->all.samples,
        .grain = SGM_EVENT_BLOCK,
        .cost = COST_A_VALUE * (double)events->count,
        .scratch_bytes = events->count * SGM_EVENT_BLOCK * (int64_t)sizeof(double),
    };
    sgm_queue *queue = NULL;
    SGM_TRY(sgm_queue_take(device->host, &queue));
    const sgm_status status = sgm_for_tiles(queue, &tiling, transform_tile, &job);
    sgm_queue_return(queue);
    return status;
}

static void arcsinh(const void *parameters, const double *block, int64_t channel, int64_t count,
                    double *values)
{
    const double cofactor = *(const double *)parameters;
    for (int64_t i = 0; i < count; i++)
        values[i] = asinh(block[channel * SGM_EVENT_BLOCK + i] / cofactor);
}

sgm_status sgm_arcsinh(sgm_device *device, const sgm_array *events, const int64_t *channels,
                       int64_t channel_count, double cofactor)
{
    sgm_event_array chosen;
    SGM_TRY(sgm_transform_open(events, channels, channel_count, &chosen));
    SGM_TRY(sgm_check_between("cofactor", cofactor, DBL_MIN, DBL_MAX));
    return sgm_transform_run(device, &chosen, arcsinh, &cofactor);
}
