/* The CPU's kernel for complex arithmetic. */
#ifndef SGM_COMPLEX_CPU_H
#define SGM_COMPLEX_CPU_H

#include "ops/complex/complex.h"
#include "simd/isa.h"

typedef struct sgm_complex_kernels {
    /* An sgm_tile_function over the rows and samples of an sgm_complex_work. */
    void (*apply)(void *work, sgm_range rows, sgm_range samples, void *scratch);
} sgm_complex_kernels;

SGM_PICK_KERNELS(sgm_complex_kernels)

#endif
