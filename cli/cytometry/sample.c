/* The steps from a file's events to its mask. Each reads just its own channels, and frees them
 * before the next, so that no two copies of the events are held at once. */
#include "cytometry/sample.h"

#include "sigmill/convert.h"

#include <stdlib.h>
#include <string.h>

/* The values that are compensated and transformed at once: 2 MiB as float64. */
enum {
    BLOCK_VALUES = 1 << 18
};

/* For the method's errors, which do not name the file. */
static outcome check_step(const sample *own, sgm_status status)
{
    return status == SGM_ERROR_CANCELLED ? FAILED : check_about(own->path, status);
}

outcome copy_values(const procedure *steps, const sgm_array *from, const sgm_array *to)
{
    sgm_plan *plan = NULL;
    sgm_status status = sgm_convert_plan(steps->host, from, to, NULL, &plan);
    if (status == SGM_OK)
        status = sgm_run(plan, from, to);
    sgm_plan_free(plan);
    return check(status);
}

static outcome make_array(sgm_type type, int64_t channels, int64_t events, sgm_array *array)
{
    *array = sgm_planar(allocate(channels * events, sgm_type_size(type)), type, channels, events);
    return array->data ? DONE : FAILED;
}

static sgm_type type_of_events(const sample *own)
{
    return sgm_signal_type(sgm_recording_signal(own->recording));
}

/* The stored values of the events that are still good. Free their data, also after a failure. */
static outcome read_good(sample *own, channel_list channels, sgm_array *events)
{
    TRY(check(sgm_recording_select(own->recording, channels.positions, channels.count)));
    TRY(make_array(type_of_events(own), channels.count, own->length, events));
    TRY(check(sgm_recording_read(own->recording, 0, events)));
    return check(sgm_keep_events(events, own->good));
}

/* `passed` has a byte for each event that is still good. Returns how many fail. */
static int64_t narrow_mask(sample *own, const uint8_t *passed)
{
    int64_t failed = 0;
    for (int64_t i = 0; i < own->length; i++) {
        if (own->good[i]) {
            own->good[i] = *passed++;
            failed += !own->good[i];
        }
    }
    return failed;
}

static outcome mark_margins(const sample *own, const sgm_array *events, uint8_t *passed)
{
    double *tops = allocate(own->judged.count, sizeof *tops);
    if (!tops)
        return FAILED;
    for (int64_t i = 0; i < own->judged.count; i++)
        tops[i] = own->header->channels[own->judged.positions[i]].range - 1;
    sgm_margin_options options = SGM_MARGIN_DEFAULTS;
    options.max_range = tops;
    const sgm_status status = sgm_remove_margins(events, &options, passed);
    free(tops);
    return check_step(own, status);
}

static outcome mark_doublets(const sample *own, const sgm_array *events, uint8_t *passed)
{
    sgm_doublet_options options = SGM_DOUBLET_DEFAULTS;
    options.nmad = own->steps->asked->for_peacoqc.doublet_nmad;
    options.b = own->steps->asked->for_peacoqc.doublet_b;
    return check_step(own, sgm_remove_doublets(events, 0, 1, &options, passed));
}

static int64_t count_good(const sample *own)
{
    return own->length - own->margin_count - own->doublet_count;
}

static outcome filter(sample *own, const char *option, channel_list channels,
                      outcome (*mark)(const sample *, const sgm_array *, uint8_t *),
                      int64_t *removed)
{
    sgm_array events = {0};
    uint8_t *passed = allocate(own->length, 1);
    outcome result = passed ? read_good(own, channels, &events) : FAILED;
    if (result == DONE)
        result = mark(own, &events, passed);
    if (result == DONE)
        *removed = narrow_mask(own, passed);
    free(events.data);
    free(passed);
    if (result == DONE && count_good(own) == 0)
        return fail("%s: %s leaves no event; check that each of its channels varies", own->path,
                    option);
    return result;
}

/* `block` is planar float64, with all of the file's channels. */
static outcome prepare_block(const sample *own, const sgm_array *block)
{
    const procedure *steps = own->steps;
    const peacoqc_settings *wanted = &steps->asked->for_peacoqc;
    const sgm_fcs_header *header = own->header;
    for (int64_t i = 0; wanted->linearize && i < header->channel_count; i++)
        sgm_fcs_linearize(&header->channels[i], (double *)block->data + i * block->stride[0],
                          block->size[1]);
    if (wanted->compensate)
        TRY(check_step(own, sgm_compensate(steps->host, block, header->spillover_channels,
                                           header->spillover_count, header->spillover)));
    const channel_list list = own->transformed;
    if (list.count == 0)
        return DONE;
    return check_step(
        own, strcmp(wanted->transform, "logicle") == 0
                 ? sgm_logicle(steps->host, block, list.positions, list.count, &steps->logicle)
                 : sgm_arcsinh(steps->host, block, list.positions, list.count, wanted->cofactor));
}

