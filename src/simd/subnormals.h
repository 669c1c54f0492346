/* A value that decays ends among the subnormal numbers, where many processors are a hundred times
 * slower. Between these two calls they count as 0. The caller's mode and flags are then as before.
 */
#ifndef SGM_SIMD_SUBNORMALS_H
#define SGM_SIMD_SUBNORMALS_H

#include "simd/vector.h"

#if defined(__x86_64__)

#define FLUSH_TO_ZERO 0x8000U
#define SUBNORMALS_ARE_ZERO 0x40U

typedef unsigned float_mode;

INLINE float_mode flush_subnormals(void)
{
    const float_mode before = _mm_getcsr();
    _mm_setcsr(before | FLUSH_TO_ZERO | SUBNORMALS_ARE_ZERO);
    return before;
}

INLINE void restore_float_mode(float_mode before)
{
    __asm__ volatile("" ::: "memory");
    _mm_setcsr(before);
}

#else

#define FLUSH_TO_ZERO (UINT64_C(1) << 24)

typedef struct float_mode {
    uint64_t control, status;
} float_mode;

INLINE float_mode flush_subnormals(void)
{
    float_mode before;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(before.control), "=r"(before.status));
    __asm__ volatile("msr fpcr, %0" : : "r"(before.control | FLUSH_TO_ZERO) : "memory");
    return before;
}

INLINE void restore_float_mode(float_mode before)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                     :
                     : "r"(before.control), "r"(before.status)
                     : "memory");
}

#endif

#endif
