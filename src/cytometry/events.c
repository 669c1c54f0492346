#include "cytometry/events.h"

#include "base/memory.h"
#include "device/buffer.h"

static sgm_status check_chosen(const sgm_event_array *events, bool *seen)
{
    for (int64_t i = 0; i < events->count; i++) {
        const int64_t row = events->chosen[i];
        if (row < 0 || row >= events->all.rows)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64 " is chosen, but the events have %" PRId64
                            " channels, counted from 0",
                            row, events->all.rows);
        if (seen[row])
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64 " is chosen twice; name each one once", row);
        seen[row] = true;
    }
    return SGM_OK;
}

sgm_status sgm_events_open(const sgm_array *array, const int64_t *channels, int64_t count,
                           sgm_event_array *events)
{
    SGM_TRY(sgm_check_shape(array, "the array of events"));
    if (array->axes != 2 || sgm_type_is_complex(array->type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the events are %s with %d axes; they must be real, and [channels, events]",
                        sgm_type_name(array->type), array->axes);
    *events = (sgm_event_array){.chosen = channels, .count = channels ? count : array->size[0]};
    SGM_TRY(
        sgm_block_view(array, "the array of events", SGM_NO_TYPE, array->size[0], &events->all));
    if (events->count < 1)
        return sgm_fail(SGM_ERROR_ARGUMENT, "there are %" PRId64 " channels; choose at least one",
                        events->count);
    if (!channels)
        return SGM_OK;
    bool *seen = sgm_allocate(events->all.rows, sizeof *seen);
    const sgm_status status = seen ? check_chosen(events, seen) : SGM_ERROR_MEMORY;
    free(seen);
    return status;
}

sgm_status sgm_events_open_on_host(const sgm_array *array, const int64_t *channels, int64_t count,
                                   sgm_event_array *events)
{
    SGM_TRY(sgm_events_open(array, channels, count, events));
    if (array->buffer)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "the events are in a buffer of %s; this takes host memory, so copy them",
                        array->buffer->device->name);
    return SGM_OK;
}

#define READ_AS(code, type)                                        \
    case code:                                                     \
        for (int64_t i = 0; i < sgm_range_size(range); i++)        \
            values[i] = (double)((const type *)first)[i * stride]; \
        break

void sgm_events_read(const sgm_event_array *events, int64_t channel, sgm_range range,
                     double *values)
{
    const void *first = sgm_view_at(&events->all, sgm_events_row(events, channel), range.begin);
    const int64_t stride = events->all.sample_stride;
    switch (events->all.type) {
        READ_AS(SGM_I8, int8_t);
        READ_AS(SGM_U8, uint8_t);
        READ_AS(SGM_I16, int16_t);
        READ_AS(SGM_U16, uint16_t);
        READ_AS(SGM_U32, uint32_t);
        READ_AS(SGM_I64, int64_t);
        READ_AS(SGM_U64, uint64_t);
        READ_AS(SGM_F32, float);
        READ_AS(SGM_F64, double);
    default: /* int24 is held in one too */
        for (int64_t i = 0; i < sgm_range_size(range); i++)
            values[i] = ((const int32_t *)first)[i * stride];
    }
}

void sgm_events_write(const sgm_event_array *events, int64_t channel, sgm_range range,
                      const double *values)
{
    void *first = sgm_view_at(&events->all, sgm_events_row(events, channel), range.begin);
    const int64_t stride = events->all.sample_stride;
    if (events->all.type == SGM_F32)
        for (int64_t i = 0; i < sgm_range_size(range); i++)
            ((float *)first)[i * stride] = (float)values[i];
    else
        for (int64_t i = 0; i < sgm_range_size(range); i++)
            ((double *)first)[i * stride] = values[i];
}

sgm_status sgm_check_between(const char *name, double value, double least, double most)
{
    if (value >= least && value <= most)
        return SGM_OK;
    return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %g; it must be %g to %g", name, value, least, most);
}
