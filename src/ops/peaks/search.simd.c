/* Marks and walks on the CPU. */
#include "ops/peaks/cpu.h"
#include "simd/lane_bits.h"

/* Far enough ahead to cross a page, where the hardware's prefetcher stops. */
#define PREFETCH_BYTES 2048

typedef struct watch {
    int kind;
    vector low, high;
} watch;

INLINE vector_mask peak_marks(watch own, vector before, vector value, vector after)
{
    const vector_mask rises = (before < value) & (after <= value);
    const vector_mask ends = (before == value) & (after != value);
    return (value >= own.low) & (value <= own.high) & (rises | ends);
}

INLINE uint64_t marks_of(watch own, vector before, vector value, vector after)
{
    if (own.kind == SGM_WATCH_CHANGES)
        return lane_bits(value != before);
    if (own.kind == SGM_WATCH_LEVELS)
        return lane_bits(((value >= own.high) & ~(before >= own.high)) |
                         ((value < own.low) & ~(before < own.low)));
    vector_mask marks = {0};
    if (own.kind & SGM_WATCH_PEAKS)
        marks |= peak_marks(own, before, value, after);
    if (own.kind & SGM_WATCH_TROUGHS)
        marks |= peak_marks(own, -before, -value, -after);
    return lane_bits(marks);
}

/* Most words have no sample that is high enough, and cost only this. */
INLINE bool is_quiet(watch own, const real *x)
{
    vector most = splat(-INFINITY);
    vector least = splat(INFINITY);
    UNROLL
    for (int i = 0; i < SGM_MARK_WORD; i += LANES) {
        if (i * sizeof(real) % 64 == 0)
            prefetch(x + i, PREFETCH_BYTES);
        most = greater(most, load(x + i));
        least = lesser(least, load(x + i));
    }
    return !(own.kind & SGM_WATCH_PEAKS && lane_bits(most >= own.low)) &&
           !(own.kind & SGM_WATCH_TROUGHS && lane_bits(-least >= own.low));
}

/* Reads one sample before the word's, and one after. */
INLINE uint64_t mark_word(watch own, const real *x)
{
    if (own.kind < SGM_WATCH_LEVELS && is_quiet(own, x))
        return 0;
    uint64_t word = 0;
    for (int i = 0; i < SGM_MARK_WORD; i += LANES)
        word |= marks_of(own, load(x + i - 1), load(x + i), load(x + i + 1)) << i;
    return word;
}

static uint64_t mark_outer_word(watch own, const sgm_marking *job, const real *x, int64_t first)
{
    real padded[SGM_MARK_WORD + 2];
    for (int i = 0; i < SGM_MARK_WORD + 2; i++)
        padded[i] = x[sgm_clamp(first + i - 1, 0, job->piece->x.samples - 1)];
    const uint64_t word = mark_word(own, padded + 1) | (first == 0 && own.kind >= SGM_WATCH_LEVELS);
    const int64_t count = job->samples.end - first;
    return count < SGM_MARK_WORD ? word & (((uint64_t)1 << count) - 1) : word;
}

static void mark(void *context, sgm_range rows, sgm_range words, void *scratch)
{
    (void)scratch;
    const sgm_marking *job = context;
    const int64_t end = sgm_min(job->samples.end, job->piece->x.samples - 1);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const real *fields = (const real *)job->finder->solver->tables[0].host +
                             (job->piece->channel + row) * SGM_WATCH_FIELDS;
        const watch own = {(int)fields[SGM_WATCH_KIND], splat(fields[SGM_WATCH_LOW]),
                           splat(fields[SGM_WATCH_HIGH])};
        const real *x = sgm_view_at(&job->piece->x, row, 0);
        uint64_t *marks = job->words + row * job->words_a_row;
        for (int64_t i = words.begin; i < words.end; i++) {
            const int64_t first = job->samples.begin + i * SGM_MARK_WORD;
            marks[i] = first > 0 && first + SGM_MARK_WORD <= end
                           ? mark_word(own, x + first)
                           : mark_outer_word(own, job, x, first);
        }
    }
}

