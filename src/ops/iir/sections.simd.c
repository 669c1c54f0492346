/* A line in each lane. A block of the lines is turned into instants, filtered, and turned back. */
#include "ops/iir/section.h"
#include "simd/subnormals.h"
#include "simd/transpose.h"

/* A section waits for two multiply-adds a sample, so two vectors take turns. */
#define HALVES 2
#define LINES (HALVES * WIDE_LANES)

/* So short a block lets the processor turn one while it filters another. */
#define BLOCK 16

/* How far ahead a planar line is fetched. */
#define AHEAD_BYTES 512

#define CACHE_LINE 64

/* Shorter runs of channels are moved faster value by value. */
#define LEAST_COPIED_RUN 4

typedef wide_vector section_state[2][HALVES];

/* Instants of LINES adjacent values. Between passes they are float64, so that none is rounded. */
typedef struct pass {
    const void *from;
    void *to;
    int64_t from_step, to_step, samples;
    const sgm_delta_section *sections;
    section_state *states;
} pass;

INLINE void run_fused(const pass *job, int count, bool is_wide)
{
    const pass own = *job;
    sgm_delta_section sections[FUSED];
    section_state z[FUSED];
    UNROLL
    for (int i = 0; i < count; i++) {
        sections[i] = own.sections[i];
        UNROLL
        for (int k = 0; k < 2 * HALVES; k++)
            z[i][k / HALVES][k % HALVES] = own.states[i][k / HALVES][k % HALVES];
    }
    for (int64_t t = 0; t < own.samples; t++) {
        UNROLL
        for (int64_t half = 0; half < HALVES; half++) {
            wide_vector x =
                is_wide ? ((const wide_vector *)own.from)[t * HALVES + half]
                        : load_wide((const real *)own.from + t * own.from_step + half * WIDE_LANES);
            UNROLL
            for (int i = 0; i < count; i++)
                RUN_SECTION(&sections[i], z[i][0][half], z[i][1][half], x);
            if (is_wide)
                ((wide_vector *)own.to)[t * HALVES + half] = x;
            else
                store_wide((real *)own.to + t * own.to_step + half * WIDE_LANES, x);
        }
    }
    UNROLL
    for (int i = 0; i < count; i++) {
        UNROLL
        for (int k = 0; k < 2 * HALVES; k++)
            own.states[i][k / HALVES][k % HALVES] = z[i][k / HALVES][k % HALVES];
    }
}

INLINE void run_pass(const pass *job, int count, bool is_wide)
{
    UNROLL
    for (int fused = 1; fused <= FUSED; fused++)
        if (count == fused)
            run_fused(job, fused, is_wide);
}

static void run_sections(const pass *job, int count)
{
    if (count <= FUSED) {
        run_pass(job, count, false);
        return;
    }
    wide_vector block[BLOCK * HALVES];
    for (int64_t i = 0; i < job->samples * HALVES; i++)
        block[i] = load_wide((const real *)job->from + i / HALVES * job->from_step +
                             i % HALVES * WIDE_LANES);
    for (int first = 0; first < count; first += FUSED) {
        const pass part = {block, block, .samples = job->samples, .sections = job->sections + first,
                           .states = job->states + first};
        run_pass(&part, (int)sgm_min(count - first, FUSED), true);
    }
    for (int64_t i = 0; i < job->samples * HALVES; i++)
        store_wide((real *)job->to + i / HALVES * job->to_step + i % HALVES * WIDE_LANES, block[i]);
}

/* One side of the lines. Spare lanes repeat others, and so store what those do. */
typedef struct side {
    real *lines[LINES];
    int64_t step;
    bool are_adjacent;
    bool are_in_runs; /* of neighbours that fill a step, as all channels of a stretch do */
    bool streams;
} side;

static side side_of(const void *const *lines, int count, int64_t step)
{
    const int64_t run = sgm_max(sgm_abs(step), 1);
    side own = {.step = step, .are_adjacent = lines[0] != NULL, .are_in_runs = lines[0] != NULL};
    for (int lane = 0, line = 0, place = 0; lane < LINES; lane++) {
        own.lines[lane] = (real *)lines[line];
        own.are_adjacent = own.are_adjacent && own.lines[lane] == own.lines[0] + lane;
        own.are_in_runs = own.are_in_runs && own.lines[lane] == own.lines[lane - place] + place;
        line = line + 1 < count ? line + 1 : 0;
        place = place + 1 < run ? place + 1 : 0;
    }
    return own;
}

/* Moves a square of LANES lines and samples, which are in runs of `run`, a power of two. */
INLINE void turn_square(const side *own, int64_t lane, int64_t t, real *instants, bool gathers,
                        int run)
{
    real *const *lines = own->lines + lane;
    const int64_t way = own->step > 0 ? 1 : -1;
    const bool streams = !gathers && run == 1 && own->streams;
    const int64_t lowest = run * (way > 0 ? t : -(t + LANES - 1));
    real *first = way > 0 ? instants : instants + (LANES - 1) * LINES;
    vector square[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++) {
        const real *samples = lines[i - i % run] + lowest + i % run * LANES;
        square[i] = load(gathers ? samples : first + i * way * LINES);
        if (!streams)
            prefetch(samples, way * AHEAD_BYTES);
    }
    UNROLL
    for (int i = 0; i < LANES; i += run)
        if (gathers)
            deinterleave(square + i, run);
    transpose_square(square);
    UNROLL
    for (int i = 0; i < LANES; i += run)
        if (!gathers)
            interleave(square + i, run);
    UNROLL
    for (int i = 0; i < LANES; i++) {
        real *samples = lines[i - i % run] + lowest + i % run * LANES;
        store_either(gathers ? first + i * way * LINES : samples, square[i], streams);
    }
}

