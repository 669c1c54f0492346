/* Keeping a writer's values until the last has come, and then turning them into records. */
#include "base/memory.h"
#include "base/progress.h"
#include "io/edf/number.h"
#include "io/edf/reader.h"
#include "io/edf/writer.h"
#include "io/output.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The values that are gone through channel by channel, which stay in cache meanwhile. */
#define TILE_BYTES (256 * SGM_KIB)

/* A value is on its grid within so many roundings. A part of a step would not do: beside a step of
 * 1, a whole EEG in volts lies within it. */
#define ROUNDINGS 2

/* MNE's name for samples that fill up a record, which it leaves out of epochs and spectra. */
#define PADDING_TEXT "BAD_ACQ_SKIP"

typedef struct edf_writer {
    int width;
    bool has_scale; /* one was asked for */
    sgm_output *spool;
    sgm_edf_values *values;
    sgm_edf_range *ranges;
    sgm_edf_lists lists;
    sgm_edf_records records;
    char *inputs, *outputs; /* some records' worth */
    int64_t clipped, nans, wrapped;
} edf_writer;

/* Some of a channel's values, among those of all channels. */
typedef struct column {
    const void *values;
    bool is_double;
    int64_t stride, count;
} column;

static column column_of(const sgm_signal *signal, const void *samples, int64_t channel,
                        sgm_range instants)
{
    const int64_t first = instants.begin * signal->channel_count + channel;
    return (column){(const char *)samples + first * (int64_t)sgm_type_size(signal->type),
                    signal->type == SGM_F64, signal->channel_count, sgm_range_size(instants)};
}

static double value_at(column own, int64_t index)
{
    return own.is_double ? ((const double *)own.values)[index * own.stride]
                         : ((const float *)own.values)[index * own.stride];
}

static int64_t instant_bytes(const sgm_signal *signal)
{
    return signal->channel_count * (int64_t)sgm_type_size(signal->type);
}

/* Half to even, below 2^51. Without SSE4.1, rint() is a call. */
static double nearest(double value)
{
    return value + 0x1.8p52 - 0x1.8p52;
}

/* The grid that a channel's values may be on: its source's, or else whole numbers. */
static void guess_grid(const sgm_recording *source, const sgm_signal *signal, int64_t index,
                       sgm_edf_values *values)
{
    const sgm_signal *model = source ? source->selected : NULL;
    if (!model || model->channel_count != signal->channel_count ||
        !sgm_type_is_integer(model->type))
        return;
    values->gain = model->channels[index].gain;
    values->offset = model->channels[index].offset;
    if (source->format == &sgm_edf_format && model->channels[index].kind != SGM_CHANNEL_DIGITAL) {
        const sgm_edf_reader *reader = source->state;
        values->old = reader->header.signals[source->selected_slots[index]].range;
    }
}

static sgm_status check_signal(const sgm_writer *writer, double scale)
{
    const sgm_signal *signal = writer->signal;
    if (signal->rate == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: %s needs a sample rate; give one with --rate",
                        writer->path, writer->storage->name);
    if (signal->channel_count >= SGM_EDF_MAX_SIGNALS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: %s holds %d channels, not %" PRId64 "; choose some with --channels",
                        writer->path, writer->storage->name, SGM_EDF_MAX_SIGNALS - 1,
                        signal->channel_count);
    if (signal->rate < 1e-6 || signal->rate > 1e9)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: %s cannot state a rate of %g Hz; resample to between 1e-6 and 1e9",
                        writer->path, writer->storage->name, signal->rate);
    if (scale != 0 && (scale < 1e-90 || scale > 1e90))
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: --scale is %g; %s takes 1e-90 to 1e90",
                        writer->path, scale, writer->storage->name);
    return SGM_OK;
}

sgm_status sgm_edf_start(sgm_writer *writer, const sgm_writer_options *options)
{
    SGM_TRY(check_signal(writer, options->scale));
    const sgm_signal *signal = writer->signal;
    edf_writer *own = writer->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->width = writer->storage->types == SGM_TYPE_BIT(SGM_I24) ? 3 : 2;
    own->has_scale = options->scale > 0;
    own->values = sgm_allocate(signal->channel_count, sizeof *own->values);
    own->ranges = sgm_allocate(signal->channel_count, sizeof *own->ranges);
    if (!own->values || !own->ranges)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < signal->channel_count; i++) {
        own->values[i] = (sgm_edf_values){INFINITY, -INFINITY, .is_on_grid = !own->has_scale,
                                          .gain = own->has_scale ? options->scale : 1};
        if (!own->has_scale)
            guess_grid(options->source, signal, i, &own->values[i]);
    }
    return sgm_output_open_spool_beside(writer->path, &own->spool);
}

