/* Complex arithmetic: what the operation's files share. */
#ifndef SGM_COMPLEX_COMPLEX_H
#define SGM_COMPLEX_COMPLEX_H

#include "plan/operation.h"
#include "sigmill/complex.h"

enum {
    SGM_A,
    SGM_B,
    SGM_Y,
};

/* A piece as runs of adjacent elements. Whatever a function does not have repeats what it has: b is
 * a, and the second part of an interleaved or real operand is the first. */
typedef struct sgm_complex_work {
    sgm_complex_function function;
    bool conjugate, split;
    /* [operand][part]. All are planar, except that b may be constant along each run. */
    sgm_view views[3][2];
} sgm_complex_work;

sgm_complex_work sgm_complex_work_of(const sgm_problem *problem, const sgm_piece *piece);

static inline bool sgm_gives_complex(sgm_complex_function function)
{
    return function <= SGM_COMPLEX_CONJUGATE;
}

extern const sgm_candidate *const sgm_complex_cpu_candidates[];
extern const sgm_candidate *const sgm_complex_gpu_candidates[];
extern const char sgm_complex_kernel[];

#endif