static void note(void *context, sgm_range rows, sgm_range unused, void *scratch)
{
    (void)unused, (void)scratch;
    const sgm_marking *job = context;
    const sgm_stretch *piece = job->piece;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const real *x = sgm_view_at(&piece->x, row, 0);
        const uint64_t *marks = job->words + row * job->words_a_row;
        for (int64_t i = 0; i < job->words_a_row; i++) {
            for (uint64_t word = marks[i]; word; word &= word - 1) {
                const int64_t t = job->samples.begin + i * SGM_MARK_WORD + __builtin_ctzll(word);
                sgm_finder_note(job->finder, piece->channel + row, piece->position + t,
                                x[t - (t > 0)], x[t], x[t + (t < piece->x.samples - 1)]);
            }
        }
    }
}

static void sum_up_block(const real *x, real *range)
{
    vector least = splat(INFINITY);
    vector most = splat(-INFINITY);
    vector_mask spoilt = {0};
    for (int i = 0; i < SGM_WALK_BLOCK; i += LANES) {
        const vector value = load(x + i);
        least = lesser(least, value);
        most = greater(most, value);
        spoilt |= is_nan(value);
    }
    UNROLL
    for (lane_int apart = LANES / 2; apart > 0; apart /= 2) {
        least = lesser(least, permute(least, lane_numbers() ^ apart));
        most = greater(most, permute(most, lane_numbers() ^ apart));
    }
    range[0] = lane_bits(spoilt) ? NAN : least[0];
    range[1] = lane_bits(spoilt) ? NAN : most[0];
}

static void sum_up(void *context, sgm_range rows, sgm_range blocks, void *scratch)
{
    (void)scratch;
    const sgm_walking *job = context;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const real *x = sgm_view_at(job->x, row, 0);
        real *ranges = (real *)job->blocks + 2 * row * job->blocks_a_row;
        for (int64_t i = blocks.begin; i < blocks.end; i++)
            sum_up_block(x + i * SGM_WALK_BLOCK, ranges + 2 * i);
    }
}

/* As peaks_walk.kernel. */
static void walk_leg(const real *x, const real *ranges, sgm_leg *leg)
{
    const bool negated = leg->flags & SGM_LEG_NEGATED;
    const bool above = leg->flags & SGM_LEG_ABOVE;
    const real sign = negated ? -1 : 1;
    const real level = (real)leg->level;
    const int64_t last = leg->last;
    const int64_t step = last < leg->from ? -1 : 1;
    const uint64_t entry = step < 0 ? SGM_WALK_BLOCK - 1 : 0;
    int64_t t = leg->from;
    int64_t lowest_at = t;
    real lowest = INFINITY;
    for (;;) {
        real least = sign * x[t];
        real most = least;
        int64_t length = 1;
        if ((uint64_t)t % SGM_WALK_BLOCK == entry && (last - t) * step >= SGM_WALK_BLOCK) {
            const real *range = ranges + 2 * (t / SGM_WALK_BLOCK);
            if (above ? sign * range[negated] > level : sign * range[!negated] <= level) {
                least = sign * range[negated];
                length = SGM_WALK_BLOCK;
            }
        }
        if (!(above ? least > level : most <= level))
            break;
        lowest_at = least < lowest ? t : lowest_at;
        lowest = least < lowest ? least : lowest;
        if (t == last)
            break;
        t += step * length;
    }
    while (sign * x[lowest_at] > lowest)
        lowest_at += step;
    leg->stop = (uint32_t)t;
    leg->lowest_at = (uint32_t)lowest_at;
    leg->lowest = lowest;
    leg->height = sign * x[t];
    leg->previous = sign * x[t == leg->from ? t : t - step];
}

static void walk(void *context, sgm_range legs, sgm_range unused, void *scratch)
{
    (void)unused, (void)scratch;
    const sgm_walking *job = context;
    for (sgm_leg *leg = job->legs + legs.begin; leg < job->legs + legs.end; leg++)
        walk_leg(sgm_view_at(job->x, leg->row, 0),
                 (const real *)job->blocks + 2 * job->blocks_a_row * leg->row, leg);
}

SGM_KERNELS(sgm_search_kernels) = {mark, note, sum_up, walk};
