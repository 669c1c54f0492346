#include "view/cut.h"

#include "base/memory.h"

/* The multiples of `grain` on either side of a position, of which the signal's end is one. */
static sgm_range around(const sgm_levels *levels, int64_t position, int64_t grain)
{
    if (position == levels->length)
        return (sgm_range){position, position};
    return (sgm_range){position - position % grain,
                       sgm_min(sgm_round_up(position, grain), levels->length)};
}

static bool may_move(const sgm_cut *cut, int64_t distance)
{
    const int64_t narrowest = sgm_range_size(cut->samples) / cut->columns;
    return distance == 0 || (!cut->exact && 4 * distance < narrowest);
}

/* The coarser the grain that edges move to, the fewer buckets make a column. */
static int64_t coarsest_grain(const sgm_cut *cut, const sgm_levels *levels)
{
    int level = 0;
    while (level + 1 < levels->count && may_move(cut, levels->at[level + 1].span / 2))
        level++;
    return levels->at[level].span;
}

/* Where an edge would move to. */
static int64_t moved(const sgm_cut *cut, const sgm_levels *levels, int64_t column, int64_t grain)
{
    const int64_t edge = sgm_cut_edge(cut, column);
    if (column == 0)
        return around(levels, edge, levels->at[0].span).begin;
    if (column == cut->columns)
        return around(levels, edge, levels->at[0].span).end;
    const sgm_range ends = around(levels, edge, grain);
    return edge - ends.begin <= ends.end - edge ? ends.begin : ends.end;
}

static void find_runs(sgm_cut *cut, const sgm_levels *levels, int64_t grain)
{
    for (int64_t column = 0; column <= cut->columns; column++) {
        const int64_t edge = sgm_cut_edge(cut, column);
        if (may_move(cut, sgm_abs(moved(cut, levels, column, grain) - edge)))
            continue;
        const sgm_range split = around(levels, edge, levels->at[0].span);
        sgm_range *last = cut->run_count > 0 ? &cut->runs[cut->run_count - 1] : NULL;
        if (last && split.begin <= last->end + cut->least_gap)
            last->end = split.end;
        else
            cut->runs[cut->run_count++] = split;
    }
}

static void assign_buckets(sgm_cut *cut, const sgm_levels *levels, int64_t grain)
{
    const int64_t span = levels->at[0].span;
    const sgm_range *run = cut->runs;
    const sgm_range *const runs_end = run + cut->run_count;
    for (int64_t column = 0; column <= cut->columns; column++) {
        const int64_t edge = sgm_cut_edge(cut, column);
        while (run < runs_end && run->end <= edge)
            run++;
        /* The column before the edge ends where this begins, and the next begins where it ends. */
        sgm_range skipped;
        if (run < runs_end && run->begin <= edge)
            skipped = *run;
        else
            skipped.begin = skipped.end = moved(cut, levels, column, grain);
        if (column > 0)
            cut->buckets[column - 1].end = sgm_divide_up(skipped.begin, span);
        if (column < cut->columns)
            cut->buckets[column].begin = sgm_divide_up(skipped.end, span);
    }
}

sgm_status sgm_cut_make(sgm_cut *cut, const sgm_levels *levels)
{
    cut->run_count = 0;
    cut->buckets = sgm_allocate(cut->columns, sizeof *cut->buckets);
    cut->runs = sgm_allocate(cut->columns + 1, sizeof *cut->runs);
    if (!cut->buckets || !cut->runs)
        return SGM_ERROR_MEMORY;
    const int64_t grain = coarsest_grain(cut, levels);
    find_runs(cut, levels, grain);
    assign_buckets(cut, levels, grain);
    return SGM_OK;
}

int64_t sgm_cut_unread(const sgm_cut *cut, const sgm_store *store)
{
    const int64_t span = sgm_page_span(&store->levels);
    const sgm_range pages = {cut->samples.begin / span, sgm_divide_up(cut->samples.end, span)};
    int64_t in_runs = 0;
    for (int64_t i = 0; i < cut->run_count; i++)
        in_runs += sgm_range_size(cut->runs[i]) + cut->least_gap;
    if (in_runs >= sgm_range_size(cut->samples))
        return in_runs;
    return in_runs + span * sgm_store_count_missing(store, pages);
}

void sgm_cut_release(sgm_cut *cut)
{
    free(cut->buckets);
    free(cut->runs);
}
