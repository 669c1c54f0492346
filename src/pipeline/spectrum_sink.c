#include "pipeline/spectrum_sink.h"

#include "base/memory.h"

#include <math.h>

/* The values that a batch transforms, in all channels. On the CPU its samples stay in the cache; a
 * GPU wants enough to hide the wait for each average. */
#define CPU_BATCH (2 * SGM_MIB)
#define GPU_BATCH (32 * SGM_MIB)

/* With fewer segments in a batch, adding its average to the sums costs as much as making it. Long
 * segments of many channels may make a batch so many times larger for that, and no more. */
#define LEAST_BATCH 32
#define MOST_GROWTH 16

/* Keeps the products in first_segment() within 64 bits. */
#define MOST_COLUMNS INT32_MAX

static int64_t columns_of(const sgm_spectrum_sink *own)
{
    return own->result.size[1];
}

/* If so, nothing is averaged, and a batch is many columns. */
static bool keeps_each_segment(const sgm_spectrum_sink *own)
{
    return columns_of(own) == own->segments;
}

static int64_t first_segment(const sgm_spectrum_sink *own, int64_t column)
{
    return sgm_scale_down(own->segments, column, columns_of(own));
}

static int64_t widest_column(const sgm_spectrum_sink *own)
{
    return sgm_divide_up(own->segments, columns_of(own));
}

static int64_t samples_of(const sgm_spectrum_sink *own, int64_t segments)
{
    return (segments - 1) * own->hop + own->segment;
}

static int64_t next_batch(const sgm_spectrum_sink *own)
{
    const int64_t end =
        keeps_each_segment(own) ? own->segments : first_segment(own, own->column + 1);
    return sgm_min(end - own->next, own->batch);
}

static sgm_array part_of(const sgm_view *view, sgm_range samples)
{
    const sgm_view part = sgm_view_part(view, (sgm_range){0, view->rows}, samples);
    return sgm_view_array(&part);
}

static sgm_array partial_array(const sgm_spectrum_sink *own)
{
    return sgm_planar(own->partial, own->result.type, own->result.size[0], own->result.size[2]);
}

static sgm_status run_plan(const sgm_spectrum_sink *own, sgm_queue *queue, const sgm_array *output)
{
    const sgm_array input = part_of(&own->room, own->held);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = output;
    call.queue = queue;
    return sgm_submit(own->plan, &call);
}

/* Kahan's sum, so that the error does not grow with the number of batches. */
static void add_partial(sgm_spectrum_sink *own, double share)
{
    const int64_t count = own->result.size[0] * own->result.size[2];
    for (int64_t i = 0; i < count; i++) {
        const double value = own->result.type == SGM_F32 ? ((const float *)own->partial)[i]
                                                         : ((const double *)own->partial)[i];
        const double term = share * value + own->sums[i].lost;
        const double sum = own->sums[i].sum + term;
        own->sums[i] = (sgm_running_sum){sum, term - (sum - own->sums[i].sum)};
    }
}

static void close_column(sgm_spectrum_sink *own)
{
    const sgm_array *result = &own->result;
    sgm_running_sum *sum = own->sums;
    for (int64_t row = 0; row < result->size[0]; row++) {
        const int64_t first =
            result->offset + row * result->stride[0] + own->column * result->stride[1];
        for (int64_t at = first; at < first + result->size[2]; at++) {
            if (result->type == SGM_F32)
                ((float *)result->data)[at] = (float)sum->sum;
            else
                ((double *)result->data)[at] = sum->sum;
            *sum++ = (sgm_running_sum){0, 0};
        }
    }
    own->column++;
}

