/* Prominences and widths at samples that the caller gives. They go through a finder in batches, as
 * if it had just found them. */
#include "ops/peaks/given.h"

#include "base/memory.h"
#include "base/progress.h"

/* For each of the CPU's threads a batch stays in the cache; on a GPU its walks fill the device. */
#define ROWS_A_THREAD 512
#define ROWS_A_GPU ((int64_t)1 << 18)

/* From the prominence on, the caller's table has the fields of a peak in their order. */
#define TO_PEAK_FIELD (SGM_PEAK_PROMINENCE - SGM_PEAK_MEASURE_PROMINENCE)
_Static_assert(SGM_PEAK_MEASURE_FIELDS + TO_PEAK_FIELD == SGM_PEAK_FIELDS, "the fields differ");

/* Some rows of the table on the host, with each field's values adjacent. */
typedef struct batch {
    sgm_finder *finder;
    const sgm_blocks *blocks;
    const sgm_array *table;
    double *values;
    int64_t room;
    int64_t first, count;
    double last_channel;
} batch;

static double *field_of(const batch *own, int64_t field)
{
    return own->values + field * own->room;
}

static int64_t given_fields(const sgm_search *search)
{
    return search->given == SGM_GIVEN_BASES ? SGM_PEAK_MEASURE_WIDTH : SGM_PEAK_MEASURE_PROMINENCE;
}

/* Brings the given fields from the table, or takes the others to it. */
static sgm_status exchange(const batch *own, bool is_fetching)
{
    const int64_t given = given_fields(own->finder->search);
    const int64_t first = is_fetching ? 0 : given;
    const int64_t fields = is_fetching ? given : own->table->size[1] - given;
    const sgm_array theirs =
        sgm_slice(sgm_slice(*own->table, 0, own->first, own->count), 1, first, fields);
    sgm_array ours = sgm_interleaved(field_of(own, first), SGM_F64, own->count, fields);
    ours.stride[1] = own->room;
    sgm_queue *queue = own->finder->queue;
    return sgm_copy(queue->device, queue, is_fetching ? &theirs : &ours,
                    is_fetching ? &ours : &theirs);
}

static bool is_whole_within(double value, double least, double most)
{
    return value >= least && value <= most && value == (double)(int64_t)value;
}

static sgm_status check_bases(const batch *own, int64_t i, double first, double last)
{
    const double sample = field_of(own, SGM_PEAK_MEASURE_SAMPLE)[i];
    const double prominence = field_of(own, SGM_PEAK_MEASURE_PROMINENCE)[i];
    const double left = field_of(own, SGM_PEAK_MEASURE_LEFT_BASE)[i];
    const double right = field_of(own, SGM_PEAK_MEASURE_RIGHT_BASE)[i];
    if (prominence < 0 || !is_whole_within(left, first, sample) ||
        !is_whole_within(right, sample, last))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the prominence data is invalid for peak %.0f: the prominence %g must be 0 "
                        "or more, and the bases %.16g and %.16g samples to either side of it",
                        sample, prominence, left, right);
    return SGM_OK;
}

static sgm_status check_rows(batch *own)
{
    const sgm_search *search = own->finder->search;
    const double first = (double)own->blocks->first.input_position;
    const double last = (double)(own->blocks->first.input_end - 1);
    for (int64_t i = 0; i < own->count; i++) {
        const double channel = field_of(own, SGM_PEAK_MEASURE_CHANNEL)[i];
        const double sample = field_of(own, SGM_PEAK_MEASURE_SAMPLE)[i];
        if (!is_whole_within(channel, own->last_channel, (double)(search->channels - 1)))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "row %" PRId64 " has channel %.16g; there are %" PRId64
                            ", and the rows must be in their order",
                            own->first + i, channel, search->channels);
        own->last_channel = channel;
        if (!is_whole_within(sample, first, last))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "peak %.16g is not a valid index; there are %.0f samples from %.0f on",
                            sample, last - first + 1, first);
        if (search->given == SGM_GIVEN_BASES)
            SGM_TRY(check_bases(own, i, first, last));
    }
    return SGM_OK;
}

static int64_t channel_of(const batch *own, int64_t i)
{
    return (int64_t)field_of(own, SGM_PEAK_MEASURE_CHANNEL)[i];
}

/* Where the rows from `i` on reach a channel. */
static int64_t rows_before(const batch *own, int64_t i, int64_t channel)
{
    if (channel_of(own, own->count - 1) < channel)
        return own->count;
    while (channel_of(own, i) < channel)
        i++;
    return i;
}

