/* Pointwise functions of LANES samples at a time. */
#include "ops/complex/polar.h"
#include "ops/pointwise/cpu.h"

#define PREFETCH_BYTES 1024

typedef struct number {
    vector real, imaginary;
} number;

/* What a loop is compiled for. */
typedef struct form {
    sgm_pointwise_function function;
    bool complex_input;
    bool whole; /* it takes only full vectors, away from the signal's ends */
} form;

/* A run, with its constants in registers. */
typedef struct run {
    sgm_pointwise_run given;
    vector low, high;
    number start;
} run;

INLINE vector load_part(const real *from, int64_t at, int64_t end, form kind)
{
    return kind.whole ? load(from + at) : load_before(from, at, end);
}

/* Elements i to `end` of the run, or those `shift` elements away. */
INLINE number load_number(const run *own, int64_t shift, int64_t i, int64_t end, form kind)
{
    const real *x = own->given.x;
    if (!kind.complex_input)
        return (number){load_part(x + shift, i, end, kind), splat(0)};
    const vector first = load_part(x + 2 * shift, 2 * i, 2 * end, kind);
    const vector second = load_part(x + 2 * shift, 2 * i + LANES, 2 * end, kind);
    return (number){evens(first, second), odds(first, second)};
}

INLINE number product(number a, number b)
{
    return (number){a.real * b.real - a.imaginary * b.imaginary,
                    a.real * b.imaginary + a.imaginary * b.real};
}

INLINE number mixed(const run *own, number x, int64_t i, int64_t end, form kind)
{
    const real *table = own->given.oscillator;
    const number turned =
        product(own->start, (number){load_part(table, i, end, kind),
                                     load_part(table + SGM_OSCILLATOR_BLOCK, i, end, kind)});
    return kind.complex_input ? product(x, turned)
                              : (number){x.real * turned.real, x.real * turned.imaginary};
}

/* Without the test for zero, its signs would make the angle pi in half the cases. */
INLINE vector angle_between(number before, number x)
{
    const number turn = product(x, (number){before.real, -before.imaginary});
    return choose((turn.real == 0) & (turn.imaginary == 0), splat(0),
                  phase(turn.real, turn.imaginary));
}

/* The sample just past an end of the signal, from the one at the end and the one inside it. */
INLINE vector beyond(sgm_edge edge, vector end, vector inner)
{
    if (edge == SGM_EDGE_ZEROS)
        return splat(0);
    return edge == SGM_EDGE_ODD ? end + end - inner : edge == SGM_EDGE_MIRROR ? inner : end;
}

INLINE vector energy(const run *own, vector before, vector x, vector after, form kind)
{
    if (kind.whole)
        return x * x - before * after;
    const sgm_edge edge = own->given.parameters->reach.edge;
    return x * x - (own->given.at_start ? beyond(edge, x, after) : before) *
                       (own->given.at_end ? beyond(edge, x, before) : after);
}

INLINE vector with_neighbours(const run *own, number x, int64_t i, int64_t end, form kind)
{
    const number before = load_number(own, own->given.before, i, end, kind);
    if (kind.function == SGM_POINTWISE_FM)
        return !kind.whole && own->given.at_start ? splat(0) : angle_between(before, x);
    const number after = load_number(own, own->given.after, i, end, kind);
    const vector first = energy(own, before.real, x.real, after.real, kind);
    if (!kind.complex_input)
        return first;
    return first + energy(own, before.imaginary, x.imaginary, after.imaginary, kind);
}

INLINE vector real_result(const run *own, number x, int64_t i, int64_t end, form kind)
{
    switch (kind.function) {
    case SGM_POINTWISE_ABS:
        return kind.complex_input ? magnitude(x.real, x.imaginary) : absolute(x.real);
    case SGM_POINTWISE_REAL:
        return x.real;
    case SGM_POINTWISE_IMAG:
        return x.imaginary;
    case SGM_POINTWISE_ANGLE:
        return phase(x.real, x.imaginary);
    case SGM_POINTWISE_CLIP:
        return choose(x.real < own->low, own->low, choose(x.real > own->high, own->high, x.real));
    default:
        return with_neighbours(own, x, i, end, kind);
    }
}

