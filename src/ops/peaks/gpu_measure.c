/* Prominences and widths on a GPU. Each is two walks away from the peak, which the device makes in
 * legs, one in each piece. The arithmetic is the host's. */
#include "base/memory.h"
#include "ops/peaks/pieces.h"
#include "ops/peaks/rows.h"

/* A leg then takes a GPU's thread some 33,000 steps at most; Mesa ends a loop after 65,535. */
#define LONGEST_LEG ((int64_t)1 << 22)

/* Peaks are measured in batches, whose walks fill a GPU. */
#define PEAKS_A_BATCH ((int64_t)1 << 16)

/* Places count in the stretch. */
typedef struct walk {
    double *peak; /* its row */
    int64_t at, last;
    int step;
    bool is_done;
    double level;
    int64_t lowest_at;
    double lowest, height, previous;
} walk;

typedef struct survey {
    sgm_finder *finder;
    const sgm_stretch *stretch;
    sgm_range rows;
    int64_t piece_samples;
    walk *walks; /* for each peak, one to the left and then one to the right */
    walk **going;
    sgm_leg *legs;
    int64_t count, going_count;
    bool stays_above;
} survey;

static bool is_due(const walk *own, sgm_range samples)
{
    return own->at >= samples.begin && own->at < samples.end;
}

static sgm_leg leg_of(const survey *job, const walk *own, sgm_range samples)
{
    const int64_t row = (int64_t)own->peak[SGM_PEAK_CHANNEL] - job->stretch->channel;
    return (sgm_leg){
        .row = (uint32_t)(row - job->rows.begin),
        .from = (uint32_t)(own->at - samples.begin),
        .last = (uint32_t)(sgm_clamp(own->last, samples.begin, samples.end - 1) - samples.begin),
        .flags = (own->peak[SGM_PEAK_SIGN] < 0 ? SGM_LEG_NEGATED : 0) |
                 (job->stays_above ? SGM_LEG_ABOVE : 0),
        .level = sgm_rounded_down(own->level, job->stretch->x.type),
    };
}

static void advance(const survey *job, walk *own, const sgm_leg *leg, int64_t origin)
{
    if (leg->lowest < own->lowest) {
        own->lowest = leg->lowest;
        own->lowest_at = origin + leg->lowest_at;
    }
    own->previous = leg->stop == leg->from ? own->height : leg->previous;
    own->height = leg->height;
    own->at = origin + leg->stop;
    const bool goes_on = job->stays_above ? own->height > own->level : own->height <= own->level;
    own->is_done = !goes_on || own->at == own->last;
    if (!own->is_done)
        own->at += own->step;
}

/* A piece without legs is skipped, except where the catalogue has to see the kernels. */
static sgm_status walk_piece(survey *job, int64_t index, bool even_if_idle)
{
    const int64_t begin = index * job->piece_samples;
    const sgm_range samples = {begin, sgm_min(begin + job->piece_samples, job->stretch->x.samples)};
    int64_t count = 0;
    for (int64_t i = 0; i < job->going_count; i++)
        if (is_due(job->going[i], samples))
            job->legs[count++] = leg_of(job, job->going[i], samples);
    if (count == 0 && !even_if_idle)
        return SGM_OK;
    sgm_stretch piece;
    SGM_TRY(sgm_cut_piece(job->finder, job->stretch, job->rows, samples, &piece));
    SGM_TRY(sgm_walk_on_gpu(job->finder, &piece.x, job->legs, count));
    const sgm_leg *leg = job->legs;
    int64_t left = 0;
    for (int64_t i = 0; i < job->going_count; i++) {
        walk *own = job->going[i];
        if (is_due(own, samples))
            advance(job, own, leg++, begin);
        if (!own->is_done)
            job->going[left++] = own;
    }
    job->going_count = left;
    return SGM_OK;
}

/* Forwards through the pieces, and back for the walks to the left that have not ended. */
static sgm_status walk_all(survey *job)
{
    const int64_t pieces = sgm_divide_up(job->stretch->x.samples, job->piece_samples);
    int64_t first = pieces - 1;
    job->going_count = 0;
    for (walk *own = job->walks; own < job->walks + job->count; own++) {
        if (!own->is_done) {
            job->going[job->going_count++] = own;
            first = own->at < first * job->piece_samples ? own->at / job->piece_samples : first;
        }
    }
    for (int64_t i = first; i < pieces; i++)
        SGM_TRY(walk_piece(job, i, i == first && job->rows.begin == 0 && !job->stays_above));
    for (int64_t i = pieces - 2; i >= 0 && job->going_count > 0; i--)
        SGM_TRY(walk_piece(job, i, false));
    return SGM_OK;
}

static walk start_walk(const survey *job, double *peak, int step, int64_t last, double level)
{
    const int64_t at = (int64_t)peak[SGM_PEAK_SAMPLE] - job->stretch->position;
    const double height = sgm_peak_height(peak);
    return (walk){peak, at, last, step, at == last, level, at, height, height, height};
}