/* The rows are of one channel. Their amplitudes are read when they are measured. */
static sgm_status fill_track(const batch *own, sgm_range rows)
{
    const sgm_search *search = own->finder->search;
    sgm_events *list = &own->finder->tracks[channel_of(own, rows.begin)].list;
    double *peak = sgm_events_reserve(list, search->width, sgm_range_size(rows));
    if (!peak)
        return SGM_ERROR_MEMORY;
    list->count = sgm_range_size(rows);
    for (int64_t i = rows.begin; i < rows.end; i++, peak += search->width) {
        peak[SGM_PEAK_CHANNEL] = field_of(own, SGM_PEAK_MEASURE_CHANNEL)[i];
        peak[SGM_PEAK_SAMPLE] = peak[SGM_PEAK_LEFT_EDGE] =
            field_of(own, SGM_PEAK_MEASURE_SAMPLE)[i];
        peak[SGM_PEAK_AMPLITUDE] = 0;
        peak[SGM_PEAK_SIGN] = 1;
        for (int64_t field = SGM_PEAK_MEASURE_PROMINENCE; field < given_fields(search); field++)
            peak[field + TO_PEAK_FIELD] = field_of(own, field)[i];
    }
    return SGM_OK;
}

static sgm_status empty_track(const batch *own, sgm_range rows)
{
    const sgm_search *search = own->finder->search;
    sgm_track *track = &own->finder->tracks[channel_of(own, rows.begin)];
    for (int64_t field = given_fields(search); field < own->table->size[1]; field++) {
        const double *from = track->list.values + field + TO_PEAK_FIELD;
        double *to = field_of(own, field);
        for (int64_t i = rows.begin; i < rows.end; i++, from += search->width)
            to[i] = *from;
    }
    free(track->list.values);
    *track = (sgm_track){0};
    return SGM_OK;
}

static sgm_status for_each_track(const batch *own, sgm_range rows,
                                 sgm_status (*visit)(const batch *, sgm_range))
{
    for (int64_t i = rows.begin, end; i < rows.end; i = end) {
        end = rows_before(own, i, channel_of(own, i) + 1);
        SGM_TRY(visit(own, (sgm_range){i, end}));
    }
    return SGM_OK;
}

static sgm_status measure_batch(batch *own)
{
    SGM_TRY(exchange(own, true));
    SGM_TRY(check_rows(own));
    const sgm_view *like = &own->blocks->first.operands[0];
    for (int64_t i = 0, end; i < own->count; i = end) {
        const int64_t channel = channel_of(own, i);
        const sgm_piece block = sgm_block_at(own->blocks, channel / like->rows);
        end = rows_before(own, i, block.first_row + like->rows);
        const sgm_range rows = {channel - block.first_row,
                                channel_of(own, end - 1) + 1 - block.first_row};
        const sgm_stretch stretch = {
            sgm_view_part(&block.operands[0], rows, (sgm_range){0, like->samples}), channel,
            block.input_position};
        SGM_TRY(for_each_track(own, (sgm_range){i, end}, fill_track));
        SGM_TRY(sgm_finder_measure(own->finder, &stretch));
        SGM_TRY(for_each_track(own, (sgm_range){i, end}, empty_track));
    }
    return exchange(own, false);
}

static sgm_status measure_batches(batch *own)
{
    const sgm_call *call = own->finder->call;
    const int64_t rows = own->table->size[0];
    for (; own->first < rows; own->first += own->count) {
        own->count = sgm_min(own->room, rows - own->first);
        SGM_TRY(measure_batch(own));
        const double done = (double)(own->first + own->count) / (double)rows;
        SGM_TRY(sgm_report(call->progress, call->user, done));
    }
    return SGM_OK;
}

sgm_status sgm_measure_given(sgm_finder *finder, const sgm_blocks *blocks, sgm_event_table *table)
{
    const sgm_device *device = finder->solver->device;
    const int64_t most =
        sgm_device_is_cpu(device) ? ROWS_A_THREAD * sgm_pool_threads(device->pool) : ROWS_A_GPU;
    table->count = table->array.size[0];
    batch own = {finder, blocks, &table->array, .room = sgm_clamp(table->count, 1, most)};
    own.values = sgm_allocate_samples(own.room * table->array.size[1], sizeof *own.values);
    const sgm_status status = own.values ? measure_batches(&own) : SGM_ERROR_MEMORY;
    free(own.values);
    return status;
}
