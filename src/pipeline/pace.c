#include "pipeline/pace.h"

#include "base/error.h"
#include "pipeline/pipeline.h"

#include <math.h>

/* The samples of all channels in a chunk. On the CPU a thread's share stays in its cache. A GPU
 * wants enough to hide the start and the tail of each kernel, so a large one gets more. */
#define CPU_CHUNK_A_THREAD (128 * SGM_KIB)
#define CPU_CHUNK_MOST (4 * SGM_MIB)
#define GPU_CHUNK_LEAST (16 * SGM_MIB)
#define GPU_CHUNK_MOST (64 * SGM_MIB)
#define GPU_BYTES_FOR_A_SAMPLE 1024

/* Shorter rows than this spend their time on setting up. A multiple of every kernel's block. */
#define CHUNK_GRAIN 1024

/* A filter that runs by FFT, or in both directions, works through its reach again with every step.
 * With this many reaches in a step, little of its work is repeated. */
#define REACHES_A_STEP 8

/* The share of the memory limit that may be taken for speed alone, and the share from which
 * reading the source once for each group of channels is the lesser evil. */
#define MODEST_SHARE 0.25
#define GROUPING_SHARE 0.5

/* A stage runs in groups if just its reach, in all channels, takes more than this share. */
#define LONG_SHARE (1.0 / 16)

/* Groups fill the widest vectors. */
#define GROUP_GRAIN 16

/* Far past any memory, and safe to add up. */
#define HUGE_SIZE 0x1p52

static double reach_of(const sgm_stage *stage)
{
    return (double)stage->needs.before + (double)stage->needs.after;
}

static double outputs_an_input(const sgm_stage *stage)
{
    return (double)stage->needs.up / (double)stage->needs.down;
}

static double length_of(const sgm_signal *signal)
{
    return signal->length == SGM_UNKNOWN_LENGTH ? HUGE_SIZE
                                                : fmin((double)signal->length, HUGE_SIZE);
}

static double instant_bytes(const sgm_signal *signal)
{
    return (double)signal->channel_count * (double)sgm_type_size(signal->type);
}

int64_t sgm_pace_least(const sgm_pipeline *pipeline, const sgm_pace *pace, int index)
{
    const sgm_stage *stage = &pipeline->stages[index];
    const double wanted = REACHES_A_STEP * reach_of(stage) * outputs_an_input(stage);
    const int64_t whole = sgm_round_up((int64_t)fmin(wanted, HUGE_SIZE), SGM_LINK_GRAIN);
    return sgm_clamp(whole, 1, pace->longest);
}

int64_t sgm_pace_most(const sgm_pipeline *pipeline, const sgm_pace *pace, int index)
{
    return sgm_max(pace->chunk, sgm_pace_least(pipeline, pace, index));
}

int64_t sgm_pace_batch(const sgm_pipeline *pipeline, const sgm_pace *pace, int index)
{
    const sgm_stage *stage = &pipeline->stages[index];
    if (!stage->methods->repeats_reach)
        return 1;
    const int64_t most =
        sgm_clamp(stage->reach.after / 2, 1, sgm_pace_least(pipeline, pace, index));
    return most < SGM_LINK_GRAIN ? most : most - most % SGM_LINK_GRAIN;
}

int64_t sgm_pace_latency(const sgm_pipeline *pipeline, const sgm_pace *pace)
{
    int64_t latency = 0;
    for (int i = pipeline->stage_count - 1; i >= 0; i--) {
        const sgm_reach *needs = &pipeline->stages[i].needs;
        latency += sgm_pace_batch(pipeline, pace, i) - 1;
        if ((double)latency / outputs_an_input(&pipeline->stages[i]) > HUGE_SIZE)
            return SGM_MAX_POSITION;
        latency = sgm_scale_up(latency, needs->down, needs->up) + sgm_reach_settling(needs, 1) - 1;
    }
    return latency;
}

/* What stays in a stage's buffer while it cannot run. With a sixteenth to spare, moves to the
 * front are seldom and take few pieces, however little arrives at once. */
static double waiting(const sgm_pipeline *pipeline, const sgm_pace *pace, int index)
{
    const sgm_stage *stage = &pipeline->stages[index];
    const double backlog = (double)sgm_reach_backlog(&stage->needs);
    const double gathered = (double)sgm_pace_least(pipeline, pace, index) / outputs_an_input(stage);
    return (backlog + gathered) * 17 / 16 + SGM_LINK_GRAIN;
}