/* A walk that ends where it starts reads that sample. */
static sgm_status read_amplitudes(survey *job)
{
    for (walk *left = job->walks; left < job->walks + job->count; left += 2) {
        const int64_t at = (int64_t)left->peak[SGM_PEAK_SAMPLE] - job->stretch->position;
        left[0] = left[1] = start_walk(job, left->peak, 1, at, 0);
        left->is_done = false;
    }
    SGM_TRY(walk_all(job));
    for (const walk *left = job->walks; left < job->walks + job->count; left += 2)
        left->peak[SGM_PEAK_AMPLITUDE] = left->height;
    return SGM_OK;
}

static sgm_foot base_of(const survey *job, const walk *own)
{
    return (sgm_foot){job->stretch->position + own->lowest_at, own->lowest, 0};
}

static sgm_status measure_prominences(survey *job)
{
    const int64_t reach = sgm_base_reach(job->finder->search);
    for (int64_t i = 0; i < job->count; i++) {
        double *peak = job->walks[i].peak;
        const int step = i % 2 ? 1 : -1;
        const int64_t at = (int64_t)peak[SGM_PEAK_SAMPLE] - job->stretch->position;
        const int64_t last = sgm_is_flat_within(peak, reach)
                                 ? at
                                 : sgm_clamp(at + step * reach, 0, job->stretch->x.samples - 1);
        job->walks[i] = start_walk(job, peak, step, last, sgm_peak_height(peak));
    }
    SGM_TRY(walk_all(job));
    for (const walk *left = job->walks; left < job->walks + job->count; left += 2)
        sgm_set_prominence(left->peak, base_of(job, left), base_of(job, left + 1));
    return SGM_OK;
}

static sgm_foot flank_of(const survey *job, const walk *own)
{
    return (sgm_foot){job->stretch->position + own->at, own->height, own->previous};
}

static sgm_status measure_widths(survey *job)
{
    for (int64_t i = 0; i < job->count; i++) {
        double *peak = job->walks[i].peak;
        const int64_t base = (int64_t)peak[i % 2 ? SGM_PEAK_RIGHT_BASE : SGM_PEAK_LEFT_BASE];
        job->walks[i] = start_walk(job, peak, i % 2 ? 1 : -1, base - job->stretch->position,
                                   sgm_width_level(job->finder->search, peak));
    }
    job->stays_above = true;
    SGM_TRY(walk_all(job));
    for (const walk *left = job->walks; left < job->walks + job->count; left += 2)
        sgm_set_width(left->peak, left->level, flank_of(job, left), flank_of(job, left + 1));
    return SGM_OK;
}

static sgm_status measure_batch(survey *job)
{
    const sgm_search *search = job->finder->search;
    job->stays_above = false;
    if (search->given)
        SGM_TRY(read_amplitudes(job));
    if (search->given != SGM_GIVEN_BASES)
        SGM_TRY(measure_prominences(job));
    return sgm_search_has(search, SGM_PEAK_WIDTH) ? measure_widths(job) : SGM_OK;
}

static sgm_status measure_rows(survey *job, int64_t room)
{
    job->count = 0;
    for (int64_t row = job->rows.begin; row < job->rows.end; row++) {
        sgm_track *track = &job->finder->tracks[job->stretch->channel + row];
        for (; track->measured < track->list.count; track->measured++) {
            if (job->count == room) {
                SGM_TRY(measure_batch(job));
                job->count = 0;
            }
            double *peak = track->list.values + track->measured * job->finder->search->width;
            job->walks[job->count++].peak = peak;
            job->walks[job->count++].peak = peak;
        }
    }
    return measure_batch(job);
}

sgm_status sgm_measure_on_gpu(sgm_finder *finder, const sgm_stretch *stretch)
{
    const int64_t rows = stretch->x.rows;
    const sgm_track *tracks = finder->tracks + stretch->channel;
    int64_t peaks = 0;
    for (int64_t row = 0; row < rows; row++)
        peaks += tracks[row].list.count - tracks[row].measured;
    const int64_t room = 2 * sgm_clamp(peaks, 1, PEAKS_A_BATCH);
    const sgm_piece_size size = sgm_piece_size_for(finder, &stretch->x, LONGEST_LEG);
    survey job = {
        .finder = finder,
        .stretch = stretch,
        .piece_samples = size.samples,
        .walks = sgm_allocate_samples(room, sizeof(walk)),
        .going = sgm_allocate_samples(room, sizeof(walk *)),
        .legs = sgm_allocate_samples(room, sizeof(sgm_leg)),
    };
    sgm_status status = job.walks && job.going && job.legs ? SGM_OK : SGM_ERROR_MEMORY;
    for (int64_t row = 0; status == SGM_OK && row < rows; row += size.rows) {
        job.rows = (sgm_range){row, sgm_min(row + size.rows, rows)};
        status = measure_rows(&job, room);
    }
    free(job.walks);
    free(job.going);
    free(job.legs);
    return status;
}
