/* How much of a signal passes through the stages at once, and the memory that this takes. */
#include "base/error.h"
#include "pipeline/pipeline.h"

#include <math.h>

/* The samples of all channels in a chunk. On the CPU a thread's share stays in its cache; a GPU
 * wants enough to hide the cost of starting copies and kernels. */
#define CPU_CHUNK_A_THREAD (128 * SGM_KIB)
#define CPU_CHUNK_MOST (4 * SGM_MIB)
#define GPU_CHUNK (16 * SGM_MIB)

/* Shorter rows than this spend their time on setting up. A multiple of every kernel's block. */
#define CHUNK_GRAIN 1024

/* A filter that runs by FFT transforms its reach again with every chunk. With this many reaches in
 * a chunk, little of its work is repeated. */
#define REACHES_A_CHUNK 8

/* A chunk only grows past one reach while the stream takes less than this share of the memory
 * limit, since a file's blocks and the stages' scratch grow with it. */
#define GROWTH_SHARE 0.25

int64_t sgm_pipeline_room(const sgm_pipeline *pipeline, int index, int64_t chunk)
{
    /* With twice the backlog, moving it to the front never overlaps and is seldom needed. */
    const int64_t backlog =
        index < pipeline->stage_count ? sgm_reach_backlog(&pipeline->stages[index].reach) : 0;
    /* An odd number of cache lines, so that the channels fall into different sets. */
    return sgm_round_up(2 * backlog + chunk, 32) + 16;
}

static double link_bytes(const sgm_pipeline *pipeline, int index, int64_t chunk)
{
    const sgm_signal *signal = sgm_pipeline_signal(pipeline, index);
    return (double)sgm_pipeline_room(pipeline, index, chunk) * (double)signal->channel_count *
           (double)sgm_type_size(signal->type);
}

static double stream_bytes(const sgm_pipeline *pipeline, int64_t chunk)
{
    double bytes = 0;
    for (int i = 0; i <= pipeline->stage_count; i++)
        bytes += link_bytes(pipeline, i, chunk);
    return bytes;
}

sgm_status sgm_pipeline_check_memory(const sgm_pipeline *pipeline, int64_t chunk)
{
    const double bytes = stream_bytes(pipeline, chunk);
    if (bytes > (double)pipeline->memory_limit)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the stages' reach and the chunk need %.0f MiB of buffers, and the memory "
                        "limit is %.0f MiB; raise it (--memory-limit), or use fewer channels, "
                        "shorter filters or a smaller chunk",
                        ceil(bytes / SGM_MIB), (double)pipeline->memory_limit / SGM_MIB);
    return SGM_OK;
}

/* In whole grains, and no longer than the signal needs. */
static int64_t fitted(const sgm_pipeline *pipeline, int64_t chunk)
{
    if (pipeline->expected_length != SGM_UNKNOWN_LENGTH)
        chunk = sgm_min(chunk, sgm_max(pipeline->expected_length, 1));
    return sgm_round_up(chunk, CHUNK_GRAIN);
}

static int64_t chunk_for_device(const sgm_pipeline *pipeline)
{
    const sgm_device_info *info = &pipeline->device->info;
    const int64_t channels = pipeline->input->channel_count;
    const int64_t samples =
        info->is_gpu ? GPU_CHUNK : sgm_min(CPU_CHUNK_A_THREAD * info->units, CPU_CHUNK_MOST);
    int64_t chunk = fitted(pipeline, samples / channels);
    /* Very many channels, or very many stages, make do with less. */
    while (chunk > 1 && (chunk * channels > 2 * GPU_CHUNK ||
                         stream_bytes(pipeline, chunk) > (double)pipeline->memory_limit))
        chunk /= 2;
    return sgm_max(chunk, 1);
}

static bool fits(const sgm_pipeline *pipeline, int64_t chunk, double share)
{
    for (int i = 0; i <= pipeline->stage_count; i++)
        if (link_bytes(pipeline, i, chunk) > (double)pipeline->device->limits.buffer_bytes)
            return false;
    return stream_bytes(pipeline, chunk) <= share * (double)pipeline->memory_limit;
}

int64_t sgm_pipeline_pick_chunk(const sgm_pipeline *pipeline)
{
    int64_t reach = 0;
    for (int i = 0; i < pipeline->stage_count; i++)
        reach = sgm_max(reach, pipeline->stages[i].reach.before + pipeline->stages[i].reach.after);
    const int64_t usual = chunk_for_device(pipeline);
    if (usual >= REACHES_A_CHUNK * reach)
        return usual;
    int64_t grown = fitted(pipeline, REACHES_A_CHUNK * reach);
    while (grown > usual && !fits(pipeline, grown, grown > reach ? GROWTH_SHARE : 1))
        grown /= 2;
    return sgm_max(usual, grown);
}
