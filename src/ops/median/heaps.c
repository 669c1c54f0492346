/* The running median of any width, a sample at a time. One heap holds the lesser half of the window
 * with the median on top, and another the greater half, negated. */
#include "ops/median/cpu.h"

#include <math.h>

#define BLOCK_SAMPLES 1024

typedef struct node {
    double value;
    int64_t slot; /* in the window, which is a ring */
} node;

typedef struct window {
    node *nodes;     /* the lesser heap, and then the greater one */
    int32_t *places; /* of each slot among the nodes */
    int64_t width, lesser_size;
    int64_t next_slot, spoiled_for; /* and how many more steps a NaN stays */
} window;

static void put(const window *state, int64_t place, node item)
{
    state->nodes[place] = item;
    state->places[item.slot] = (int32_t)place;
}

/* Puts an item at a place, and then moves it up or down until its heap is in order. */
static void settle(const window *state, int64_t place, node item)
{
    const int64_t top = place < state->lesser_size ? 0 : state->lesser_size;
    const int64_t size = top == 0 ? state->lesser_size : state->width - top;
    const node *heap = state->nodes + top;
    int64_t i = place - top;
    for (; i > 0 && heap[(i - 1) / 2].value < item.value; i = (i - 1) / 2)
        put(state, top + i, heap[(i - 1) / 2]);
    for (int64_t child = 2 * i + 1; child < size; i = child, child = 2 * i + 1) {
        child += child + 1 < size && heap[child + 1].value > heap[child].value;
        if (heap[child].value <= item.value)
            break;
        put(state, top + i, heap[child]);
    }
    put(state, top + i, item);
}

/* Replaces the oldest value, and returns the median. */
static double step(window *state, double value)
{
    state->spoiled_for = isnan(value) ? state->width : state->spoiled_for - 1;
    value = isnan(value) ? 0 : value;
    const int64_t place = state->places[state->next_slot];
    settle(state, place, (node){place < state->lesser_size ? value : -value, state->next_slot});
    state->next_slot = state->next_slot + 1 < state->width ? state->next_slot + 1 : 0;

    const node lesser = state->nodes[0];
    if (state->width > 1 && lesser.value > -state->nodes[state->lesser_size].value) {
        const node greater = state->nodes[state->lesser_size];
        settle(state, 0, (node){-greater.value, greater.slot});
        settle(state, state->lesser_size, (node){-lesser.value, lesser.slot});
    }
    return state->spoiled_for > 0 ? NAN : state->nodes[0].value;
}

static void filter_row(const sgm_median_job *job, int64_t row, sgm_range outputs, void *scratch)
{
    node *nodes = (node *)((double *)scratch + BLOCK_SAMPLES);
    window state = {nodes, (int32_t *)(nodes + job->width), job->width, job->width / 2 + 1, 0, 0};
    for (int64_t i = 0; i < job->width; i++)
        put(&state, i, (node){0, i});
    const sgm_view x =
        sgm_view_part(job->x, (sgm_range){row, row + 1}, (sgm_range){0, job->x->samples});
    sgm_view block = sgm_view_packed(&x, SGM_PLANAR, scratch);
    /* Each sample is the last of an output's window. */
    for (int64_t first = outputs.begin - job->width + 1; first < outputs.end;
         first += BLOCK_SAMPLES) {
        block.samples = sgm_min(BLOCK_SAMPLES, outputs.end - first);
        sgm_read_with_edges(&x, job->edge, job->first_input + first + job->width - 1, &block);
        for (int64_t i = 0; i < block.samples; i++) {
            const double median =
                step(&state, x.type == SGM_F32 ? ((float *)scratch)[i] : ((double *)scratch)[i]);
            if (first + i >= outputs.begin && x.type == SGM_F32)
                *(float *)sgm_view_at(job->y, row, first + i) = (float)median;
            else if (first + i >= outputs.begin)
                *(double *)sgm_view_at(job->y, row, first + i) = median;
        }
    }
}

void sgm_median_by_heaps(void *context, sgm_range rows, sgm_range outputs, void *scratch)
{
    for (int64_t row = rows.begin; row < rows.end; row++)
        filter_row(context, row, outputs, scratch);
}

int64_t sgm_median_heaps_scratch(int64_t width)
{
    return BLOCK_SAMPLES * (int64_t)sizeof(double) +
           width * (int64_t)(sizeof(node) + sizeof(int32_t));
}
