#include "files/channels.h"
#include "files/events.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_BITS = 64,
    FLOAT_BITS = 32 /* that a digital channel is taken to have, if it is stored as a float */
};

static const command_option options[] = {
    {"level", "[LOW,]HIGH", "a channel turns high at HIGH or more, and low again below LOW",
     INTO(for_peaks.level, OPTION_TEXT)},
    {"bits", "LIST", "the bits of digital channels to watch, as in 0-3,6 (default all)",
     INTO(for_peaks.bits, OPTION_TEXT)},
    {"direction", "rising|falling|both", "which edges to list",
     INTO(for_peaks.direction, OPTION_CHOICE), .fallback = "both"},
    {0},
};

/* Without --level, the levels are NaN. */
static outcome read_levels(const char *text, sgm_trigger *trigger)
{
    sgm_bounds levels = {NAN, NAN};
    TRY(read_bounds("level", text, &levels));
    *trigger = (sgm_trigger){isnan(levels.least) ? levels.most : levels.least,
                             isnan(levels.most) ? levels.least : levels.most, 0};
    return DONE;
}

static int bits_in(sgm_type type)
{
    if (!sgm_type_is_integer(type))
        return FLOAT_BITS;
    return type == SGM_I24 ? 24 : CHAR_BIT * (int)sgm_type_size(type);
}

static uint64_t bits_up_to(int64_t last)
{
    return UINT64_MAX >> (WORD_BITS - 1 - last);
}

static outcome read_bits(const char *list, int count, uint64_t *bits)
{
    *bits = list ? 0 : bits_up_to(count - 1);
    for (const char *item = list; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL) {
        int64_t first = 0;
        int64_t last = 0;
        if (!read_range(item, (int)strcspn(item, ","), &first, &last) || first > last ||
            last >= count)
            return misuse("--bits is '%s'; it must list bits from 0 to %d, as in 0-3,6", list,
                          count - 1);
        *bits |= bits_up_to(last) >> first << first;
    }
    return DONE;
}

static bool is_digital(const sgm_signal *signal, int64_t channel)
{
    return sgm_signal_channel(signal, channel)->kind == SGM_CHANNEL_DIGITAL;
}

/* Only channels that are marked as digital pass a stage or a scale untouched. */
static outcome check_bits_are_stored(const input *source)
{
    if (source->has_stages)
        return misuse("%s has no channel that is marked as digital, so stages would change its "
                      "bits; leave them out, or give --level instead of --bits",
                      source->path);
    const sgm_signal *stored = sgm_recording_signal(source->recording);
    for (int64_t i = 0; i < sgm_signal_channels(stored); i++) {
        const sgm_channel *channel = sgm_signal_channel(stored, i);
        if (channel->gain != 1 || channel->offset != 0)
            return fail("--bits needs whole numbers, and the values of %s are scaled; give --level",
                        source->path);
    }
    return DONE;
}

static outcome set_triggers(const settings *asked, const input *source, sgm_trigger *triggers)
{
    const peaks_settings *own = &asked->for_peaks;
    const int64_t channels = sgm_signal_channels(source->signal);
    const sgm_signal *stored = sgm_recording_signal(source->recording);
    sgm_trigger analogue;
    sgm_trigger digital = {0};
    TRY(read_levels(own->level, &analogue));
    TRY(read_bits(own->bits, bits_in(sgm_signal_type(stored)), &digital.bits));
    bool has_digital = false;
    for (int64_t i = 0; i < channels; i++)
        has_digital |= is_digital(source->signal, i);
    if (!has_digital && !own->level == !own->bits)
        return misuse("%s has no channel that is marked as digital; give either --level, or "
                      "--bits to take every channel as digital",
                      source->path);
    const bool takes_all = !has_digital && own->bits;
    if (takes_all)
        TRY(check_bits_are_stored(source));
    for (int64_t i = 0; i < channels; i++)
        triggers[i] = takes_all || is_digital(source->signal, i) ? digital : analogue;
    return DONE;
}

static outcome find(const settings *asked, event_table *table, void *triggers)
{
    input *source = table->source;
    const char direction = *asked->for_peaks.direction;
    sgm_crossing_options crossings = SGM_CROSSING_DEFAULTS;
    crossings.triggers = triggers;
    crossings.fields = table->fields;
    if (direction != 'b')
        crossings.polarity = direction == 'r' ? SGM_POLARITY_POSITIVE : SGM_POLARITY_NEGATIVE;
    return check_events(table, sgm_job_crossings(source->recording, source->pipeline, &source->job,
                                                 &crossings, write_events, table));
}

static outcome write_edges(const settings *asked, input *source)
{
    event_table table = start_event_table("edge", source);
    add_event_column(&table, (event_column){"sign", SGM_CROSSING_SIGN, COLUMN_WHOLE});
    add_event_column(&table, (event_column){"bit", SGM_CROSSING_BIT, COLUMN_OPTIONAL});
    sgm_trigger *triggers = allocate(sgm_signal_channels(source->signal), sizeof *triggers);
    outcome result = triggers ? set_triggers(asked, source, triggers) : FAILED;
    if (result == DONE)
        result = write_event_table(asked, &table, find, triggers);
    free(triggers);
    return result;
}

static outcome run(const settings *asked)
{
    TRY(check_event_usage(asked));
    return with_pipeline(asked, write_edges);
}

const command edges_command = {
    .name = "edges",
    .usage = "IN OUT.csv [STAGE...]",
    .summary = "list threshold crossings and the edges of digital bits",
    .details = "Passes a recording of any length through the stages, and lists where the bits of "
               "its digital channels change, and with --level where its other channels cross "
               "that. The table has the channel, sample, time, amplitude, sign (1 for rising) and "
               "bit, in the order of time. An OUT of - is the standard output.",
    .example = "sigmill edges in.bin sync.csv --bits 6 --direction rising",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, input_options},
    .run = run,
};
