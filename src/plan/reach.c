#include "plan/reach.h"

#include <string.h>

static bool folds(sgm_edge edge)
{
    return edge >= SGM_EDGE_REFLECT;
}

static int64_t input_at(const sgm_reach *reach, int64_t output)
{
    return sgm_scale_down(output, reach->down, reach->up);
}

sgm_range sgm_reach_window(const sgm_reach *reach, sgm_range outputs, int64_t length)
{
    const int64_t begin = input_at(reach, outputs.begin) - reach->before;
    const int64_t end = input_at(reach, outputs.end - 1) + reach->after + 1;
    sgm_range window = {begin, end};
    if (folds(reach->edge) && begin < 0)
        window.end = sgm_max(end, 1 - begin);
    if (folds(reach->edge) && end > length)
        window.begin = sgm_min(begin, length - 1 - (end - length));
    return (sgm_range){sgm_max(window.begin, 0), sgm_min(window.end, length)};
}

/* At the signal's end, what would have come after is folded back over what came before. */
static int64_t history(const sgm_reach *reach)
{
    return folds(reach->edge) ? sgm_max(reach->before, reach->after) : reach->before;
}

int64_t sgm_reach_oldest(const sgm_reach *reach, int64_t output)
{
    return sgm_max(input_at(reach, output) - history(reach), 0);
}

int64_t sgm_reach_settling(const sgm_reach *reach, int64_t outputs)
{
    return sgm_max(input_at(reach, outputs - 1) + reach->after,
                   folds(reach->edge) ? reach->before : 0) +
           1;
}

int64_t sgm_reach_backlog(const sgm_reach *reach)
{
    return history(reach) + reach->after + 1;
}

int64_t sgm_reach_settled(const sgm_reach *reach, int64_t inputs)
{
    if (folds(reach->edge) && inputs <= reach->before)
        return 0;
    return sgm_reach_length(reach, sgm_max(inputs - reach->after, 0));
}

int64_t sgm_reach_length(const sgm_reach *reach, int64_t inputs)
{
    return sgm_scale_up(inputs, reach->up, reach->down);
}

static int64_t modulo(int64_t value, int64_t period)
{
    /* Most calls are within one period of the signal, and a division is slow. */
    if (value >= -period && value < period)
        return value < 0 ? value + period : value;
    return (value % period + period) % period;
}

/* The sample that position `t`, outside the signal, repeats. */
static int64_t folded(sgm_edge edge, int64_t t, int64_t length)
{
    if (edge == SGM_EDGE_NEAREST || length == 1)
        return sgm_clamp(t, 0, length - 1);
    const int64_t turn = edge == SGM_EDGE_REFLECT ? 2 * length - 1 : 2 * length - 2;
    const int64_t phase = modulo(t, edge == SGM_EDGE_REFLECT ? turn + 1 : turn);
    return phase < length ? phase : turn - phase;
}

static double value_at(const sgm_view *view, int64_t row, int64_t t)
{
    const void *at = sgm_view_at(view, row, t);
    return view->type == SGM_F32 ? *(const float *)at : *(const double *)at;
}

/* Each pass over the signal turns it about the end that it has reached. Ends are added only where
 * they count, so that a NaN at the far one spoils nothing. */
static double odd_value(const sgm_view *signal, int64_t row, int64_t t)
{
    const int64_t last = signal->samples - 1;
    const int64_t passes = ((t < 0 ? -t : t - last) - 1) / last + 1;
    const double near_end = value_at(signal, row, t < 0 ? 0 : last);
    const double repeated = value_at(signal, row, folded(SGM_EDGE_ODD, t, signal->samples));
    const double value = passes % 2 ? 2 * near_end - repeated : repeated;
    if (passes == 1)
        return value;
    const double far_end = value_at(signal, row, t < 0 ? last : 0);
    return value + (double)(passes - passes % 2) * (near_end - far_end);
}

static void fill_outside(const sgm_view *signal, sgm_edge edge, int64_t first, const sgm_view *to,
                         sgm_range part)
{
    const size_t size = sgm_type_size(to->type);
    if (edge == SGM_EDGE_ZEROS && sgm_view_is_packed(to, SGM_INTERLEAVED)) {
        memset(sgm_view_at(to, 0, part.begin), 0, (size_t)(to->rows * sgm_range_size(part)) * size);
        return;
    }
    const bool odd = edge == SGM_EDGE_ODD && signal->samples > 1;
    for (int64_t i = part.begin; i < part.end; i++) {
        const int64_t source = folded(edge, first + i, signal->samples);
        for (int64_t row = 0; row < to->rows; row++) {
            double value = 0;
            if (edge != SGM_EDGE_ZEROS)
                value = odd ? odd_value(signal, row, first + i) : value_at(signal, row, source);
            if (to->type == SGM_F32)
                *(float *)sgm_view_at(to, row, i) = (float)value;
            else
                *(double *)sgm_view_at(to, row, i) = value;
        }
    }
}

void sgm_read_with_edges(const sgm_view *signal, sgm_edge edge, int64_t first, const sgm_view *to)
{
    const sgm_range rows = {0, to->rows};
    const sgm_range inside = {sgm_clamp(-first, 0, to->samples),
                              sgm_clamp(signal->samples - first, 0, to->samples)};
    const sgm_view from =
        sgm_view_part(signal, rows, (sgm_range){first + inside.begin, first + inside.end});
    const sgm_view middle = sgm_view_part(to, rows, inside);
    sgm_view_copy(&from, &middle);
    fill_outside(signal, edge, first, to, (sgm_range){0, inside.begin});
    fill_outside(signal, edge, first, to, (sgm_range){inside.end, to->samples});
}
