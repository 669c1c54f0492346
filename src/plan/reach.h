/* What a local operation needs of its input, and what lies past that input's ends. */
#ifndef SGM_PLAN_REACH_H
#define SGM_PLAN_REACH_H

#include "base/view.h"
#include "sigmill/fir.h"

/* Output j lies at input j * down / up, rounded down, and depends on `before` samples before that
 * and `after` samples after it. */
typedef struct sgm_reach {
    int64_t before, after;
    int64_t up, down;
    sgm_edge edge;
} sgm_reach;

#define SGM_NO_REACH ((sgm_reach){.up = 1, .down = 1})

/* The names of the edge modes, in their order. */
#define SGM_EDGE_NAMES "zeros|nearest|reflect|mirror|odd"

/* The input that a non-empty range of outputs needs from a signal of `length` samples, with the
 * samples that fold into view at the ends. Those outputs are the same whether the edge mode is
 * applied to the signal or to this window alone, so kernels never learn of chunks. */
sgm_range sgm_reach_window(const sgm_reach *reach, sgm_range outputs, int64_t length);

/* The first input that the outputs from `output` on may need, however soon the signal ends. */
int64_t sgm_reach_oldest(const sgm_reach *reach, int64_t output);

/* How many outputs the first `inputs` samples settle, if more may follow. */
int64_t sgm_reach_settled(const sgm_reach *reach, int64_t inputs);

/* How many inputs settle the first `outputs`, which is positive. */
int64_t sgm_reach_settling(const sgm_reach *reach, int64_t outputs);

/* The most input that can wait for outputs that it does not settle yet. */
int64_t sgm_reach_backlog(const sgm_reach *reach);

/* The outputs of a whole signal. */
int64_t sgm_reach_length(const sgm_reach *reach, int64_t inputs);

/* Fills `to` with the samples of `signal` from `first` on, which may lie outside it. Both are real
 * floating-point host views with the same rows. plan/edges.fragment does this for kernels. */
void sgm_read_with_edges(const sgm_view *signal, sgm_edge edge, int64_t first, const sgm_view *to);

#endif