int64_t sgm_pace_room(const sgm_pipeline *pipeline, const sgm_pace *pace, int index)
{
    /* A group's outputs go into the span, but for those that only warm up. */
    const bool ends_group = pipeline->is_group && index == pipeline->stage_count;
    const int64_t arriving = index == 0 || ends_group ? pace->chunk
                             : index == pace->head    ? pace->span
                                                      : sgm_pace_most(pipeline, pace, index - 1);
    const double wanted =
        (double)arriving + (index < pipeline->stage_count ? waiting(pipeline, pace, index) : 0);
    const double room = fmin(ceil(wanted), length_of(sgm_pipeline_signal(pipeline, index)));
    /* An odd number of cache lines, so that the channels fall into different sets. */
    return sgm_round_up((int64_t)room, 32) + 16;
}

static double link_bytes(const sgm_pipeline *pipeline, const sgm_pace *pace, int index)
{
    return (double)sgm_pace_room(pipeline, pace, index) *
           instant_bytes(sgm_pipeline_signal(pipeline, index));
}

typedef struct demand {
    double bytes, largest_buffer;
} demand;

static void add_links(demand *sum, const sgm_pipeline *pipeline, const sgm_pace *pace,
                      sgm_range links, double share)
{
    for (int64_t i = links.begin; i < links.end; i++) {
        const double bytes = share * link_bytes(pipeline, pace, (int)i);
        sum->bytes += bytes;
        sum->largest_buffer = fmax(sum->largest_buffer, bytes);
    }
}

static demand demand_of_group(const sgm_pipeline *pipeline, const sgm_pace *pace)
{
    const sgm_pace inner = {.chunk = pace->chunk, .longest = pace->span};
    demand sum = {0, 0};
    const double share = (double)pace->group / (double)pipeline->input->channel_count;
    add_links(&sum, pipeline, &inner, (sgm_range){0, pace->head}, share);
    sum.bytes +=
        share * (double)pace->chunk * instant_bytes(sgm_pipeline_signal(pipeline, pace->head));
    return sum;
}

static demand demand_of(const sgm_pipeline *pipeline, const sgm_pace *pace)
{
    demand sum = demand_of_group(pipeline, pace);
    add_links(&sum, pipeline, pace, (sgm_range){pace->head, pipeline->stage_count + 1}, 1);
    return sum;
}

static bool fits(const sgm_pipeline *pipeline, const sgm_pace *pace, double share)
{
    const demand sum = demand_of(pipeline, pace);
    return sum.bytes <= share * (double)pipeline->memory_limit &&
           sum.largest_buffer <= (double)pipeline->device->limits.buffer_bytes;
}

sgm_status sgm_pace_check(const sgm_pipeline *pipeline, const sgm_pace *pace)
{
    const double bytes = demand_of(pipeline, pace).bytes;
    if (bytes > (double)pipeline->memory_limit)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the stages' reach and the chunk need %.0f MiB of buffers, and the memory "
                        "limit is %.0f MiB; raise it (--memory-limit), or use fewer channels, "
                        "shorter filters or a smaller chunk",
                        ceil(bytes / SGM_MIB), (double)pipeline->memory_limit / SGM_MIB);
    return SGM_OK;
}

/* How many stages it pays to run in groups: those up to the last long one that can. */
static int count_head(const sgm_pipeline *pipeline)
{
    int head = 0;
    if (pipeline->input->length == SGM_UNKNOWN_LENGTH || pipeline->input->channel_count == 1)
        return 0;
    for (int i = 0; i < pipeline->stage_count; i++) {
        const sgm_stage *stage = &pipeline->stages[i];
        const sgm_signal *signal = sgm_pipeline_signal(pipeline, i);
        if (!stage->methods->by_channel || stage->methods->learn)
            break;
        if (fmin(reach_of(stage), length_of(signal)) * instant_bytes(signal) >
            LONG_SHARE * (double)pipeline->memory_limit)
            head = i + 1;
    }
    return head;
}

sgm_status sgm_pace_check_slowest(const sgm_pipeline *pipeline)
{
    return sgm_pace_check(pipeline, &(sgm_pace){1, 1, count_head(pipeline), 1, 1});
}

static int64_t usual_chunk(const sgm_pipeline *pipeline)
{
    const sgm_device_info *info = &pipeline->device->info;
    int64_t channels = pipeline->input->channel_count;
    for (int i = 0; i < pipeline->stage_count; i++)
        channels = sgm_max(channels, pipeline->stages[i].output->channel_count);
    const int64_t samples =
        info->is_gpu
            ? sgm_clamp(info->memory / GPU_BYTES_FOR_A_SAMPLE, GPU_CHUNK_LEAST, GPU_CHUNK_MOST)
            : sgm_min(CPU_CHUNK_A_THREAD * pipeline->device->host->info.units, CPU_CHUNK_MOST);
    int64_t chunk = samples / channels;
    if (pipeline->expected_length != SGM_UNKNOWN_LENGTH)
        chunk = sgm_min(chunk, sgm_max(pipeline->expected_length, 1));
    chunk = sgm_round_up(chunk, CHUNK_GRAIN);
    /* Very many channels make do with less than a grain. */
    while (chunk > 1 && chunk * channels > 2 * sgm_max(samples, GPU_CHUNK_LEAST))
        chunk /= 2;
    return chunk;
}

