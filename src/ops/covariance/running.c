/* The covariance of any number of blocks: a plan gives each one's, and the host merges those. */
#include "base/memory.h"
#include "ops/covariance/covariance.h"

/* A call costs as much as some hundred samples do, whatever its length, so blocks shorter than this
 * are first gathered on the device. */
#define GATHERED 4096

/* A longer block goes in several calls, so that float32 never holds a very long sum. */
#define LONGEST_CALL ((int64_t)1 << 22)

/* Of some samples, in one precision. */
typedef struct moments {
    sgm_type type;
    int64_t count;
    void *matrix; /* the covariance with a ddof of 0; only the upper triangle is kept up */
    void *means;  /* a pair for each channel */
} moments;

struct sgm_covariance {
    sgm_plan *plan;
    int64_t channels, ddof;
    moments total; /* in float64 */
    moments latest;
    double *steps;
    sgm_array gathered;
    int64_t waiting; /* samples in `gathered` */
};

static double entry(const moments *own, const void *values, int64_t index)
{
    return own->type == SGM_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

static void absorb(sgm_covariance *own, moments more)
{
    if (more.count == 0)
        return;
    const int64_t channels = own->channels;
    const double all = (double)(own->total.count + more.count);
    const double share = (double)more.count / all;
    const double kept = (double)own->total.count / all;
    double *means = own->total.means;
    for (int64_t c = 0; c < channels; c++) {
        const double centre = entry(&more, more.means, 2 * c);
        if (own->total.count == 0)
            means[2 * c] = centre;
        own->steps[c] =
            (centre - means[2 * c]) + (entry(&more, more.means, 2 * c + 1) - means[2 * c + 1]);
        means[2 * c + 1] += share * own->steps[c];
    }
    double *matrix = own->total.matrix;
    for (int64_t i = 0; i < channels; i++) {
        const double pull = kept * own->steps[i];
        for (int64_t j = i; j < channels; j++) {
            const int64_t at = i * channels + j;
            matrix[at] +=
                share * (entry(&more, more.matrix, at) + pull * own->steps[j] - matrix[at]);
        }
    }
    own->total.count += more.count;
}

static sgm_status measure(sgm_covariance *own, sgm_queue *queue, sgm_array block)
{
    moments *latest = &own->latest;
    const sgm_array outputs[] = {
        sgm_planar(latest->matrix, latest->type, own->channels, own->channels),
        sgm_planar(latest->means, latest->type, own->channels, 2),
    };
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &block;
    call.outputs = outputs;
    call.output_count = 2;
    call.queue = queue;
    SGM_TRY(sgm_submit(own->plan, &call));
    latest->count = block.size[1];
    absorb(own, *latest);
    return SGM_OK;
}

static sgm_status flush(sgm_covariance *own, sgm_queue *queue)
{
    if (own->waiting > 0)
        SGM_TRY(measure(own, queue, sgm_slice(own->gathered, 1, 0, own->waiting)));
    own->waiting = 0;
    return SGM_OK;
}

static sgm_status gather(sgm_covariance *own, sgm_queue *queue, const sgm_array *block)
{
    sgm_device *device = sgm_plan_device(own->plan);
    const int64_t count = block->size[1];
    if (!own->gathered.buffer) {
        const size_t bytes = (size_t)(own->channels * GATHERED) * sgm_type_size(block->type);
        SGM_TRY(sgm_buffer_create(device, bytes, &own->gathered.buffer));
    }
    if (own->waiting + count > GATHERED)
        SGM_TRY(flush(own, queue));
    const sgm_array room = sgm_slice(own->gathered, 1, own->waiting, count);
    SGM_TRY(sgm_copy(device, queue, block, &room));
    own->waiting += count;
    return queue ? sgm_queue_wait(queue) : SGM_OK;
}

sgm_status sgm_covariance_add(sgm_covariance *covariance, sgm_queue *queue, const sgm_array *block)
{
    SGM_REQUIRE(covariance);
    sgm_view view;
    SGM_TRY(sgm_covariance_input(block, covariance->latest.type, covariance->channels, &view));
    if (view.samples < GATHERED)
        return gather(covariance, queue, block);
    for (int64_t first = 0; first < view.samples; first += LONGEST_CALL)
        SGM_TRY(measure(covariance, queue,
                        sgm_slice(*block, 1, first, sgm_min(view.samples - first, LONGEST_CALL))));
    return SGM_OK;
}

sgm_status sgm_covariance_merge(sgm_covariance *covariance, sgm_covariance *other)
{
    SGM_REQUIRE(covariance);
    SGM_REQUIRE(other);
    if (other->channels != covariance->channels)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the covariances have %" PRId64 " and %" PRId64
                        " channels; they must have the same ones",
                        covariance->channels, other->channels);
    SGM_TRY(flush(other, NULL));
    absorb(covariance, other->total);
    return SGM_OK;
}

