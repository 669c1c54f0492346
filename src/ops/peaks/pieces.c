#include "ops/peaks/pieces.h"

#include "base/progress.h"
#include "device/tiles.h"
#include "plan/repack.h"

/* A CPU's thread marks this much at once, which is still in its cache when the marks are read. */
#define BYTES_A_THREAD SGM_MIB

/* A copy to a GPU overlaps its own parts, so it takes several of them. */
#define STAGED_PARTS 8

/* One group sums the counts of all tiles. */
#define MOST_TILES 65536
#define MOST_SAMPLES ((int64_t)1 << 28)

/* Interleaved channels are read together, but never in shorter stretches than this. */
#define LEAST_INTERLEAVED 512

/* A sample to each side, and those that share its 16 bytes. */
#define MARGIN 8

static bool is_in_place(const sgm_device *device, const sgm_view *x)
{
    return (x->buffer || sgm_device_is_cpu(device)) && x->sample_stride == 1;
}

static int64_t samples_a_piece(const sgm_finder *finder, const sgm_view *x)
{
    const sgm_device *device = finder->solver->device;
    const int64_t size = (int64_t)sgm_type_size(x->type);
    const int64_t wanted = sgm_min(finder->wanted_bytes / size, MOST_SAMPLES);
    if (sgm_device_is_cpu(device))
        return sgm_min(wanted, BYTES_A_THREAD * sgm_pool_threads(device->pool) / size);
    const int64_t possible = sgm_min(wanted, sgm_binding_limit(device, x->type) - MARGIN);
    return is_in_place(device, x)
               ? possible
               : sgm_min(possible, STAGED_PARTS * device->limits.staging_bytes / size);
}

sgm_piece_size sgm_piece_size_for(const sgm_finder *finder, const sgm_view *x, int64_t longest)
{
    const sgm_device *device = finder->solver->device;
    const int64_t most = samples_a_piece(finder, x);
    const int64_t samples = sgm_max(sgm_min(sgm_min(x->samples, longest), most), 1);
    int64_t rows = most / (samples + 2);
    if (!sgm_device_is_cpu(device)) {
        const int64_t tiles = sgm_min(MOST_TILES, device->limits.binding_bytes / SGM_MARK_TILE * 8);
        rows = sgm_min(rows, tiles / sgm_divide_up(samples + MARGIN, SGM_MARK_TILE));
        if (is_in_place(device, x) && x->row_stride != 0)
            rows = sgm_min(rows, 1 + (most - samples) / sgm_abs(x->row_stride));
    }
    return (sgm_piece_size){sgm_max(rows, 1), samples};
}

static bool are_same_part(const sgm_view *a, const sgm_view *b)
{
    return a->offset == b->offset && a->rows == b->rows && a->samples == b->samples;
}

sgm_status sgm_cut_piece(sgm_finder *finder, const sgm_stretch *whole, sgm_range rows,
                         sgm_range samples, sgm_stretch *piece)
{
    const sgm_view part = sgm_view_part(&whole->x, rows, samples);
    *piece = (sgm_stretch){part, whole->channel + rows.begin, whole->position + samples.begin};
    sgm_device *device = finder->solver->device;
    if (is_in_place(device, &part))
        return SGM_OK;
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(finder->queue, SGM_SLOT_PIECE, sgm_view_bytes(&part), &scratch));
    piece->x = sgm_buffer_view(scratch, &part, SGM_PLANAR);
    if (are_same_part(&part, &finder->staged))
        return SGM_OK;
    finder->staged = part;
    if (part.buffer) /* a copy would take some strides through scratch first */
        return sgm_repack(finder->queue, &part, &piece->x);
    const sgm_array from = sgm_view_array(&part);
    const sgm_array to = sgm_view_array(&piece->x);
    return sgm_copy(device, finder->queue, &from, &to);
}

sgm_status sgm_finder_report(sgm_finder *finder, int64_t samples)
{
    const sgm_call *call = finder->call;
    if (!call || !call->progress)
        return SGM_OK;
    finder->samples_done += (double)samples;
    const double total = (double)sgm_array_count(call->inputs, call->inputs->axes);
    return sgm_report(call->progress, call->user, fmin(finder->samples_done / total, 1));
}

static sgm_status scan_piece(sgm_finder *finder, const sgm_stretch *stretch, sgm_range rows,
                             sgm_range samples)
{
    const sgm_range seen = {sgm_max(samples.begin - 1, 0),
                            sgm_min(samples.end + 1, stretch->x.samples)};
    const sgm_range marked = {samples.begin - seen.begin, samples.end - seen.begin};
    sgm_stretch piece;
    SGM_TRY(sgm_cut_piece(finder, stretch, rows, seen, &piece));
    SGM_TRY(sgm_device_is_cpu(finder->solver->device) ? sgm_mark_on_cpu(finder, &piece, marked)
                                                      : sgm_mark_on_gpu(finder, &piece, marked));
    SGM_TRY(sgm_finder_status(finder));
    return sgm_finder_report(finder, sgm_range_size(rows) * sgm_range_size(samples));
}

sgm_status sgm_finder_scan(sgm_finder *finder, const sgm_stretch *stretch, sgm_range samples)
{
    const sgm_view *x = &stretch->x;
    int64_t longest = x->samples;
    if (x->rows > 0 && sgm_view_layout(x) == SGM_INTERLEAVED)
        longest = sgm_max(samples_a_piece(finder, x) / x->rows - 2, LEAST_INTERLEAVED);
    const sgm_piece_size size = sgm_piece_size_for(finder, x, longest);
    for (int64_t row = 0; row < x->rows; row += size.rows)
        for (int64_t t = samples.begin; t < samples.end; t += size.samples)
            SGM_TRY(scan_piece(finder, stretch, (sgm_range){row, sgm_min(row + size.rows, x->rows)},
                               (sgm_range){t, sgm_min(t + size.samples, samples.end)}));
    return SGM_OK;
}

sgm_status sgm_finder_measure(sgm_finder *finder, const sgm_stretch *stretch)
{
    if (!sgm_search_has(finder->search, SGM_PEAK_PROMINENCE))
        return SGM_OK;
    return sgm_device_is_cpu(finder->solver->device) ? sgm_measure_on_cpu(finder, stretch)
                                                     : sgm_measure_on_gpu(finder, stretch);
}
