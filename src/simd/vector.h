/* Vectors, for the .simd.c files. Each of those is compiled once for every instruction set
 * (SGM_ISA) and precision (SGM_REAL_BITS), and is written in terms of `real`, `vector` and LANES.
 */
#ifndef SGM_SIMD_VECTOR_H
#define SGM_SIMD_VECTOR_H

#include "simd/isa.h"

#include <math.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define INTRINSIC(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#define INTRINSIC(name) _mm256_##name
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#define INTRINSIC(name) _mm_##name
#else
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#endif

/* Without a fused multiply-add, each product takes a register on its way to a sum. */
#if defined(__x86_64__) && !defined(__FMA__)
#define HAS_FMA 0
#else
#define HAS_FMA 1
#endif

#if SGM_REAL_BITS == 32
typedef float real;
typedef int32_t lane_int;
#define REAL_TYPE SGM_F32
#define REAL_INTRINSIC(name) INTRINSIC(name##_ps)
#else
typedef double real;
typedef int64_t lane_int;
#define REAL_TYPE SGM_F64
#define REAL_INTRINSIC(name) INTRINSIC(name##_pd)
#endif

#define LANES (VECTOR_BYTES * 8L / SGM_REAL_BITS)

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));

/* What comparing vectors gives: all ones in the lanes where it holds. */
typedef lane_int vector_mask __attribute__((vector_size(VECTOR_BYTES)));

#define SGM_KERNELS_NAMED(type, isa, bits) const type type##_##isa##_##bits
#define SGM_KERNELS_EXPANDED(type, isa, bits) SGM_KERNELS_NAMED(type, isa, bits)

/* Begins the definition of this compilation's table of kernels; see SGM_PICK_KERNELS. */
#define SGM_KERNELS(type) SGM_KERNELS_EXPANDED(type, SGM_ISA, SGM_REAL_BITS)

/* With constant arguments and UNROLL, one body gives several kernels whose arrays are registers. */
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 64")
#endif

/* F(lane, ...) for each lane, apart by commas. */
#define LANES_2(F, i, ...) F(i, __VA_ARGS__), F((i) + 1, __VA_ARGS__)
#define LANES_4(F, i, ...) LANES_2(F, i, __VA_ARGS__), LANES_2(F, (i) + 2, __VA_ARGS__)
#define LANES_8(F, i, ...) LANES_4(F, i, __VA_ARGS__), LANES_4(F, (i) + 4, __VA_ARGS__)
#define LANES_16(F, i, ...) LANES_8(F, i, __VA_ARGS__), LANES_8(F, (i) + 8, __VA_ARGS__)
#if LANES == 2
#define EACH_LANE(F, ...) LANES_2(F, 0, __VA_ARGS__)
#elif LANES == 4
#define EACH_LANE(F, ...) LANES_4(F, 0, __VA_ARGS__)
#elif LANES == 8
#define EACH_LANE(F, ...) LANES_8(F, 0, __VA_ARGS__)
#else
#define EACH_LANE(F, ...) LANES_16(F, 0, __VA_ARGS__)
#endif

/* Lane i of the result is lane F(i, ...) of a and b laid end to end. */
#ifdef __clang__
#define SHUFFLE(a, b, F, ...) __builtin_shufflevector(a, b, EACH_LANE(F, __VA_ARGS__))
#else
#define SHUFFLE(a, b, F, ...) __builtin_shuffle(a, b, (vector_mask){EACH_LANE(F, __VA_ARGS__)})
#endif

#define LANE_SAME(i, value) (value)
#define LANE_COUNTING(i, first) ((first) + (i))
#define LANE_ALTERNATE(i, first) ((first) + 2 * (i))
#define LANE_PARTNER(i, bit) ((i) ^ (bit))
#define LANE_OF_PAIR(i, part) ((i) / 2 * 2 + (part))
#define LANE_BACKWARDS(i, last) ((last) - (i))
#define LANE_ZIPPED(i, first) ((first) + (i) / 2 + (i) % 2 * LANES)

