#include "cytometry/smoother.h"

#include "base/memory.h"
#include "ops/density/density.h"

#include <string.h>

#define ORDER SGM_SPLINE_ORDER

/* 256^(3 spar - 1). */
#define STIFFNESS 16

/* R integrates the penalty with this in place of a third. */
#define NEARLY_A_THIRD 0.333

/* Row i of a symmetric banded matrix: its entries (i, i) to (i, i + 3). */
typedef double band[ORDER];

/* The basis functions from `first` on, at one point. */
typedef struct basis {
    int64_t first;
    double values[ORDER];
} basis;

struct sgm_smoother {
    int64_t points, size; /* and how many basis functions there are: the knots and two more */
    double *knots;        /* with each end four times */
    basis *bases;         /* for each point */
    band *matrix;         /* X'X + lambda * penalty, and then its Cholesky factor */
    band *penalty;
    double *coefficients;
};

static int64_t knot_count(int64_t points)
{
    static const struct {
        int64_t points;
        double knots;
    } table[] = {{50, 50}, {200, 100}, {800, 140}, {3200, 200}};
    if (points < table[0].points)
        return points;
    /* R's powers fall just short of these two. */
    if (points == 50 || points == 200)
        return points == 50 ? 49 : 99;
    for (int i = 0; i + 1 < SGM_COUNT_OF(table); i++) {
        const double share =
            (double)(points - table[i].points) / (double)(table[i + 1].points - table[i].points);
        if (share < 1)
            return (int64_t)(table[i].knots * pow(table[i + 1].knots / table[i].knots, share));
    }
    return (int64_t)(200 + pow((double)(points - 3200), 0.2));
}

static double place_of(const sgm_smoother *own, int64_t point)
{
    return (double)point / (double)(own->points - 1);
}

static void place_knots(sgm_smoother *own)
{
    const int64_t count = own->size - 2;
    const double spacing = (double)(own->points - 1) / (double)(count - 1);
    /* Which point a knot falls on turns on how this is rounded. */
    for (int64_t j = 0; j < count - 1; j++)
        own->knots[ORDER - 1 + j] =
            place_of(own, (int64_t)(1 + sgm_rounded_product((double)j, spacing)) - 1);
    for (int64_t j = own->size; j < own->size + ORDER; j++)
        own->knots[j] = 1;
}

/* Cox and de Boor's recurrence, for the functions from `first` on in the interval that they share.
 * Each of its last `derivatives` rounds takes a derivative instead. */
static basis evaluate(const double *knots, int64_t first, double x, int derivatives)
{
    basis own = {first, {1}};
    const double *left = knots + first + ORDER - 1;
    for (int degree = 1; degree < ORDER; degree++) {
        const bool derives = degree >= ORDER - derivatives;
        double carried = 0;
        for (int i = 0; i < degree; i++) {
            const double low = left[i + 1 - degree];
            const double high = left[i + 1];
            const double share = own.values[i] / (high - low);
            own.values[i] = carried + share * (derives ? -degree : high - x);
            carried = share * (derives ? degree : x - low);
        }
        own.values[degree] = carried;
    }
    return own;
}

static void add_points(sgm_smoother *own)
{
    int64_t first = 0;
    for (int64_t p = 0; p < own->points; p++) {
        const double x = place_of(own, p);
        while (first + ORDER < own->size && own->knots[first + ORDER] <= x)
            first++;
        own->bases[p] = evaluate(own->knots, first, x, 0);
        const double *values = own->bases[p].values;
        for (int i = 0; i < ORDER; i++)
            for (int j = i; j < ORDER; j++)
                own->matrix[first + i][j - i] += values[i] * values[j];
    }
}

static void integrate_curvature(sgm_smoother *own)
{
    for (int64_t first = 0; first + ORDER <= own->size; first++) {
        const double from = own->knots[first + ORDER - 1];
        const double to = own->knots[first + ORDER];
        const basis start = evaluate(own->knots, first, from, 2);
        basis rise = evaluate(own->knots, first, to, 2);
        const double *u = start.values;
        double *v = rise.values;
        for (int i = 0; i < ORDER; i++)
            v[i] -= u[i];
        for (int i = 0; i < ORDER; i++)
            for (int j = i; j < ORDER; j++)
                own->penalty[first + i][j - i] +=
                    (to - from) *
                    (u[i] * u[j] + (u[i] * v[j] + v[i] * u[j]) / 2 + NEARLY_A_THIRD * v[i] * v[j]);
    }
}

