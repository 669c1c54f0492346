/* The instruction sets that CPU kernels are compiled for, and picking among them. */
#ifndef SGM_SIMD_ISA_H
#define SGM_SIMD_ISA_H

#include "sigmill/array.h"

/* X(name, ...) for each instruction set of this architecture, the best first. cmake/library.cmake
 * has the same names, with their compiler flags. */
#if defined(__x86_64__)
#define SGM_FOR_EACH_ISA(X, ...) X(avx512, __VA_ARGS__) X(avx2, __VA_ARGS__) X(sse2, __VA_ARGS__)
#define SGM_ISA_COUNT 3
#else
#define SGM_FOR_EACH_ISA(X, ...) X(neon, __VA_ARGS__)
#define SGM_ISA_COUNT 1
#endif

/* An output larger than this will have left the caches before anyone reads it, so it is better
 * stored past them. */
#define SGM_STREAMING_BYTES ((int64_t)16 << 20)

const char *sgm_isa_name(int isa);

/* Whether this processor, and its operating system, can run it. */
bool sgm_isa_works(int isa);

/* The processor's own name. */
void sgm_processor_name(char *name, size_t size);

#define SGM_DECLARE_KERNELS_FOR(isa, type) extern const type type##_##isa##_32, type##_##isa##_64;
#define SGM_LIST_KERNELS_FOR(isa, type) {&type##_##isa##_32, &type##_##isa##_64},

/* Given a struct of function pointers that a .simd.c file fills with SGM_KERNELS(type), defines
 * type_for(isa, precision), which returns the one compiled for these. */
#define SGM_PICK_KERNELS(type)                                          \
    SGM_FOR_EACH_ISA(SGM_DECLARE_KERNELS_FOR, type)                     \
    static inline const type *type##_for(int isa, sgm_type precision)   \
    {                                                                   \
        static const type *const all[SGM_ISA_COUNT][2] = {              \
            SGM_FOR_EACH_ISA(SGM_LIST_KERNELS_FOR, type)};              \
        return all[isa][precision == SGM_F64 || precision == SGM_C128]; \
    }

#endif
