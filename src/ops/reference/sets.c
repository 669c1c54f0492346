/* Which channels enter each reference, and which it is subtracted from. */
#include "base/memory.h"
#include "ops/reference/reference.h"

#include <math.h>
#include <string.h>

/* A channel, in an order that has each group together. */
typedef struct entry {
    int64_t group;
    /* Within a group: how far along it lies, for rings, and otherwise whether it is excluded. */
    double place;
    uint32_t row;
} entry;

/* The table is gone through twice: to count, and then with `made` to fill it in. */
typedef struct builder {
    const sgm_reference_options *options;
    const entry *entries;
    int64_t channels;
    sgm_reference *made;
    int64_t sets, most_members, all_members, copied;
    int64_t words; /* where the next row number goes */
} builder;

static int64_t group_of(const sgm_reference_options *options, int64_t channel)
{
    return options->groups ? options->groups[channel] : 0;
}

static bool is_excluded(const sgm_reference_options *options, int64_t channel)
{
    return options->excluded && options->excluded[channel];
}

static sgm_status check_channel(const sgm_reference_options *options, int64_t channel)
{
    const int64_t group = group_of(options, channel);
    if (group < SGM_NO_GROUP)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the group of channel %" PRId64 " is %" PRId64
                        "; it must be 0 or more, or SGM_NO_GROUP",
                        channel, group);
    for (int axis = 0; options->positions && group != SGM_NO_GROUP && axis < 3; axis++)
        if (!isfinite(options->positions[3 * channel + axis]))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the position of channel %" PRId64 " has %g in it; it must be finite",
                            channel, options->positions[3 * channel + axis]);
    return SGM_OK;
}

static sgm_status check_options(const sgm_reference_options *options, int64_t channels)
{
    if ((unsigned)options->statistic > SGM_REFERENCE_MEDIAN)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "statistic is %d, which is not an sgm_reference_statistic",
                        (int)options->statistic);
    if (!options->positions && (options->inner != 0 || options->outer != 0))
        return sgm_fail(SGM_ERROR_ARGUMENT, "`positions` is NULL; a ring from %g to %g needs them",
                        options->inner, options->outer);
    if (options->positions && !(options->inner >= 0 && options->inner < options->outer))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the ring is from %g to %g; its inner radius must be 0 or more, and less "
                        "than its outer one",
                        options->inner, options->outer);
    bool any = false;
    for (int64_t channel = 0; channel < channels; channel++) {
        SGM_TRY(check_channel(options, channel));
        any |= group_of(options, channel) != SGM_NO_GROUP;
    }
    if (!any)
        return sgm_fail(SGM_ERROR_ARGUMENT, "every channel has SGM_NO_GROUP; put some in a group");
    return SGM_OK;
}

/* Rings are sought along the axis on which the channels spread furthest. */
static int longest_axis(const sgm_reference_options *options, int64_t channels)
{
    int longest = 0;
    double length = 0;
    for (int axis = 0; axis < 3; axis++) {
        double least = INFINITY;
        double most = -INFINITY;
        for (int64_t channel = 0; channel < channels; channel++) {
            if (group_of(options, channel) == SGM_NO_GROUP)
                continue;
            least = fmin(least, options->positions[3 * channel + axis]);
            most = fmax(most, options->positions[3 * channel + axis]);
        }
        longest = most - least > length ? axis : longest;
        length = fmax(length, most - least);
    }
    return longest;
}

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first;
    const entry *b = second;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return a->row < b->row ? -1 : a->row > b->row;
}

static void order_channels(const sgm_reference_options *options, int64_t channels, entry *entries)
{
    const int axis = options->positions ? longest_axis(options, channels) : 0;
    for (int64_t channel = 0; channel < channels; channel++) {
        entries[channel] = (entry){group_of(options, channel), 0, (uint32_t)channel};
        if (entries[channel].group != SGM_NO_GROUP)
            entries[channel].place = options->positions ? options->positions[3 * channel + axis]
                                                        : is_excluded(options, channel);
    }
    qsort(entries, (size_t)channels, sizeof *entries, compare_entries);
}

static void add_row(builder *table, uint32_t row)
{
    if (table->made)
        table->made->table[table->words] = row;
    table->words++;
}

