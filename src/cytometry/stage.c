#include "cytometry/stage.h"

#include "base/memory.h"
#include "device/device.h"
#include "sigmill/convert.h"

/* On the CPU a batch should stay in cache, and still give each thread dozens of densities. */
#define VALUES_A_THREAD (512 * SGM_KIB)
#define MOST_CPU_VALUES (8 * SGM_MIB)

/* A GPU takes all but the largest runs at once. */
#define GPU_VALUES (64 * SGM_MIB)

/* The chosen channels from `first` on that are neighbours in the array. */
static sgm_range group_from(const sgm_event_array *events, int64_t first)
{
    sgm_range group = {first, first + 1};
    while (group.end < events->count &&
           sgm_events_row(events, group.end) == sgm_events_row(events, group.end - 1) + 1)
        group.end++;
    return group;
}

static sgm_array source_of(const sgm_event_array *events, sgm_range group, sgm_range range)
{
    const int64_t row = sgm_events_row(events, group.begin);
    const sgm_view part =
        sgm_view_part(&events->all, (sgm_range){row, row + sgm_range_size(group)}, range);
    return sgm_view_array(&part);
}

sgm_status sgm_event_stage_open(sgm_event_stage *stage, sgm_device *device,
                                const sgm_event_array *events)
{
    *stage = (sgm_event_stage){.events = events, .device = device};
    stage->converters = sgm_allocate(events->count, sizeof(sgm_plan *));
    if (!stage->converters)
        return SGM_ERROR_MEMORY;
    const int64_t batch = sgm_min(sgm_event_stage_batch(stage), events->all.samples);
    for (sgm_range group = {0, 0}; group.end < events->count;) {
        group = group_from(events, group.end);
        const sgm_array from = source_of(events, group, (sgm_range){0, batch});
        const sgm_array to = sgm_planar(NULL, SGM_F64, sgm_range_size(group), batch);
        SGM_TRY(sgm_convert_plan(device, &from, &to, NULL, &stage->converters[group.begin]));
    }
    return SGM_OK;
}

void sgm_event_stage_close(sgm_event_stage *stage)
{
    for (int64_t c = 0; stage->converters && c < stage->events->count; c++)
        sgm_plan_free(stage->converters[c]);
    free(stage->converters);
    sgm_buffer_free(stage->buffer);
}

int64_t sgm_event_stage_batch(const sgm_event_stage *stage)
{
    const sgm_device *device = stage->device;
    const sgm_event_array *events = stage->events;
    int64_t values = sgm_min(GPU_VALUES, device->limits.buffer_bytes / (int64_t)sizeof(double));
    if (sgm_device_is_cpu(device)) {
        /* With many threads, narrow events would take several times their own memory. */
        const int64_t own = sgm_view_bytes(&events->all) / (int64_t)sizeof(double);
        const int64_t most = sgm_clamp(own / 2, VALUES_A_THREAD, MOST_CPU_VALUES);
        values = sgm_min(VALUES_A_THREAD * sgm_pool_threads(device->pool), most);
    }
    return sgm_divide_up(values, events->count);
}

static sgm_status make_room(sgm_event_stage *stage, int64_t count)
{
    if (count <= stage->room)
        return SGM_OK;
    sgm_buffer_free(stage->buffer);
    stage->buffer = NULL;
    stage->room = count;
    return sgm_buffer_create(stage->device, (size_t)(stage->events->count * count) * sizeof(double),
                             &stage->buffer);
}

/* Some of the events that the stage holds. */
static sgm_array part_of(const sgm_event_stage *stage, sgm_range range)
{
    const sgm_array all = sgm_planar(NULL, SGM_F64, stage->events->count, stage->room);
    return sgm_slice(sgm_in_buffer(all, stage->buffer), 1, range.begin - stage->held.begin,
                     sgm_range_size(range));
}

static sgm_status fetch(sgm_event_stage *stage, sgm_range range)
{
    SGM_TRY(make_room(stage, sgm_range_size(range)));
    stage->held = range;
    for (sgm_range group = {0, 0}; group.end < stage->events->count;) {
        group = group_from(stage->events, group.end);
        const sgm_array from = source_of(stage->events, group, range);
        const sgm_array to =
            sgm_slice(part_of(stage, range), 0, group.begin, sgm_range_size(group));
        SGM_TRY(sgm_run(stage->converters[group.begin], &from, &to));
    }
    return SGM_OK;
}

sgm_status sgm_event_stage_load(sgm_event_stage *stage, sgm_range range, sgm_array *loaded)
{
    if (range.begin < stage->held.begin || range.end > stage->held.end)
        SGM_TRY(fetch(stage, range));
    *loaded = part_of(stage, range);
    return SGM_OK;
}