static sgm_status reduce_batch(sgm_spectrum_sink *own, sgm_queue *queue, int64_t segments)
{
    if (keeps_each_segment(own)) {
        const sgm_array columns = sgm_slice(own->result, 1, own->next, segments);
        return run_plan(own, queue, &columns);
    }
    const sgm_range column = {first_segment(own, own->column), first_segment(own, own->column + 1)};
    const sgm_array partial = partial_array(own);
    SGM_TRY(run_plan(own, queue, &partial));
    add_partial(own, (double)segments / (double)sgm_range_size(column));
    if (own->next + segments == column.end)
        close_column(own);
    return SGM_OK;
}

/* Keeps the samples that the next segment overlaps, and moves them to the front once they are clear
 * of it. Until then the room's spare overlap leaves space for a whole batch. */
static sgm_status drop_batch(sgm_spectrum_sink *own, sgm_queue *queue, int64_t segments)
{
    own->next += segments;
    own->held.begin += segments * own->hop;
    const int64_t overlap = sgm_range_size(own->held);
    if (own->held.begin < overlap)
        return SGM_OK;
    const sgm_array from = part_of(&own->room, own->held);
    own->held = (sgm_range){0, overlap};
    const sgm_array to = part_of(&own->room, own->held);
    return overlap > 0 ? sgm_copy(queue->device, queue, &from, &to) : SGM_OK;
}

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    (void)position;
    sgm_spectrum_sink *own = (sgm_spectrum_sink *)sink;
    for (int64_t taken = 0; taken < chunk->samples && own->next < own->segments;) {
        const int64_t segments = next_batch(own);
        const int64_t lacking = samples_of(own, segments) - sgm_range_size(own->held);
        const int64_t count = sgm_min(lacking, chunk->samples - taken);
        const sgm_array from = part_of(chunk, (sgm_range){taken, taken + count});
        const sgm_array to = part_of(&own->room, (sgm_range){own->held.end, own->held.end + count});
        SGM_TRY(sgm_copy(queue->device, queue, &from, &to));
        taken += count;
        own->held.end += count;
        if (count == lacking) {
            SGM_TRY(reduce_batch(own, queue, segments));
            SGM_TRY(drop_batch(own, queue, segments));
        }
    }
    return SGM_OK;
}

static int64_t room_samples(const sgm_spectrum_sink *own)
{
    /* An odd number of cache lines, so that the channels fall into different sets. */
    return sgm_round_up(samples_of(own, own->batch) + own->segment - own->hop, 32) + 16;
}

static double room_bytes(const sgm_spectrum_sink *own)
{
    return (double)room_samples(own) * (double)own->room.rows *
           (double)sgm_view_sample_bytes(&own->room);
}

/* With `spectra` of each channel held at once. */
static double total_bytes(const sgm_spectrum_sink *own, int64_t spectra)
{
    const double bin_bytes =
        (double)spectra * (double)sgm_type_size(own->result.type) + sizeof(sgm_running_sum);
    return room_bytes(own) + (double)own->room.rows * (double)own->result.size[2] * bin_bytes;
}

/* A median cannot be put together from those of parts, so its batch is a whole column. */
static sgm_status size_median(sgm_spectrum_sink *own, const sgm_pipeline *pipeline)
{
    own->batch = widest_column(own);
    const double bytes = total_bytes(own, own->batch);
    if (bytes > (double)pipeline->memory_limit)
        return sgm_fail(
            SGM_ERROR_LIMIT,
            "a median holds all %" PRId64 " segments at once, which takes %.0f MiB, and "
            "the memory limit is %.0f MiB; raise it (--memory-limit), take the mean, "
            "or use fewer channels or a shorter part",
            own->batch, ceil(bytes / SGM_MIB), (double)pipeline->memory_limit / SGM_MIB);
    return SGM_OK;
}

