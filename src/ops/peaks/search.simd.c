/* Marks on the CPU. */
#include "ops/peaks/cpu.h"
#include "ops/peaks/rows.h"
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
    if (own.kind < SGM_WATCH_LEVELS && own.low[0] > -INFINITY && is_quiet(own, x))
        return 0;
    uint64_t word = 0;
    for (int i = 0; i < SGM_MARK_WORD; i += LANES)
        word |= marks_of(own, load(x + i - 1), load(x + i), load(x + i + 1)) << i;
    return word;
}

/* The same for peaks of any height. Two samples are compared once, which serves them both. */
INLINE uint64_t mark_every_peak(const real *x)
{
    uint64_t up = 0;
    uint64_t down = 0;
    uint64_t flat = 0;
    UNROLL
    for (int i = 0; i < SGM_MARK_WORD; i += LANES) {
        const vector before = load(x + i - 1);
        const vector value = load(x + i);
        up |= lane_bits(before < value) << i;
        down |= lane_bits(before > value) << i;
        flat |= lane_bits(before == value) << i;
    }
    const int last = SGM_MARK_WORD - 1;
    const uint64_t then_down = down >> 1 | (uint64_t)(x[last] > x[last + 1]) << last;
    const uint64_t then_flat = flat >> 1 | (uint64_t)(x[last] == x[last + 1]) << last;
    return (up & (then_down | then_flat)) | (flat & ~then_flat);
}

static uint64_t mark_outer_word(watch own, const sgm_marking *job, const real *x, int64_t first)
{
    real padded[SGM_MARK_WORD + 2];
    const int64_t samples = job->piece->x.samples;
    padded[0] = x[sgm_max(first - 1, 0)];
    for (int64_t i = 0; i < SGM_MARK_WORD; i += LANES) {
        const vector_mask inside = first_lanes(sgm_min(samples - first - i, LANES));
        store(padded + 1 + i,
              choose(inside, load_before(x, first + i, samples), splat(x[samples - 1])));
    }
    padded[SGM_MARK_WORD + 1] = x[sgm_min(first + SGM_MARK_WORD, samples - 1)];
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
        const bool is_any_peak =
            own.kind == SGM_WATCH_PEAKS && own.low[0] == -INFINITY && own.high[0] == INFINITY;
        uint64_t *marks = job->words + row * job->words_a_row;
        for (int64_t i = words.begin; i < words.end; i++) {
            const int64_t first = job->samples.begin + i * SGM_MARK_WORD;
            if (first == 0 || first + SGM_MARK_WORD > end)
                marks[i] = mark_outer_word(own, job, x, first);
            else
                marks[i] = is_any_peak ? mark_every_peak(x + first) : mark_word(own, x + first);
        }
    }
}

/* A mark between two other values is a whole peak, so a word takes less work up to its first
 * plateau. */
INLINE void note_peaks(const sgm_marking *job, int64_t channel, const real *x, int64_t first,
                       uint64_t word, bool is_short)
{
    const sgm_search *search = job->finder->search;
    const int64_t width = search->width;
    const int64_t origin = job->piece->position;
    sgm_track *track = &job->finder->tracks[channel];
    sgm_events *list = &track->list;
    double *rows = sgm_events_reserve(list, width, __builtin_popcountll(word));
    if (!rows) {
        job->finder->is_out_of_memory = true;
        return;
    }
    int64_t count = 0;
    for (; word; word &= word - 1) {
        const int64_t t = first + __builtin_ctzll(word);
        if (!islessgreater(x[t - 1], x[t]) || !islessgreater(x[t + 1], x[t]))
            break;
        const sgm_plateau mark = {origin + t, origin + t, x[t - 1], x[t], x[t + 1]};
        sgm_describe_plateau(rows + count * width, is_short, channel, mark);
        count += is_short || sgm_plateau_passes(&search->options, rows + count * width);
    }
    sgm_opening open = track->plateau;
    for (; word; word &= word - 1) {
        const int64_t t = first + __builtin_ctzll(word);
        const sgm_plateau mark = {origin + t, origin + t, x[t - 1], x[t], x[t + 1]};
        count +=
            sgm_follow_mark(&search->options, &open, rows + count * width, is_short, channel, mark);
    }
    track->plateau = open;
    list->count += count;
}

static void note_word(const sgm_marking *job, int64_t channel, const real *x, int64_t first,
                      uint64_t word)
{
    const sgm_search *search = job->finder->search;
    const int64_t last = job->piece->x.samples - 1;
    if (search->bits || first == 0 || first + SGM_MARK_WORD > last) {
        for (; word; word &= word - 1) {
            const int64_t t = first + __builtin_ctzll(word);
            sgm_finder_note(job->finder, channel, job->piece->position + t, x[t - (t > 0)], x[t],
                            x[t + (t < last)]);
        }
    } else if (sgm_search_has(search, SGM_PEAK_PLATEAU_SIZE)) {
        note_peaks(job, channel, x, first, word, false);
    } else {
        note_peaks(job, channel, x, first, word, true);
    }
}

static void note(void *context, sgm_range rows, sgm_range unused, void *scratch)
{
    (void)unused, (void)scratch;
    const sgm_marking *job = context;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const real *x = sgm_view_at(&job->piece->x, row, 0);
        const uint64_t *marks = job->words + row * job->words_a_row;
        for (int64_t i = 0; i < job->words_a_row; i++)
            if (marks[i])
                note_word(job, job->piece->channel + row, x, job->samples.begin + i * SGM_MARK_WORD,
                          marks[i]);
    }
}

SGM_KERNELS(sgm_search_kernels) = {mark, note};