/* Loads and stores need no alignment beyond that of `real`. */
INLINE vector load(const real *from)
{
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(real *to, vector value)
{
    memcpy(to, &value, sizeof value);
}

INLINE vector load_int16(const int16_t *from)
{
    typedef int16_t narrow __attribute__((vector_size(LANES * 2)));
    typedef int32_t wide __attribute__((vector_size(LANES * 4)));
    narrow value;
    memcpy(&value, from, sizeof value);
    /* GCC widens in halves when left to itself. */
#if defined(__AVX2__) && SGM_REAL_BITS == 32 && LANES == 16
    const wide widened = (wide)_mm512_cvtepi16_epi32((__m256i)value);
#elif defined(__AVX2__) && SGM_REAL_BITS == 32
    const wide widened = (wide)_mm256_cvtepi16_epi32((__m128i)value);
#else
    const wide widened = __builtin_convertvector(value, wide);
#endif
    return __builtin_convertvector(widened, vector);
}

/* For whole numbers within int16's range. */
INLINE void store_int16(int16_t *to, vector value)
{
    typedef int16_t narrow __attribute__((vector_size(LANES * 2)));
    typedef int32_t wide __attribute__((vector_size(LANES * 4)));
    const wide whole = __builtin_convertvector(value, wide);
#if defined(__AVX2__) && SGM_REAL_BITS == 32 && LANES == 16
    const __m256i packed = _mm512_cvtepi32_epi16((__m512i)whole);
#elif defined(__AVX2__) && SGM_REAL_BITS == 32
    const __m128i packed = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)whole),
                                           _mm256_extracti128_si256((__m256i)whole, 1));
#else
    const narrow packed = __builtin_convertvector(whole, narrow);
#endif
    memcpy(to, &packed, sizeof(narrow));
}

/* float64 in a whole vector, whatever the precision. */
#define WIDE_LANES (VECTOR_BYTES / 8L)
typedef double wide_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real wide_vector_reals __attribute__((vector_size(WIDE_LANES * sizeof(real))));

INLINE wide_vector load_wide(const real *from)
{
    wide_vector_reals value;
    memcpy(&value, from, sizeof value);
#if defined(__AVX2__) && SGM_REAL_BITS == 32
    return INTRINSIC(cvtps_pd)(value);
#else
    return __builtin_convertvector(value, wide_vector);
#endif
}

INLINE void store_wide(real *to, wide_vector value)
{
    const wide_vector_reals rounded = __builtin_convertvector(value, wide_vector_reals);
    memcpy(to, &rounded, sizeof rounded);
}

/* Stores past the caches, which saves reading the line first. `to` is a multiple of VECTOR_BYTES,
 * and finish_streaming() comes before another thread reads it. */
INLINE void store_streaming(real *to, vector value)
{
#if defined(__x86_64__)
    REAL_INTRINSIC(stream)(to, value);
#else
    store(to, value);
#endif
}

INLINE void store_either(real *to, vector value, bool streaming)
{
    if (streaming)
        store_streaming(to, value);
    else
        store(to, value);
}

INLINE void finish_streaming(void)
{
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

/* `bytes` may lead outside the array. */
INLINE void prefetch(const void *near, int64_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)near + (uintptr_t)bytes)); // NOLINT(*-int-to-ptr)
}

/* The same, but only as far as the second cache. */
INLINE void prefetch_far(const void *near, int64_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)near + (uintptr_t)bytes), 0, 2);
}

/* Keeps a loaded vector in a register; GCC otherwise loads it again for each use. */
INLINE vector in_register(vector value)
{
#if defined(__x86_64__)
    __asm__("" : "+v"(value));
#endif
    return value;
}

INLINE vector splat(real value)
{
    return (vector){EACH_LANE(LANE_SAME, value)};
}

INLINE vector_mask lane_numbers(void)
{
    return (vector_mask){EACH_LANE(LANE_COUNTING, 0)};
}

INLINE vector_mask first_lanes(int64_t count)
{
    return lane_numbers() < (lane_int)count;
}

INLINE vector choose(vector_mask mask, vector yes, vector no)
{
    return (vector)((mask & (vector_mask)yes) | (~mask & (vector_mask)no));
}

/* These two touch only the first `count` values, 1 to LANES. The other lanes load as zeros. */
INLINE vector load_first(const real *from, int64_t count)
{
#if defined(__AVX512F__)
    return REAL_INTRINSIC(maskz_loadu)((1U << count) - 1, from);
#elif defined(__AVX2__)
    return REAL_INTRINSIC(maskload)(from, (__m256i)first_lanes(count));
#else
    vector value = {0};
    UNROLL
    for (int i = 0; i < LANES; i++)
        value[i] = i < count ? from[i] : 0;
    return value;
#endif
}

INLINE void store_first(real *to, vector value, int64_t count)
{
#if defined(__AVX512F__)
    REAL_INTRINSIC(mask_storeu)(to, (1U << count) - 1, value);
#else
    UNROLL
    for (int i = 0; i < LANES; i++)
        if (i < count)
            to[i] = value[i];
#endif
}

