/* What the files of the recursive filter share, and what its stages use. */
#ifndef SGM_OPS_IIR_H
#define SGM_OPS_IIR_H

#include "plan/operation.h"
#include "sigmill/iir.h"

/* A section whose a0 is 1. */
typedef struct sgm_biquad {
    double b0, b1, b2, a1, a2;
} sgm_biquad;

typedef struct sgm_iir {
    int count;
    sgm_biquad sections[SGM_MAX_SECTIONS];
    double steady[2 * SGM_MAX_SECTIONS]; /* SciPy's state under a constant input of 1 */
    int64_t margin;
    bool zero_phase, starts_steady;
    bool is_unstable; /* it never forgets, and its gains mean nothing */
    sgm_edge edge;
    int64_t padding;
} sgm_iir;

/* A causal piece's sizes[0] is the position where its state begins, or this if it never does. */
#define SGM_STATE_IS_GIVEN (-1)

static inline bool sgm_iir_continues(const sgm_piece *piece)
{
    return piece->input_position != piece->sizes[0];
}

/* A zero-phase piece goes forwards over `lead` samples of padding, the input and `trail` more, and
 * then back as far as its first output. */
typedef struct sgm_iir_span {
    int64_t lead, trail;
    sgm_range outputs; /* within the input */
} sgm_iir_span;

sgm_iir_span sgm_iir_span_of(const sgm_iir *iir, const sgm_piece *piece);

/* A channel's state takes this much with any candidate, though what it holds is the candidate's. */
static inline int64_t sgm_iir_state_bytes(int section_count)
{
    return section_count * (int64_t)sizeof(double[2]);
}

/* Turn one channel's state from SciPy's into that of a candidate, and back, in place. */
void sgm_iir_cpu_pack(const sgm_solver *solver, double *state);
void sgm_iir_cpu_unpack(const sgm_solver *solver, double *state);
void sgm_iir_gpu_pack(const sgm_solver *solver, double *state);
void sgm_iir_gpu_unpack(const sgm_solver *solver, double *state);

/* Checks options of this library's own size, and works out the filter for a precision. */
sgm_status sgm_iir_describe(const sgm_iir_options *options, sgm_type precision, sgm_iir *iir);

/* Sets the margin, once the sections are there. */
sgm_status sgm_iir_find_margin(sgm_iir *iir, sgm_type precision);

/* How far to each side a zero-phase output looks. */
static inline int64_t sgm_iir_reach(const sgm_iir *iir)
{
    return sgm_max(iir->margin, iir->padding);
}

double sgm_iir_operations(const sgm_iir *iir);

/* Whether float32 arithmetic would miss the usual accuracy. */
bool sgm_iir_wants_float64(const sgm_iir *iir);

/* The problem has one input and one output. */
sgm_status sgm_iir_problem(const sgm_array *input, const sgm_iir *iir, sgm_problem *problem);

/* Runs a causal plan of such a problem, and leaves each channel's state in `state`. That is also
 * where it starts, if it `continues`. */
sgm_status sgm_iir_run(const sgm_plan *plan, const sgm_call *call, sgm_buffer *state,
                       bool continues);

/* Wraps that plan, which it takes over, in one whose calls have states. */
sgm_status sgm_iir_plan_with_states(sgm_plan *filter, bool takes, bool gives, sgm_plan **plan);

extern const sgm_candidate *const sgm_iir_cpu_candidates[];
extern const sgm_candidate *const sgm_iir_gpu_candidates[];
extern const char sgm_iir_kernel[], sgm_iir_scan_kernel[], sgm_iir_finish_kernel[];

#endif
