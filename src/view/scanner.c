#include "view/scanner.h"

#include "base/memory.h"

/* A block on the CPU is still in cache when it is reduced. */
#define CPU_BLOCK_BYTES (384 * SGM_KIB)
#define GPU_BLOCK_BYTES (32 * SGM_MIB)

/* A planar file is read once for each channel of a block, which should be worth the call. */
#define PLANAR_RUN_BYTES (32 * SGM_KIB)

sgm_status sgm_widener_feed(sgm_widener *widener, sgm_queue *queue, const sgm_view *block,
                            int64_t position, sgm_sink *sink)
{
    sgm_view wide = *block;
    wide.type = sgm_compute_type(block->type);
    if (block->type == SGM_I16 || block->type == wide.type)
        return sink->fold(sink, queue, block, position);
    if (widener->room < block->samples) {
        free(widener->values);
        widener->values = sgm_allocate_samples(sgm_view_bytes(&wide), 1);
        widener->room = widener->values ? block->samples : 0;
    }
    if (!widener->values)
        return SGM_ERROR_MEMORY;
    wide = sgm_view_packed(&wide, SGM_PLANAR, widener->values);
    SGM_TRY(sgm_converter_run(&widener->converter, queue, block, &wide));
    return sink->fold(sink, queue, &wide, position);
}

void sgm_widener_release(sgm_widener *widener)
{
    sgm_converter_release(&widener->converter);
    free(widener->values);
}

static sgm_status report_and_read(void *user, int64_t first, const sgm_array *block)
{
    const sgm_scanner *scanner = user;
    const sgm_source *source = &scanner->pyramid->source;
    SGM_TRY(sgm_errand_report(scanner->errand));
    return source->read(source->user, first, block);
}

/* Unless one was asked for, a power of two, so that most blocks hold whole buckets. */
static int64_t block_length(const sgm_pyramid *pyramid)
{
    const sgm_signal *input = pyramid->pipeline->input;
    if (pyramid->has_chunk)
        return pyramid->pace.chunk;
    const int64_t size = (int64_t)sgm_type_size(input->type);
    int64_t bytes = CPU_BLOCK_BYTES;
    if (pyramid->source.layout == SGM_PLANAR)
        bytes = sgm_clamp(PLANAR_RUN_BYTES * input->channel_count, bytes, GPU_BLOCK_BYTES);
    if (!sgm_device_is_cpu(pyramid->pipeline->device))
        bytes = GPU_BLOCK_BYTES;
    int64_t length = SGM_LEAST_BUCKET;
    while (2 * length * size * input->channel_count <= bytes)
        length *= 2;
    return length;
}

static sgm_status read_stored(sgm_scanner *scanner, const sgm_source *source, sgm_range samples,
                              sgm_sink *sink)
{
    const sgm_pipeline *pipeline = scanner->pyramid->pipeline;
    const int64_t step = block_length(scanner->pyramid);
    sgm_view shape = {
        .type = pipeline->input->type, .width = 1, .rows = pipeline->input->channel_count};
    if (!scanner->queue)
        SGM_TRY(sgm_queue_take(pipeline->device, &scanner->queue));
    if (!scanner->block)
        scanner->block = sgm_allocate_samples(shape.rows * step, sgm_type_size(shape.type));
    if (!scanner->block)
        return SGM_ERROR_MEMORY;
    for (int64_t first = samples.begin; first < samples.end; first += step) {
        shape.samples = sgm_min(step, samples.end - first);
        const sgm_view block = sgm_view_packed(&shape, source->layout, scanner->block);
        SGM_TRY(sgm_source_fill(source, first, &block));
        SGM_TRY(sgm_widener_feed(&scanner->widener, scanner->queue, &block, first, sink));
    }
    return SGM_OK;
}

static sgm_status read_staged(sgm_scanner *scanner, const sgm_source *source, sgm_range samples,
                              sgm_sink *sink)
{
    const sgm_pipeline *pipeline = scanner->pyramid->pipeline;
    if (!scanner->flow.pipeline)
        SGM_TRY(sgm_flow_init(&scanner->flow, pipeline, pipeline->stage_count,
                              &scanner->pyramid->pace));
    return sgm_flow_read(&scanner->flow, source, samples, sink);
}

sgm_status sgm_scanner_read(sgm_scanner *scanner, sgm_range samples, sgm_sink *sink)
{
    const sgm_pyramid *pyramid = scanner->pyramid;
    const sgm_source source = {sizeof source, report_and_read, scanner, pyramid->source.layout};
    const sgm_status status = pyramid->pipeline->stage_count > 0
                                  ? read_staged(scanner, &source, samples, sink)
                                  : read_stored(scanner, &source, samples, sink);
    if (!scanner->is_stopping)
        return status;
    scanner->is_stopping = false;
    sgm_flow_reset(&scanner->flow);
    return SGM_OK;
}

sgm_status sgm_scanner_stop(sgm_scanner *scanner)
{
    scanner->is_stopping = true;
    return SGM_ERROR_CANCELLED;
}

void sgm_scanner_release(sgm_scanner *scanner)
{
    sgm_flow_release(&scanner->flow);
    if (scanner->queue)
        (void)sgm_queue_finish(scanner->queue, SGM_ERROR_CANCELLED);
    sgm_queue_return(scanner->queue);
    sgm_widener_release(&scanner->widener);
    free(scanner->block);
}