/* The vector at index `at` of an array that ends at `end`, and goes on with zeros. */
INLINE vector load_before(const real *array, int64_t at, int64_t end)
{
    if (__builtin_expect(at + LANES <= end, 1))
        return load(array + at);
    return at < end ? load_first(array + at, end - at) : splat(0);
}

INLINE void store_before(real *array, int64_t at, int64_t end, vector value)
{
    if (__builtin_expect(at + LANES <= end, 1))
        store(array + at, value);
    else if (at < end)
        store_first(array + at, value, end - at);
}

/* These two return `kept` where `value` is NaN. */
INLINE vector lesser(vector kept, vector value)
{
#if defined(__x86_64__)
    return REAL_INTRINSIC(min)(value, kept);
#else
    return choose(value < kept, value, kept);
#endif
}

INLINE vector greater(vector kept, vector value)
{
#if defined(__x86_64__)
    return REAL_INTRINSIC(max)(value, kept);
#else
    return choose(value > kept, value, kept);
#endif
}

/* To the nearest whole number, and the even one of two. */
INLINE vector round_even(vector value)
{
#if defined(__AVX512F__)
    return REAL_INTRINSIC(roundscale)(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif defined(__AVX2__)
    return REAL_INTRINSIC(round)(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    /* From this size on there are only whole numbers, so adding it rounds. */
    const vector large = splat(SGM_REAL_BITS == 32 ? 0x1p23 : 0x1p52);
    const vector shift = choose(value < 0, -large, large);
    return choose((value > -large) & (value < large), (value + shift) - shift, value);
#endif
}

INLINE vector absolute(vector value)
{
    return (vector)((vector_mask)value & ~(vector_mask)splat(-0.0F));
}

/* Unlike value < 0, this also holds for -0. */
INLINE vector_mask sign_is_set(vector value)
{
    return (vector_mask)value < 0;
}

INLINE vector_mask is_nan(vector value)
{
    return value != value; // NOLINT(misc-redundant-expression)
}

INLINE vector square_root(vector value)
{
#if defined(__x86_64__)
    return REAL_INTRINSIC(sqrt)(value);
#elif SGM_REAL_BITS == 32
    return vsqrtq_f32(value);
#else
    return vsqrtq_f64(value);
#endif
}

/* For vectors of complex numbers: the same one in each pair of lanes; each with its parts
 * exchanged; and each with its real or its imaginary part twice. */
INLINE vector splat_pair(real first, real second)
{
    return SHUFFLE(splat(first), splat(second), LANE_ZIPPED, 0);
}

INLINE vector swap_parts(vector value)
{
    return SHUFFLE(value, value, LANE_PARTNER, 1);
}

INLINE vector real_parts(vector value)
{
    return SHUFFLE(value, value, LANE_OF_PAIR, 0);
}

INLINE vector imaginary_parts(vector value)
{
    return SHUFFLE(value, value, LANE_OF_PAIR, 1);
}

/* Lane i of the result is lane places[i]; one instruction where `places` folds to a constant. */
INLINE vector permute(vector value, vector_mask places)
{
#ifdef __clang__
    vector result = value;
    UNROLL
    for (int i = 0; i < LANES; i++)
        result[i] = value[places[i]];
    return result;
#else
    return __builtin_shuffle(value, places);
#endif
}

INLINE vector reversed(vector value)
{
    return SHUFFLE(value, value, LANE_BACKWARDS, LANES - 1);
}

/* a0 a2 ... b0 b2 ..., and a1 a3 ... b1 b3 ... */
INLINE vector evens(vector a, vector b)
{
    return SHUFFLE(a, b, LANE_ALTERNATE, 0);
}

INLINE vector odds(vector a, vector b)
{
    return SHUFFLE(a, b, LANE_ALTERNATE, 1);
}

/* The first and second halves of a0 b0 a1 b1 ... */
INLINE vector zip_low(vector a, vector b)
{
    return SHUFFLE(a, b, LANE_ZIPPED, 0);
}

INLINE vector zip_high(vector a, vector b)
{
    return SHUFFLE(a, b, LANE_ZIPPED, LANES / 2);
}

/* Interleaved channels seldom fill whole vectors. This is the fewest instants that, laid end to
 * end, fill them to nine tenths or more. */
static inline int64_t instants_to_fill_vectors(int64_t channels)
{
    int64_t instants = 1;
    for (;; instants++) {
        const int64_t used = instants * channels;
        const int64_t vectors = (used + LANES - 1) / LANES;
        if (used >= LANES && 10 * used >= 9 * vectors * LANES)
            return instants;
    }
}

#endif