static void add_penalty(sgm_smoother *own)
{
    double fit = 0;
    double curvature = 0;
    for (int64_t i = 2; i < own->size - 3; i++) {
        fit += own->matrix[i][0];
        curvature += own->penalty[i][0];
    }
    const double lambda = STIFFNESS * fit / curvature;
    for (int64_t i = 0; i < own->size; i++)
        for (int j = 0; j < ORDER; j++)
            own->matrix[i][j] += lambda * own->penalty[i][j];
}

/* How many entries of a row lie inside the matrix. */
static int width_at(const sgm_smoother *own, int64_t row)
{
    return (int)sgm_min(own->size - row, ORDER);
}

static void factor(sgm_smoother *own)
{
    for (int64_t i = 0; i < own->size; i++) {
        double *row = own->matrix[i];
        const double root = sqrt(row[0]);
        for (int j = 0; j < ORDER; j++)
            row[j] /= root;
        for (int j = 1; j < width_at(own, i); j++)
            for (int k = j; k < ORDER; k++)
                own->matrix[i + j][k - j] -= row[j] * row[k];
    }
}

sgm_status sgm_smoother_create(int64_t points, sgm_smoother **smoother)
{
    sgm_smoother *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->points = points;
    own->size = knot_count(points) + 2;
    own->knots = sgm_allocate(own->size + ORDER, sizeof *own->knots);
    own->bases = sgm_allocate(points, sizeof *own->bases);
    own->matrix = sgm_allocate(own->size, sizeof *own->matrix);
    own->penalty = sgm_allocate(own->size, sizeof *own->penalty);
    own->coefficients = sgm_allocate(own->size, sizeof *own->coefficients);
    if (!own->knots || !own->bases || !own->matrix || !own->penalty || !own->coefficients) {
        sgm_smoother_free(own);
        return SGM_ERROR_MEMORY;
    }
    place_knots(own);
    add_points(own);
    integrate_curvature(own);
    add_penalty(own);
    factor(own);
    *smoother = own;
    return SGM_OK;
}

void sgm_smoother_free(sgm_smoother *smoother)
{
    if (!smoother)
        return;
    free(smoother->knots);
    free(smoother->bases);
    free(smoother->matrix);
    free(smoother->penalty);
    free(smoother->coefficients);
    free(smoother);
}

static void solve(const sgm_smoother *own, double *x)
{
    for (int64_t i = 0; i < own->size; i++) {
        x[i] /= own->matrix[i][0];
        for (int j = 1; j < width_at(own, i); j++)
            x[i + j] -= own->matrix[i][j] * x[i];
    }
    for (int64_t i = own->size - 1; i >= 0; i--) {
        for (int j = 1; j < width_at(own, i); j++)
            x[i] -= own->matrix[i][j] * x[i + j];
        x[i] /= own->matrix[i][0];
    }
}

void sgm_smoother_apply(sgm_smoother *smoother, double *values)
{
    /* A constant passes unchanged. Taken out first, it leaves no rounding to be judged by. */
    const double level = values[0];
    double *coefficients = smoother->coefficients;
    memset(coefficients, 0, (size_t)smoother->size * sizeof *coefficients);
    for (int64_t p = 0; p < smoother->points; p++) {
        const basis *at = &smoother->bases[p];
        for (int i = 0; i < ORDER; i++)
            coefficients[at->first + i] += at->values[i] * (values[p] - level);
    }
    solve(smoother, coefficients);
    for (int64_t p = 0; p < smoother->points; p++) {
        const basis *at = &smoother->bases[p];
        double sum = 0;
        for (int i = 0; i < ORDER; i++)
            sum += at->values[i] * coefficients[at->first + i];
        values[p] = level + sum;
    }
}