/* The longest reach among some stages, in their outputs. */
static int64_t longest_reach(const sgm_pipeline *pipeline, int first, int end)
{
    double longest = 1;
    for (int i = first; i < end; i++) {
        const sgm_stage *stage = &pipeline->stages[i];
        longest = fmax(longest,
                       fmin(reach_of(stage) * outputs_an_input(stage), length_of(stage->output)));
    }
    return (int64_t)longest;
}

/* Steps give way first down to one reach, for a modest share of the limit, and then as far as the
 * limit itself demands. */
static sgm_pace fit_steps(const sgm_pipeline *pipeline, sgm_pace pace)
{
    const int64_t reach = longest_reach(pipeline, pace.head, pipeline->stage_count);
    pace.longest = sgm_max(sgm_round_up(REACHES_A_STEP * reach, SGM_LINK_GRAIN), pace.chunk);
    while (pace.longest > sgm_max(reach, pace.chunk) && !fits(pipeline, &pace, MODEST_SHARE))
        pace.longest = sgm_max(pace.longest / 2, sgm_max(reach, pace.chunk));
    while (pace.longest > 1 && !fits(pipeline, &pace, 1)) {
        pace.longest /= 2;
        pace.chunk = sgm_min(pace.chunk, pace.longest);
    }
    while (pace.span > 1 && !fits(pipeline, &pace, 1))
        pace.span /= 2;
    return pace;
}

/* The span gets a modest share of the limit, or more if most of the work would be repeated. The
 * groups get another. */
static sgm_pace in_groups(const sgm_pipeline *pipeline, int head, int64_t chunk)
{
    const sgm_signal *signal = sgm_pipeline_signal(pipeline, head);
    const double largest = 0.9 * (double)pipeline->device->limits.buffer_bytes;
    const double modest = MODEST_SHARE * (double)pipeline->memory_limit;
    const double reach_bytes = (double)longest_reach(pipeline, 0, head) * instant_bytes(signal);
    const double bytes = fmin(fmax(modest, fmin(reach_bytes / 2, 2 * modest)),
                              fmin(REACHES_A_STEP * reach_bytes, largest));
    const int64_t span = sgm_max((int64_t)(bytes / instant_bytes(signal)), 1);
    /* A chunk of all channels stays small beside the span. */
    sgm_pace pace = {sgm_clamp(span / 8, 1, chunk), 1, head, 1, span};

    const demand one = demand_of_group(pipeline, &pace);
    const int64_t channels = signal->channel_count;
    int64_t most = (int64_t)fmax(fmin(modest / one.bytes, largest / one.largest_buffer), 1);
    const int64_t grain = most >= GROUP_GRAIN ? GROUP_GRAIN : 1;
    most -= most % grain;
    pace.group = sgm_round_up(sgm_divide_up(channels, sgm_divide_up(channels, most)), grain);
    return fit_steps(pipeline, pace);
}

void sgm_pace_pick(sgm_pipeline *pipeline)
{
    const int64_t chunk = usual_chunk(pipeline);
    pipeline->pushed = pipeline->read = fit_steps(pipeline, (sgm_pace){.chunk = chunk});
    const int head = count_head(pipeline);
    const bool is_easy = pipeline->pushed.longest >= longest_reach(pipeline, 0, head) &&
                         fits(pipeline, &pipeline->pushed, GROUPING_SHARE);
    if (head == 0 || is_easy)
        return;
    const sgm_pace grouped = in_groups(pipeline, head, chunk);
    if (fits(pipeline, &grouped, 1) || !fits(pipeline, &pipeline->pushed, 1))
        pipeline->read = grouped;
}

sgm_status sgm_pace_with_chunk(const sgm_pipeline *pipeline, int64_t chunk, sgm_pace *pace)
{
    if (chunk < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the chunk is %" PRId64 "; it must be positive, or 0",
                        chunk);
    const int64_t useful = sgm_max((int64_t)length_of(pipeline->input), pace->chunk);
    if (chunk > 0)
        pace->chunk = pace->longest = sgm_min(chunk, useful);
    return SGM_OK;
}