static void add_set(builder *table, sgm_reference_set set)
{
    if (table->made)
        memcpy(table->made->table + table->sets * SGM_REFERENCE_SET_WORDS, &set, sizeof set);
    table->sets++;
    table->most_members = sgm_max(table->most_members, set.members);
    table->all_members += set.members;
}

static sgm_status add_group(builder *table, sgm_range group)
{
    const uint32_t at = (uint32_t)table->words;
    sgm_reference_set set = {at, 0, at, (uint32_t)sgm_range_size(group)};
    for (int64_t i = group.begin; i < group.end; i++) {
        add_row(table, table->entries[i].row);
        set.members += !is_excluded(table->options, table->entries[i].row);
    }
    if (set.members == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "channel %" PRIu32 " has no reference, since all of its group are "
                        "excluded; exclude fewer",
                        table->entries[group.begin].row);
    add_set(table, set);
    return SGM_OK;
}

static bool is_in_ring(const sgm_reference_options *options, int64_t centre, int64_t channel)
{
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double step =
            options->positions[3 * channel + axis] - options->positions[3 * centre + axis];
        squares += step * step;
    }
    const double distance = sqrt(squares);
    return distance > options->inner && distance <= options->outer &&
           !is_excluded(options, channel);
}

static sgm_status add_ring(builder *table, sgm_range group, int64_t index)
{
    const sgm_reference_options *options = table->options;
    const entry *entries = table->entries;
    const entry *centre = &entries[index];
    const int64_t at = table->words;
    add_row(table, centre->row);
    int64_t i = index;
    while (i > group.begin && centre->place - entries[i - 1].place <= options->outer)
        i--;
    for (; i < group.end && entries[i].place - centre->place <= options->outer; i++)
        if (is_in_ring(options, centre->row, entries[i].row))
            add_row(table, entries[i].row);
    const uint32_t members = (uint32_t)(table->words - at - 1);
    if (members == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "channel %" PRIu32 " has no reference, since no channel that may enter it "
                        "is over %g and at most %g away; widen the ring",
                        centre->row, options->inner, options->outer);
    add_set(table, (sgm_reference_set){(uint32_t)at + 1, members, (uint32_t)at, 1});
    if (table->all_members > SGM_MAX_RING_MEMBERS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the rings to %g hold more than the %d channels that are allowed in all; "
                        "narrow them",
                        options->outer, SGM_MAX_RING_MEMBERS);
    return SGM_OK;
}

/* The channels of no group come first. */
static sgm_status add_all(builder *table)
{
    const entry *entries = table->entries;
    for (; entries[table->copied].group == SGM_NO_GROUP; table->copied++)
        add_row(table, entries[table->copied].row);
    for (sgm_range group = {table->copied, table->copied}; group.begin < table->channels;
         group.begin = group.end) {
        while (group.end < table->channels &&
               entries[group.end].group == entries[group.begin].group)
            group.end++;
        if (!table->options->positions)
            SGM_TRY(add_group(table, group));
        for (int64_t i = group.begin; table->options->positions && i < group.end; i++)
            SGM_TRY(add_ring(table, group, i));
    }
    return SGM_OK;
}

static sgm_status build(builder table, sgm_reference **reference)
{
    builder counted = table;
    SGM_TRY(add_all(&counted));
    table.words = counted.sets * SGM_REFERENCE_SET_WORDS;
    const int64_t words = table.words + counted.words;
    table.made = sgm_allocate(1, sizeof *table.made + (size_t)words * sizeof(uint32_t));
    if (!table.made)
        return SGM_ERROR_MEMORY;
    *table.made = (sgm_reference){
        .median = table.options->statistic == SGM_REFERENCE_MEDIAN,
        .rings = table.options->positions,
        .sets = counted.sets,
        .most_members = counted.most_members,
        .all_members = counted.all_members,
        .copied_at = table.words,
        .copied = counted.copied,
        .words = words,
    };
    (void)add_all(&table);
    *reference = table.made;
    return SGM_OK;
}

sgm_status sgm_reference_create(const sgm_reference_options *options, int64_t channels,
                                sgm_reference **reference)
{
    SGM_TRY(check_options(options, channels));
    entry *entries = sgm_allocate(channels, sizeof *entries);
    if (!entries)
        return SGM_ERROR_MEMORY;
    order_channels(options, channels, entries);
    const sgm_status status =
        build((builder){.options = options, .entries = entries, .channels = channels}, reference);
    free(entries);
    return status;
}
