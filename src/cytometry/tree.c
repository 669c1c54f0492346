/* PeacoQC's fifth step: an isolation tree, whose largest leaf holds the good bins. */
#include "base/memory.h"
#include "cytometry/run.h"

#include <math.h>

/* A node of fewer bins is a leaf. */
#define LEAST_BINS_TO_SPLIT 4

typedef struct entry {
    double value;
    int64_t bin;
} entry;

typedef struct tree {
    sgm_qc_run *run;
    sgm_peacoqc_node *nodes;
    double limit;
    entry *sorted;    /* [columns, bins] */
    int64_t *node_of; /* for each bin */
    double *values;   /* one column of one node, sorted */
    double *tails;    /* the deviation of those from each index on */
} tree;

/* Welford's sums, which are exactly 0 for equal values. In long double they round as R's do. */
typedef struct spread {
    int64_t count;
    long double mean, squares;
} spread;

static double deviation_with(spread *own, double value)
{
    const long double step = value - own->mean;
    own->mean += step / ++own->count;
    own->squares += step * (value - own->mean);
    return own->count > 1 ? sqrt((double)(own->squares / (own->count - 1))) : 0;
}

static int compare_entries(const void *a, const void *b)
{
    const double first = ((const entry *)a)->value;
    const double second = ((const entry *)b)->value;
    return (first > second) - (first < second);
}

static void sort_columns(const tree *own)
{
    const int64_t bins = own->run->result.bin_count;
    for (int64_t c = 0; c < own->run->result.column_count; c++) {
        entry *column = own->sorted + c * bins;
        for (int64_t j = 0; j < bins; j++)
            column[j] = (entry){own->run->columns[c].peaks[j], j};
        qsort(column, (size_t)bins, sizeof *column, compare_entries);
    }
}

typedef struct cut {
    int64_t column;
    double value, gain;
} cut;

/* The last of the column's best cuts; its gain is minus infinity if the column is constant. */
static cut best_cut_in(const tree *own, int64_t node, int64_t column)
{
    const int64_t bins = own->run->result.bin_count;
    const entry *sorted = own->sorted + column * bins;
    int64_t count = 0;
    for (int64_t j = 0; j < bins; j++)
        if (own->node_of[sorted[j].bin] == node)
            own->values[count++] = sorted[j].value;
    spread right = {0};
    for (int64_t i = count - 1; i >= 0; i--)
        own->tails[i] = deviation_with(&right, own->values[i]);

    cut best = {column, NAN, -INFINITY};
    spread left = {0};
    for (int64_t i = 0; i + 1 < count && own->tails[0] > 0; i++) {
        const double sides = deviation_with(&left, own->values[i]) + own->tails[i + 1];
        const double gain = 1 - sides / (2 * own->tails[0]);
        if (gain >= best.gain)
            best = (cut){column, own->values[i], gain};
    }
    return best;
}

static void split(tree *own, int64_t node, cut best)
{
    sgm_peacoqc_result *result = &own->run->result;
    const double *peaks = result->columns[best.column].peaks;
    sgm_peacoqc_node *parent = &own->nodes[node];
    int64_t right = 0;
    for (int64_t j = 0; j < result->bin_count; j++)
        right += own->node_of[j] == node && peaks[j] > best.value;
    if (right == 0)
        return;
    const int64_t child = result->node_count;
    for (int64_t j = 0; j < result->bin_count; j++)
        if (own->node_of[j] == node)
            own->node_of[j] = child + (peaks[j] > best.value);
    const int64_t depth = parent->depth;
    const int64_t bins = parent->bin_count;
    *parent = (sgm_peacoqc_node){depth, bins, child, best.column, best.value, best.gain};
    own->nodes[child] = (sgm_peacoqc_node){depth + 1, bins - right, -1, -1, NAN, NAN};
    own->nodes[child + 1] = (sgm_peacoqc_node){depth + 1, right, -1, -1, NAN, NAN};
    result->node_count += 2;
    own->limit = best.gain;
}

static void grow(tree *own)
{
    sgm_peacoqc_result *result = &own->run->result;
    own->nodes[result->node_count++] = (sgm_peacoqc_node){0, result->bin_count, -1, -1, NAN, NAN};
    for (int64_t node = 0; node < result->node_count; node++) {
        if (own->nodes[node].bin_count < LEAST_BINS_TO_SPLIT ||
            own->nodes[node].depth >= sgm_log2_up(result->bin_count))
            continue;
        cut best = {-1, NAN, own->limit};
        for (int64_t column = 0; column < result->column_count; column++) {
            const cut found = best_cut_in(own, node, column);
            best = found.gain > best.gain ? found : best;
        }
        if (best.column >= 0)
            split(own, node, best);
    }
}

static void keep_largest_leaf(const tree *own)
{
    sgm_qc_run *run = own->run;
    int64_t largest = -1;
    for (int64_t node = 0; node < run->result.node_count; node++)
        if (own->nodes[node].left < 0 &&
            (largest < 0 || own->nodes[node].bin_count > own->nodes[largest].bin_count))
            largest = node;
    for (int64_t j = 0; j < run->result.bin_count; j++)
        if (own->node_of[j] != largest)
            run->verdicts[j] = SGM_BIN_ISOLATED;
    run->result.percent_it = sgm_qc_percent(run, run->verdicts, SGM_BIN_ISOLATED);
}

sgm_status sgm_qc_isolate(sgm_qc_run *run)
{
    const int64_t bins = run->result.bin_count;
    tree own = {
        .run = run,
        .nodes = sgm_qc_allocate(run, 2 * bins, sizeof(sgm_peacoqc_node)),
        .limit = run->options.it_limit,
        .sorted = sgm_allocate_samples(run->result.column_count * bins, sizeof(entry)),
        .node_of = sgm_allocate(bins, sizeof(int64_t)),
        .values = sgm_allocate(bins, sizeof(double)),
        .tails = sgm_allocate(bins, sizeof(double)),
    };
    const bool has_memory = own.nodes && own.sorted && own.node_of && own.values && own.tails;
    if (has_memory) {
        run->result.nodes = own.nodes;
        sort_columns(&own);
        grow(&own);
        keep_largest_leaf(&own);
    }
    free(own.sorted);
    free(own.node_of);
    free(own.values);
    free(own.tails);
    return has_memory ? SGM_OK : SGM_ERROR_MEMORY;
}
