/* Complex arithmetic on LANES numbers at a time, which are two vectors: the real and the imaginary
 * parts, or the first and second half of interleaved numbers. */
#include "ops/complex/cpu.h"
#include "ops/complex/polar.h"

#define PREFETCH_BYTES 1024

typedef struct pair {
    vector first, second;
} pair;

/* An operand's run: where its two vectors are, and how far they move for each number. */
typedef struct cursor {
    real *first, *second;
    int64_t step;
} cursor;

typedef struct run {
    cursor a, b, y;
    real b_sign; /* of its imaginary part */
    bool streaming;
} run;

INLINE pair load_pair(cursor from, int64_t i)
{
    prefetch(from.first + i * from.step, PREFETCH_BYTES);
    prefetch(from.second + i * from.step, PREFETCH_BYTES);
    return (pair){load(from.first + i * from.step), load(from.second + i * from.step)};
}

INLINE vector interleaved_product(vector a, vector b, real b_sign)
{
    return a * real_parts(b) + swap_parts(a) * (imaginary_parts(b) * splat_pair(-b_sign, b_sign));
}

INLINE pair product(pair a, pair b, real b_sign, bool split)
{
    if (!split)
        return (pair){interleaved_product(a.first, b.first, b_sign),
                      interleaved_product(a.second, b.second, b_sign)};
    b.second *= b_sign;
    return (pair){a.first * b.first - a.second * b.second, a.first * b.second + a.second * b.first};
}

INLINE pair result_at(const run *own, int64_t i, sgm_complex_function function, bool split)
{
    const pair a = load_pair(own->a, i);
    if (function == SGM_COMPLEX_MULTIPLY)
        return product(a, load_pair(own->b, i), own->b_sign, split);
    if (function == SGM_COMPLEX_CONJUGATE)
        return split ? (pair){a.first, -a.second}
                     : (pair){a.first * splat_pair(1, -1), a.second * splat_pair(1, -1)};
    const vector x = split ? a.first : evens(a.first, a.second);
    const vector y = split ? a.second : odds(a.first, a.second);
    if (function == SGM_COMPLEX_POWER)
        return (pair){.first = x * x + y * y};
    return (pair){.first = function == SGM_COMPLEX_PHASE ? phase(x, y) : magnitude(x, y)};
}

INLINE void apply_function(run own, int64_t count, sgm_complex_function function, bool split)
{
    for (int64_t i = 0; i < count; i += LANES) {
        const pair y = result_at(&own, i, function, split);
        store_either(own.y.first + i * own.y.step, y.first, own.streaming);
        if (sgm_gives_complex(function))
            store_either(own.y.second + i * own.y.step, y.second, own.streaming);
    }
}

#define FUNCTION_CASE(function)                           \
    case function:                                        \
        if (work->split)                                  \
            apply_function(*own, count, function, true);  \
        else                                              \
            apply_function(*own, count, function, false); \
        break;

/* `count` is a multiple of LANES. */
static void apply_whole(const sgm_complex_work *work, const run *own, int64_t count)
{
    switch (work->function) {
        FUNCTION_CASE(SGM_COMPLEX_MULTIPLY)
        FUNCTION_CASE(SGM_COMPLEX_CONJUGATE)
        FUNCTION_CASE(SGM_COMPLEX_MAGNITUDE)
        FUNCTION_CASE(SGM_COMPLEX_POWER)
        FUNCTION_CASE(SGM_COMPLEX_PHASE)
    }
}

static cursor cursor_at(const sgm_view *parts, int64_t row, int64_t sample)
{
    real *first = sgm_view_at(&parts[0], row, sample);
    if (sgm_type_is_complex(parts->type))
        return (cursor){first, first + LANES, 2};
    return (cursor){first, sgm_view_at(&parts[1], row, sample), 1};
}

static cursor cursor_over(real *room, int64_t step)
{
    return (cursor){room, room + LANES, step};
}

static cursor moved(cursor from, int64_t count)
{
    return (cursor){from.first + count * from.step, from.second + count * from.step, from.step};
}

static void copy_numbers(cursor from, cursor to, int64_t count, bool both_parts)
{
    /* A step of 0 is a constant, which fills both its vectors. */
    const size_t bytes = (size_t)(from.step ? count * from.step : LANES) * sizeof(real);
    memcpy(to.first, from.first, bytes);
    if (from.step < 2 && both_parts)
        memcpy(to.second, from.second, bytes);
}

/* Fewer numbers than fill a vector go through a copy, so that nothing past them is touched. */
static void apply_few(const sgm_complex_work *work, const run *own, int64_t first, int64_t count)
{
    if (count == 0)
        return;
    real room[3][2 * LANES] = {{0}};
    const run copy = {cursor_over(room[0], own->a.step), cursor_over(room[1], own->b.step),
                      cursor_over(room[2], own->y.step), own->b_sign, false};
    copy_numbers(moved(own->a, first), copy.a, count, true);
    copy_numbers(moved(own->b, first), copy.b, count, true);
    apply_whole(work, &copy, LANES);
    copy_numbers(copy.y, moved(own->y, first), count, sgm_gives_complex(work->function));
}

static bool is_aligned(const real *address)
{
    return (uintptr_t)address % VECTOR_BYTES == 0;
}

static void apply_run(const sgm_complex_work *work, run own, int64_t count)
{
    int64_t first = 0;
    while (own.streaming && first < sgm_min(LANES - 1, count) &&
           !is_aligned(moved(own.y, first).first))
        first++;
    apply_few(work, &own, 0, first);
    const int64_t whole = (count - first) / LANES * LANES;
    run middle = {moved(own.a, first), moved(own.b, first), moved(own.y, first), own.b_sign, false};
    middle.streaming = own.streaming && is_aligned(middle.y.first) && is_aligned(middle.y.second);
    apply_whole(work, &middle, whole);
    apply_few(work, &own, first + whole, count - first - whole);
}

/* A broadcast b is the same for all of an instant's interleaved channels. */
static cursor repeated(cursor number, real *room)
{
    const bool split = number.step == 1;
    const real imaginary = split ? number.second[0] : number.first[1];
    store(room, split ? splat(number.first[0]) : splat_pair(number.first[0], imaginary));
    store(room + LANES, split ? splat(imaginary) : load(room));
    return cursor_over(room, 0);
}

static void apply(void *context, sgm_range rows, sgm_range samples, void *scratch)
{
    (void)scratch;
    const sgm_complex_work *work = context;
    const sgm_view *y = work->views[SGM_Y];
    /* In place, the lines are in the cache already. */
    const bool streaming = sgm_view_bytes(y) > SGM_STREAMING_BYTES && y->samples >= 16 * LANES &&
                           sgm_view_at(y, 0, 0) != sgm_view_at(work->views[SGM_A], 0, 0);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        run own = {
            cursor_at(work->views[SGM_A], row, samples.begin),
            cursor_at(work->views[SGM_B], row, samples.begin),
            cursor_at(y, row, samples.begin),
            work->conjugate ? -1 : 1,
            streaming,
        };
        real constant[2 * LANES];
        if (work->views[SGM_B][0].sample_stride == 0)
            own.b = repeated(own.b, constant);
        apply_run(work, own, sgm_range_size(samples));
    }
    if (streaming)
        finish_streaming();
}

SGM_KERNELS(sgm_complex_kernels) = {apply};
