/* Powers of two are halved again and again, and other lengths are a convolution with a chirp. */
#include "support/fourier.h"

#include <math.h>
#include <stdlib.h>

#define TWO_PI 6.283185307179586476925286766559005768L

typedef struct number {
    exact re, im;
} number;

typedef struct tables {
    int64_t length, padded;
    number *roots, *chirp, *filter, *line, *spectrum;
} tables;

static number times(number a, number b)
{
    return (number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static number conjugate(number a)
{
    return (number){a.re, -a.im};
}

static number root(int64_t k, int64_t n)
{
    const exact angle = TWO_PI * (exact)(k % n) / (exact)n;
    return (number){cosl(angle), -sinl(angle)};
}

void turn(exact value[2], int64_t k, int64_t n)
{
    const number turned = times((number){value[0], value[1]}, root(k, n));
    value[0] = turned.re;
    value[1] = turned.im;
}

static void halve(const number *roots, const number *from, int64_t stride, int64_t count,
                  number *to)
{
    if (count == 1) {
        *to = *from;
        return;
    }
    const int64_t half = count / 2;
    halve(roots, from, 2 * stride, half, to);
    halve(roots, from + stride, 2 * stride, half, to + half);
    for (int64_t k = 0; k < half; k++) {
        const number even = to[k];
        const number odd = times(to[half + k], roots[k * stride]);
        to[k] = (number){even.re + odd.re, even.im + odd.im};
        to[half + k] = (number){even.re - odd.re, even.im - odd.im};
    }
}

static number *numbers(int64_t count)
{
    number *made = calloc((size_t)count + 1, sizeof *made);
    assert_non_null(made);
    return made;
}

static tables make_tables(int64_t length)
{
    const bool plain = (length & (length - 1)) == 0;
    const int64_t padded = plain ? length : (int64_t)2 << sgm_log2_up(length);
    tables own = {length, padded,          numbers(padded / 2), NULL,
                  NULL,   numbers(padded), numbers(padded)};
    for (int64_t k = 0; k < padded / 2; k++) {
        const number *earlier = k >= padded / 4 && k > 0 ? &own.roots[k - padded / 4] : NULL;
        own.roots[k] = earlier ? (number){earlier->im, -earlier->re} : root(k, padded);
    }
    if (plain)
        return own;
    own.chirp = numbers(length);
    own.filter = numbers(padded);
    for (int64_t k = 0; k < length; k++) {
        own.chirp[k] = root(k * k, 2 * length);
        own.line[k] = own.line[(padded - k) % padded] = conjugate(own.chirp[k]);
    }
    halve(own.roots, own.line, 1, padded, own.filter);
    return own;
}

/* From `line` into `spectrum`. */
static void transform_line(const tables *own)
{
    const number zero = {0, 0};
    for (int64_t k = 0; own->chirp && k < own->padded; k++)
        own->line[k] = k < own->length ? times(own->line[k], own->chirp[k]) : zero;
    halve(own->roots, own->line, 1, own->padded, own->spectrum);
    if (!own->chirp)
        return;
    for (int64_t k = 0; k < own->padded; k++)
        own->line[k] = conjugate(times(own->spectrum[k], own->filter[k]));
    halve(own->roots, own->line, 1, own->padded, own->spectrum);
    const number scale = {1 / (exact)own->padded, 0};
    for (int64_t k = 0; k < own->length; k++)
        own->spectrum[k] = times(times(conjugate(own->spectrum[k]), own->chirp[k]), scale);
}

void reference_dft(exact *values, int64_t outer, int64_t length, int64_t inner, bool inverse)
{
    const tables own = make_tables(length);
    const exact sign = inverse ? -1 : 1;
    for (int64_t line = 0; line < outer * inner; line++) {
        exact *first = values + 2 * (line / inner * length * inner + line % inner);
        for (int64_t k = 0; k < length; k++)
            own.line[k] = (number){first[2 * k * inner], sign * first[2 * k * inner + 1]};
        transform_line(&own);
        for (int64_t k = 0; k < length; k++) {
            first[2 * k * inner] = own.spectrum[k].re;
            first[2 * k * inner + 1] = sign * own.spectrum[k].im;
        }
    }
    free(own.roots);
    free(own.chirp);
    free(own.filter);
    free(own.line);
    free(own.spectrum);
}