static outcome fill_prepared(sample *own, const sgm_array *stored_room, const sgm_array *room)
{
    int64_t filled = 0;
    for (int64_t first = 0; first < own->length; first += room->size[1]) {
        const int64_t left = own->length - first;
        sgm_array stored =
            sgm_slice(*stored_room, 1, 0, left < room->size[1] ? left : room->size[1]);
        TRY(check(sgm_recording_read(own->recording, first, &stored)));
        TRY(check(sgm_keep_events(&stored, own->good + first)));
        const sgm_array block = sgm_slice(*room, 1, 0, stored.size[1]);
        TRY(copy_values(own->steps, &stored, &block));
        TRY(prepare_block(own, &block));
        for (int64_t i = 0; i < own->judged.count; i++)
            memcpy((double *)own->events.data + i * own->events.stride[0] + filled,
                   (double *)block.data + own->judged.positions[i] * block.stride[0],
                   (size_t)block.size[1] * sizeof(double));
        filled += block.size[1];
        if (!update_progress(&own->meter, 0))
            return FAILED;
    }
    return DONE;
}

static outcome read_prepared(sample *own)
{
    const int64_t channels = own->header->channel_count;
    TRY(check(sgm_recording_select(own->recording, NULL, 0)));
    TRY(make_array(SGM_F64, own->judged.count, count_good(own), &own->events));
    sgm_array stored = {0};
    sgm_array room = {0};
    outcome result = make_array(type_of_events(own), channels, BLOCK_VALUES / channels, &stored);
    if (result == DONE)
        result = make_array(SGM_F64, channels, stored.size[1], &room);
    if (result == DONE)
        result = fill_prepared(own, &stored, &room);
    free(stored.data);
    free(room.data);
    return result;
}

static outcome check_spillover(const sample *own)
{
    const sgm_fcs_header *header = own->header;
    if (header->spillover_count == 0)
        return fail("%s: has no usable spillover matrix; leave out --compensate", own->path);
    bool is_log = false;
    for (int64_t i = 0; i < header->spillover_count; i++)
        is_log |= header->channels[header->spillover_channels[i]].decades > 0;
    if (is_log && !own->steps->asked->for_peacoqc.linearize)
        warning("%s: compensating the values of log amplifiers; add --linearize", own->path);
    return DONE;
}

static outcome run_method(sample *own)
{
    const char **names = allocate(own->judged.count, sizeof *names);
    if (!names)
        return FAILED;
    for (int64_t i = 0; i < own->judged.count; i++)
        names[i] = own->header->channels[own->judged.positions[i]].name;
    sgm_peacoqc_options options = own->steps->method;
    options.names = names;
    options.progress = update_progress;
    options.user = &own->meter;
    const sgm_status status = sgm_peacoqc(own->steps->device, &own->events, &options, &own->result);
    free(names);
    return check_step(own, status);
}

outcome judge_sample(sample *own)
{
    const peacoqc_settings *wanted = &own->steps->asked->for_peacoqc;
    if (wanted->compensate)
        TRY(check_spillover(own));
    own->good = allocate(own->length, 1);
    if (!own->good)
        return FAILED;
    memset(own->good, 1, (size_t)own->length);
    if (wanted->margins)
        TRY(filter(own, "--margins", own->judged, mark_margins, &own->margin_count));
    if (wanted->doublets)
        TRY(filter(own, "--doublets", own->doublet_pair, mark_doublets, &own->doublet_count));

    const bool is_changed = wanted->linearize || wanted->compensate || wanted->transform;
    TRY(is_changed ? read_prepared(own) : read_good(own, own->judged, &own->events));
    TRY(run_method(own));
    int64_t time = own->header->time_channel;
    if (time >= 0)
        TRY(read_good(own, (channel_list){&time, 1}, &own->times));
    narrow_mask(own, own->result->good);
    return DONE;
}

void close_sample(sample *own)
{
    sgm_peacoqc_result_free(own->result);
    free(own->times.data);
    free(own->events.data);
    free(own->good);
    free(own->judged.positions);
    free(own->transformed.positions);
    free(own->doublet_pair.positions);
    sgm_recording_close(own->recording);
}