/* Returns how many samples it has moved. */
INLINE int64_t turn_squares(const side *own, int64_t first, int64_t samples, real *instants,
                            bool gathers, int run)
{
    if (run > LANES || sgm_abs(own->step) != run || !own->are_in_runs)
        return 0;
    int64_t t = 0;
    for (; t + LANES <= samples; t += LANES)
        for (int64_t lane = 0; lane < LINES; lane += LANES)
            turn_square(own, lane, first + t, instants + t * LINES + lane, gathers, run);
    return t;
}

/* Other runs are copied an instant at a time. */
INLINE void copy_runs(const side *own, int64_t first, int64_t samples, real *instants, bool gathers)
{
    const int64_t step = own->step;
    for (int64_t lane = 0; lane < LINES; lane += sgm_abs(step)) {
        const int64_t count = sgm_min(sgm_abs(step), LINES - lane);
        real *run = own->lines[lane] + first * step;
        for (int64_t t = 0; t < samples; t++, run += step) {
            real *instant = instants + t * LINES + lane;
            store_first(gathers ? instant : run, load_first(gathers ? run : instant, count), count);
            prefetch(run, (step > 0 ? 1 : -1) * 2 * AHEAD_BYTES);
        }
    }
}

INLINE void turn(const side *own, int64_t first, int64_t samples, real *instants, bool gathers)
{
    const int64_t done = turn_squares(own, first, samples, instants, gathers, 1) +
                         turn_squares(own, first, samples, instants, gathers, 2) +
                         turn_squares(own, first, samples, instants, gathers, 4);
    const int64_t run = own->are_in_runs ? sgm_abs(own->step) : 0;
    if (done == 0 && run >= LEAST_COPIED_RUN && run <= LANES) {
        copy_runs(own, first, samples, instants, gathers);
        return;
    }
    for (int64_t t = done; t < samples; t++) {
        const int64_t at = (first + t) * own->step;
        UNROLL
        for (int lane = 0; lane < LINES; lane++) {
            if (gathers)
                instants[t * LINES + lane] = own->lines[lane][at];
            else
                /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the pass filled it */
                own->lines[lane][at] = instants[t * LINES + lane];
        }
    }
}

/* The processor does not foresee steps of many channels. */
static void fetch_next_run(const side *own, sgm_range block)
{
    for (int64_t t = block.begin; t < block.end; t++)
        prefetch_far(own->lines[0] + t * own->step,
                     SGM_IIR_RUN * own->step * (int64_t)sizeof(real));
}

/* Stores go past the caches if each is a whole cache line. Returns the samples before the first. */
static int64_t start_streaming(side *y)
{
    const uintptr_t phase = (uintptr_t)y->lines[0] % CACHE_LINE;
    y->streams = VECTOR_BYTES == CACHE_LINE && y->step == 1;
    for (int lane = 1; lane < LINES; lane++)
        y->streams = y->streams && (uintptr_t)y->lines[lane] % CACHE_LINE == phase;
    return y->streams ? (int64_t)((CACHE_LINE - phase) % CACHE_LINE / sizeof(real)) : 0;
}

static void filter_block(const sgm_delta *delta, const side *x, const side *y, sgm_range block,
                         section_state *states)
{
    _Alignas(VECTOR_BYTES) real instants[BLOCK * LINES];
    pass job = {instants, instants, LINES, LINES, sgm_range_size(block), delta->sections, states};
    if (x->are_adjacent) {
        job.from = x->lines[0] + block.begin * x->step;
        job.from_step = x->step;
        fetch_next_run(x, block);
    } else {
        turn(x, block.begin, job.samples, instants, true);
    }
    if (y->are_adjacent) {
        job.to = y->lines[0] + block.begin * y->step;
        job.to_step = y->step;
        fetch_next_run(y, block);
    }
    run_sections(&job, delta->count);
    if (y->lines[0] && !y->are_adjacent)
        turn(y, block.begin, job.samples, instants, false);
}

static void in_lanes(const sgm_delta *delta, const sgm_iir_lines *lines)
{
    const float_mode callers = flush_subnormals();
    const side x = side_of(lines->from, lines->count, lines->from_step);
    side y = side_of((const void *const *)lines->to, lines->count, lines->to_step);
    const int64_t head = lines->is_large ? start_streaming(&y) : 0;
    const int64_t each = 2 * (int64_t)delta->count;
    section_state states[SGM_MAX_SECTIONS];
    for (int lane = 0; lane < LINES; lane++) {
        const double *state = lines->states + lane % lines->count * each;
        for (int64_t k = 0; k < each; k++)
            states[k / 2][k % 2][lane / WIDE_LANES][lane % WIDE_LANES] = state[k];
    }
    for (int64_t t = head > 0 ? head - BLOCK : 0; t < lines->samples; t += BLOCK)
        filter_block(delta, &x, &y, (sgm_range){sgm_max(t, 0), sgm_min(t + BLOCK, lines->samples)},
                     states);
    if (y.streams)
        finish_streaming();
    for (int64_t k = 0; k < each; k++)
        for (int64_t lane = 0; lane < lines->count; lane++)
            lines->states[lane * each + k] =
                states[k / 2][k % 2][lane / WIDE_LANES][lane % WIDE_LANES];
    restore_float_mode(callers);
}

SGM_KERNELS(sgm_iir_kernels) = {LINES, in_lanes};