static bool is_on_grid(column own, const sgm_edf_values *values)
{
    const double scale = 1 / values->gain;
    const double rounding = ROUNDINGS * (own.is_double ? DBL_EPSILON : FLT_EPSILON);
    const double slack = rounding * fabs(values->offset * scale);
    for (int64_t i = 0; i < own.count; i++) {
        const double steps = (value_at(own, i) - values->offset) * scale;
        if (fabs(steps - nearest(steps)) > slack + rounding * fabs(steps))
            return false;
    }
    return true;
}

/* A NaN will be written as 0, so the range must hold that. */
static void survey(column own, sgm_edf_values *values)
{
    double least = values->least;
    double most = values->most;
    for (int64_t i = 0; i < own.count; i++) {
        double value = value_at(own, i);
        if (value >= least && value <= most)
            continue;
        value = isnan(value) ? 0 : value;
        if (fabs(value) <= SGM_EDF_LARGEST) {
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
    }
    values->least = least;
    values->most = most;
    values->is_on_grid = values->is_on_grid && is_on_grid(own, values);
}

sgm_status sgm_edf_write(sgm_writer *writer, sgm_sample_run run, const void *samples)
{
    edf_writer *own = writer->state;
    const sgm_signal *signal = writer->signal;
    const int64_t step = sgm_divide_up(TILE_BYTES, instant_bytes(signal));
    for (int64_t first = 0; first < run.count; first += step) {
        const sgm_range instants = {first, sgm_min(first + step, run.count)};
        for (int64_t i = 0; i < signal->channel_count; i++)
            survey(column_of(signal, samples, i, instants), &own->values[i]);
    }
    return sgm_output_write(own->spool, samples, (size_t)(run.count * instant_bytes(signal)));
}

static void put_sample(int32_t stored, int width, char *to)
{
    memcpy(to, &stored, 2);
    if (width == 3)
        to[2] = (char)((uint32_t)stored >> 16);
}

static void put_values(edf_writer *own, column from, sgm_edf_range range, char *to)
{
    const double scale = 1 / sgm_edf_gain(range);
    const int width = own->width;
    for (int64_t i = 0; i < from.count; i++) {
        double stored =
            nearest((value_at(from, i) - range.physical_min) * scale + range.digital_min);
        if (!(stored >= range.digital_min && stored <= range.digital_max)) {
            ++*(isnan(stored) ? &own->nans : &own->clipped);
            stored = isnan(stored) ? rint(range.digital_min - range.physical_min * scale) : stored;
            stored = fmin(fmax(stored, range.digital_min), range.digital_max);
        }
        put_sample((int32_t)stored, width, to + i * width);
    }
}

/* A code that is too wide keeps its low bits, which in BioSemi's status are the triggers. */
static void put_codes(edf_writer *own, column from, sgm_edf_range range, char *to)
{
    const int64_t shift = (int64_t)(range.digital_min - range.physical_min);
    for (int64_t i = 0; i < from.count; i++) {
        const double value = value_at(from, i);
        const double code = fabs(value) < 0x1p50 ? nearest(value) : 0;
        own->nans += isnan(value) != 0;
        own->wrapped += value < range.physical_min - 0.5 || value > range.physical_max + 0.5;
        put_sample((int32_t)((uint64_t)((int64_t)code + shift) & 0xffffff), own->width,
                   to + i * own->width);
    }
}

/* `instants` are those of the inputs that it holds. A short record repeats its last samples. */
static void put_record(const sgm_signal *signal, edf_writer *own, sgm_range instants, char *to)
{
    const int64_t run_bytes = own->records.samples * own->width;
    for (int64_t i = 0; i < signal->channel_count; i++, to += run_bytes) {
        const column from = column_of(signal, own->inputs, i, instants);
        if (signal->channels[i].kind == SGM_CHANNEL_DIGITAL)
            put_codes(own, from, own->ranges[i], to);
        else
            put_values(own, from, own->ranges[i], to);
        for (int64_t at = from.count * own->width; at < run_bytes; at++)
            to[at] = to[at - own->width];
    }
}

static sgm_status write_records(sgm_writer *writer, edf_writer *own)
{
    const sgm_signal *signal = writer->signal;
    const int64_t run = own->records.samples;
    const int64_t sample_bytes = signal->channel_count * run * own->width;
    const int64_t record_bytes = sample_bytes + own->records.text_bytes;
    const int64_t step = sgm_divide_up(TILE_BYTES / 2, record_bytes);
    own->inputs = sgm_allocate_samples(step * run * instant_bytes(signal), 1);
    own->outputs = sgm_allocate_samples(step * record_bytes, 1);
    if (!own->inputs || !own->outputs)
        return SGM_ERROR_MEMORY;
    for (int64_t first = 0; first < own->records.count; first += step) {
        const int64_t count = sgm_min(step, own->records.count - first);
        const int64_t instants = sgm_min(count * run, signal->length - first * run);
        SGM_TRY(
            sgm_report(writer->progress, writer->user, (double)first / (double)own->records.count));
        SGM_TRY(sgm_output_take_back(own->spool, first * run * instant_bytes(signal),
                                     instants * instant_bytes(signal), own->inputs));
        for (int64_t i = 0; i < count; i++) {
            char *record = own->outputs + i * record_bytes;
            put_record(signal, own, (sgm_range){i * run, sgm_min((i + 1) * run, instants)}, record);
            sgm_edf_put_lists(&own->lists, &own->records, first + i, record + sample_bytes);
        }
        SGM_TRY(sgm_output_write(writer->output, own->outputs, (size_t)(count * record_bytes)));
    }
    return SGM_OK;
}

/* EDFlib refuses EDF+D, so the file is continuous and says where it should not be. */
static sgm_status mark_gaps(sgm_writer *writer)
{
    sgm_timeline *timeline = &writer->timeline;
    for (int64_t i = 0; i < timeline->gap_count; i++) {
        const sgm_gap gap = timeline->gaps[i];
        char text[64];
        snprintf(text, sizeof text, "Gap of %s s", sgm_edf_print_roughly(gap.duration).text);
        SGM_TRY(sgm_timeline_annotate(timeline, gap.onset, 0, text, sizeof text));
    }
    if (timeline->gap_count > 0)
        SGM_TRY(sgm_writer_warn(writer,
                                "is continuous, with an annotation at each of the input's gaps"));
    return sgm_timeline_sort(timeline);
}

static sgm_status mark_padding(sgm_writer *writer, edf_writer *own)
{
    const sgm_signal *signal = writer->signal;
    const int64_t padding = own->records.count * own->records.samples - signal->length;
    if (padding == 0)
        return SGM_OK;
    SGM_TRY(sgm_timeline_annotate(&writer->timeline, (double)signal->length / signal->rate,
                                  (double)padding / signal->rate, PADDING_TEXT,
                                  sizeof PADDING_TEXT));
    SGM_TRY(sgm_edf_make_lists(&writer->timeline, &own->lists));
    own->records.text_bytes =
        sgm_round_up(sgm_edf_text_room(&own->lists, &own->records), own->width);
    return sgm_writer_warn(writer,
                           "no record length suits both the rate and the %" PRId64
                           " samples, so the last is repeated to make %" PRId64
                           ", under the annotation " PADDING_TEXT,
                           signal->length, signal->length + padding);
}

static sgm_status plan(sgm_writer *writer, edf_writer *own)
{
    const sgm_signal *signal = writer->signal;
    SGM_TRY(mark_gaps(writer));
    SGM_TRY(sgm_edf_make_lists(&writer->timeline, &own->lists));
    own->records = sgm_edf_plan_records(signal, own->width, &own->lists);
    if (own->records.samples == 0)
        return sgm_fail(SGM_ERROR_LIMIT, "%s: is too long for %s's records; write it in parts",
                        writer->path, writer->storage->name);
    const double rate =
        sgm_edf_rate(own->records.samples, (double)own->records.ticks / SGM_EDF_TICKS);
    if (fabs(rate / signal->rate - 1) > 1e-9)
        SGM_TRY(sgm_writer_warn(writer,
                                "states a rate of %.12g Hz, since no record gives exactly %.12g",
                                rate, signal->rate));
    for (int64_t i = 0; i < signal->channel_count; i++) {
        const sgm_edf_values *values = &own->values[i];
        own->ranges[i] = signal->channels[i].kind == SGM_CHANNEL_DIGITAL
                             ? sgm_edf_code_range(values, 8 * own->width)
                         : own->has_scale ? sgm_edf_fixed_range(values, 8 * own->width)
                                          : sgm_edf_fit_range(values, 8 * own->width);
    }
    return mark_padding(writer, own);
}

static sgm_status warn_of_losses(sgm_writer *writer, const edf_writer *own)
{
    if (own->clipped > 0)
        SGM_TRY(sgm_writer_warn(writer, "%" PRId64 " of its values were clipped%s", own->clipped,
                                own->has_scale ? "; without --scale the range fits them"
                                               : ", being infinite"));
    if (own->nans > 0)
        SGM_TRY(sgm_writer_warn(writer, "%" PRId64 " of its values were NaN, and are written as 0",
                                own->nans));
    if (own->wrapped > 0)
        SGM_TRY(sgm_writer_warn(writer, "digital channels keep only their low %d bits%s",
                                8 * own->width, own->width == 2 ? "; a .bdf file has 24" : ""));
    return SGM_OK;
}

sgm_status sgm_edf_finish(sgm_writer *writer)
{
    edf_writer *own = writer->state;
    SGM_TRY(plan(writer, own));
    SGM_TRY(sgm_edf_write_header(writer, own->width, &own->records, own->ranges));
    SGM_TRY(write_records(writer, own));
    return warn_of_losses(writer, own);
}

void sgm_edf_discard(void *state)
{
    edf_writer *own = state;
    sgm_output_close(own->spool);
    free(own->values);
    free(own->ranges);
    free(own->lists.text);
    free(own->inputs);
    free(own->outputs);
    free(own);
}
