/* One section's step, for the .simd.c files. */
#ifndef SGM_OPS_IIR_SECTION_H
#define SGM_OPS_IIR_SECTION_H

#include "ops/iir/cpu.h"
#include "simd/vector.h"

/* The sections whose states fit in registers. */
#define FUSED (VECTOR_REGISTERS / 16 + 2)

/* What is kept of a state, plus what is added. For float32 signals the sign is 0. */
#if SGM_REAL_BITS == 64
#define KEPT_PLUS(section, state, added) ((section)->sign * (state) + (added))
#else
#define KEPT_PLUS(section, state, added) (added)
#endif

/* Turns x into the section's output. It and the two states are doubles, or vectors of them. */
#define RUN_SECTION(section, z0, z1, x)                                                  \
    do {                                                                                 \
        const __typeof__(x) out = (section)->b0 * (x) + (z0);                            \
        (z0) = KEPT_PLUS(section, z0, (section)->p1 * (x) + (z1)) + (section)->q1 * out; \
        (z1) = (section)->q2 * out + KEPT_PLUS(section, z1, (section)->p2 * (x));        \
        (x) = out;                                                                       \
    } while (0)

#endif