int64_t sgm_covariance_count(const sgm_covariance *covariance)
{
    return covariance->total.count + covariance->waiting;
}

sgm_status sgm_covariance_read(sgm_covariance *covariance, double *matrix, double *means)
{
    SGM_REQUIRE(covariance);
    SGM_TRY(flush(covariance, NULL));
    const moments *total = &covariance->total;
    SGM_TRY(sgm_check_covariance_count(total->count, covariance->ddof));
    const int64_t channels = covariance->channels;
    const double scale = (double)total->count / (double)(total->count - covariance->ddof);
    for (int64_t i = 0; matrix && i < channels; i++)
        for (int64_t j = i; j < channels; j++)
            matrix[i * channels + j] = matrix[j * channels + i] =
                scale * entry(total, total->matrix, i * channels + j);
    for (int64_t c = 0; means && c < channels; c++)
        means[c] = entry(total, total->means, 2 * c) + entry(total, total->means, 2 * c + 1);
    return SGM_OK;
}

static sgm_status make_moments(sgm_type type, int64_t channels, moments *own)
{
    *own = (moments){type, 0, sgm_allocate(channels * channels, sgm_type_size(type)),
                     sgm_allocate(2 * channels, sgm_type_size(type))};
    return own->matrix && own->means ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status set_up(sgm_covariance *own, sgm_device *device, const sgm_array *like,
                         const sgm_covariance_options *options)
{
    sgm_covariance_options chosen = SGM_COVARIANCE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    own->ddof = chosen.ddof;
    chosen.ddof = sgm_min(chosen.ddof, 0); /* the plan refuses a negative one */
    chosen.means = true;
    SGM_TRY(sgm_covariance_plan(device, like, &chosen, &own->plan));
    own->channels = like->size[0];
    sgm_view view;
    SGM_TRY(sgm_covariance_input(like, SGM_NO_TYPE, -1, &view));
    own->gathered = (sgm_view_layout(&view) == SGM_PLANAR ? sgm_planar : sgm_interleaved)(
        NULL, like->type, own->channels, GATHERED);
    SGM_TRY(make_moments(SGM_F64, own->channels, &own->total));
    SGM_TRY(make_moments(like->type, own->channels, &own->latest));
    own->steps = sgm_allocate(own->channels, sizeof *own->steps);
    return own->steps ? SGM_OK : SGM_ERROR_MEMORY;
}

sgm_status sgm_covariance_create(sgm_device *device, const sgm_array *like,
                                 const sgm_covariance_options *options, sgm_covariance **covariance)
{
    SGM_REQUIRE(covariance);
    *covariance = NULL;
    sgm_covariance *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    const sgm_status status = set_up(made, device, like, options);
    if (status == SGM_OK)
        *covariance = made;
    else
        sgm_covariance_free(made);
    return status;
}

void sgm_covariance_free(sgm_covariance *covariance)
{
    if (!covariance)
        return;
    sgm_buffer_free(covariance->gathered.buffer);
    sgm_plan_free(covariance->plan);
    free(covariance->total.matrix);
    free(covariance->total.means);
    free(covariance->latest.matrix);
    free(covariance->latest.means);
    free(covariance->steps);
    free(covariance);
}