INLINE void store_part(const run *own, int64_t at, int64_t end, vector value, form kind)
{
    if (kind.whole)
        store_either((real *)own->given.y + at, value, own->given.streaming);
    else
        store_before(own->given.y, at, end, value);
}

INLINE void apply_range(const sgm_pointwise_run *given, sgm_range range, form kind)
{
    const run own = {*given,
                     splat((real)given->parameters->low),
                     splat((real)given->parameters->high),
                     {splat((real)given->start[0]), splat((real)given->start[1])}};
    for (int64_t i = range.begin; i < range.end; i += LANES) {
        for (int part = 0; part <= kind.complex_input; part++)
            prefetch((const real *)own.given.x + (1 + kind.complex_input) * i,
                     PREFETCH_BYTES + part * VECTOR_BYTES);
        const number x = load_number(&own, 0, i, range.end, kind);
        if (kind.function != SGM_POINTWISE_MIX) {
            store_part(&own, i, range.end, real_result(&own, x, i, range.end, kind), kind);
            continue;
        }
        const number y = mixed(&own, x, i, range.end, kind);
        store_part(&own, 2 * i, 2 * range.end, zip_low(y.real, y.imaginary), kind);
        store_part(&own, 2 * i + LANES, 2 * range.end, zip_high(y.real, y.imaginary), kind);
    }
}

/* One loop for all functions, since it sees only a run's ends. */
static void apply_carefully(const sgm_pointwise_run *given, sgm_range range)
{
    if (range.end > range.begin)
        apply_range(given, range, (form){given->parameters->function, given->complex_input, false});
}

#define FUNCTION_CASE(function)                                       \
    case function:                                                    \
        if (given->complex_input)                                     \
            apply_range(given, range, (form){function, true, true});  \
        else                                                          \
            apply_range(given, range, (form){function, false, true}); \
        break;

static void apply_whole(const sgm_pointwise_run *given, sgm_range range)
{
    switch (given->parameters->function) {
        FUNCTION_CASE(SGM_POINTWISE_ABS)
        FUNCTION_CASE(SGM_POINTWISE_REAL)
        FUNCTION_CASE(SGM_POINTWISE_IMAG)
        FUNCTION_CASE(SGM_POINTWISE_ANGLE)
        FUNCTION_CASE(SGM_POINTWISE_CLIP)
        FUNCTION_CASE(SGM_POINTWISE_MIX)
        FUNCTION_CASE(SGM_POINTWISE_FM)
        FUNCTION_CASE(SGM_POINTWISE_TEAGER)
    }
}

static void apply(const sgm_pointwise_run *given)
{
    const sgm_pointwise_function function = given->parameters->function;
    if (sgm_has_neighbours(function) && (given->at_start || given->at_end)) {
        apply_carefully(given, (sgm_range){0, given->count});
        return;
    }
    const int64_t size = (function == SGM_POINTWISE_MIX ? 2 : 1) * (int64_t)sizeof(real);
    const int64_t unaligned = (int64_t)(-(uintptr_t)given->y % VECTOR_BYTES);
    sgm_pointwise_run own = *given;
    own.streaming = given->streaming && unaligned % size == 0;
    const int64_t first = own.streaming ? sgm_min(unaligned / size, own.count) : 0;
    const int64_t end = first + (own.count - first) / LANES * LANES;
    apply_carefully(&own, (sgm_range){0, first});
    apply_whole(&own, (sgm_range){first, end});
    apply_carefully(&own, (sgm_range){end, own.count});
}

static void finish(void)
{
    finish_streaming();
}

SGM_KERNELS(sgm_pointwise_kernels) = {apply, finish};