static sgm_status size_batch(sgm_spectrum_sink *own, const sgm_pipeline *pipeline,
                             int64_t fft_length)
{
    const double limit = (double)pipeline->memory_limit;
    const int64_t values = pipeline->device->info.is_gpu ? GPU_BATCH : CPU_BATCH;
    const int64_t each = own->room.rows * fft_length;
    const int64_t least = sgm_clamp(MOST_GROWTH * values / each, 1, LEAST_BATCH);
    own->batch = sgm_min(sgm_max(values / each, least),
                         keeps_each_segment(own) ? own->segments : widest_column(own));
    while (own->batch > 1 && (total_bytes(own, 1) > limit ||
                              room_bytes(own) > (double)pipeline->device->limits.buffer_bytes))
        own->batch /= 2;
    if (total_bytes(own, 1) > limit)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "segments of %" PRId64 " samples need %.0f MiB of buffers, and the memory "
                        "limit is %.0f MiB; raise it (--memory-limit), or use fewer channels or a "
                        "shorter segment",
                        fft_length, ceil(total_bytes(own, 1) / SGM_MIB), limit / SGM_MIB);
    return SGM_OK;
}

static sgm_status divide_signal(sgm_spectrum_sink *own, int64_t length,
                                const sgm_spectrum_options *options)
{
    if (options->centred || options->padded)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "a job's segments lie within the signal; turn off centred and padded");
    const sgm_array whole = sgm_planar(NULL, own->room.type, own->room.rows, length);
    int64_t bins = 0;
    SGM_TRY(sgm_spectrum_shape(&whole, options, &own->segments, &bins));
    const int64_t most = sgm_min(own->segments, MOST_COLUMNS);
    if (own->result.size[2] != bins)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " bins; it must have %" PRId64,
                        own->result.size[2], bins);
    if (columns_of(own) < 1 || columns_of(own) > most)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " columns; the segments can fill 1 to %" PRId64,
                        columns_of(own), most);
    own->segment = options->segment;
    own->hop = own->segment - (options->overlap < 0 ? own->segment / 2 : options->overlap);
    return SGM_OK;
}

static sgm_status allocate(sgm_spectrum_sink *own, sgm_device *device)
{
    own->room.samples = room_samples(own);
    SGM_TRY(sgm_buffer_take(device, sgm_view_bytes(&own->room), &own->buffer));
    own->room = sgm_buffer_view(own->buffer, &own->room, SGM_PLANAR);
    const int64_t bins = own->result.size[0] * own->result.size[2];
    own->partial = sgm_allocate_samples(bins, sgm_type_size(own->result.type));
    own->sums = sgm_allocate(bins, sizeof *own->sums);
    return own->partial && own->sums ? SGM_OK : SGM_ERROR_MEMORY;
}

sgm_status sgm_spectrum_sink_init(sgm_spectrum_sink *sink, const sgm_pipeline *pipeline,
                                  int64_t length, const sgm_spectrum_options *options,
                                  const sgm_array *result)
{
    const sgm_signal *signal = sgm_pipeline_output(pipeline);
    *sink = (sgm_spectrum_sink){
        .sink = {fold},
        .result = *result,
        .room = {.type = signal->type, .width = 1, .rows = signal->channel_count},
    };
    sgm_spectrum_options chosen = SGM_SPECTRUM_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    if (signal->rate > 0)
        chosen.rate = signal->rate;
    SGM_TRY(divide_signal(sink, length, &chosen));
    if (chosen.average == SGM_AVERAGE_MEDIAN && !keeps_each_segment(sink))
        SGM_TRY(size_median(sink, pipeline));
    else
        SGM_TRY(size_batch(sink, pipeline, sgm_max(chosen.fft_length, chosen.segment)));
    SGM_TRY(allocate(sink, pipeline->device));
    const sgm_array batch = part_of(&sink->room, (sgm_range){0, samples_of(sink, sink->batch)});
    return (keeps_each_segment(sink) ? sgm_spectrogram_plan : sgm_welch_plan)(
        pipeline->device, &batch, &chosen, &sink->plan);
}

void sgm_spectrum_sink_release(sgm_spectrum_sink *sink)
{
    sgm_plan_free(sink->plan);
    sgm_buffer_return(sink->buffer);
    free(sink->partial);
    free(sink->sums);
}
