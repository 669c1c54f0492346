#include "design/spline.h"

#include "base/memory.h"

#include <math.h>

/* Of the Legendre series, as in MNE and the CSD toolbox. */
#define TERMS 50

/* A pivot under this share of the largest diagonal entry is taken for 0. The first is for
 * positions, which may be flat but for their rounding. */
#define FLAT 1e-6
#define SINGULAR 1e-14

/* Replaces a symmetric matrix's lower triangle with its Cholesky factor, if it has one. */
static bool factor(double *matrix, int64_t side, double least_share)
{
    double largest = 0;
    for (int64_t i = 0; i < side; i++)
        largest = fmax(largest, matrix[i * side + i]);
    for (int64_t i = 0; i < side; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double rest = matrix[i * side + j];
            for (int64_t k = 0; k < j; k++)
                rest -= matrix[i * side + k] * matrix[j * side + k];
            if (j == i && !(rest > least_share * largest))
                return false;
            matrix[i * side + j] = j == i ? sqrt(rest) : rest / matrix[j * side + j];
        }
    }
    return true;
}

static void solve(const double *factored, int64_t side, double *values)
{
    for (int64_t i = 0; i < side; i++) {
        for (int64_t k = 0; k < i; k++)
            values[i] -= factored[i * side + k] * values[k];
        values[i] /= factored[i * side + i];
    }
    for (int64_t i = side - 1; i >= 0; i--) {
        values[i] /= factored[i * side + i];
        for (int64_t k = 0; k < i; k++)
            values[k] -= factored[i * side + k] * values[i];
    }
}

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* With positions p about their mean, the centre c is the least-squares solution of
 * 2 p.c + constant = p.p. */
static sgm_status find_directions(const sgm_spline *spline, double *directions)
{
    const int64_t values = 3 * spline->count;
    double mean[3] = {0};
    for (int64_t i = 0; i < values; i++)
        mean[i % 3] += spline->positions[i] / (double)spline->count;
    for (int64_t i = 0; i < values; i++)
        directions[i] = spline->positions[i] - mean[i % 3];
    double scatter[9] = {0};
    double centre[3] = {0};
    for (const double *p = directions; p < directions + values; p += 3) {
        for (int i = 0; i < 9; i++)
            scatter[i] += p[i / 3] * p[i % 3];
        for (int axis = 0; axis < 3; axis++)
            centre[axis] += p[axis] * dot(p, p) / 2;
    }
    if (!factor(scatter, 3, FLAT))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the positions lie in a plane, so no sphere fits them; "
                                            "give x, y and z on a head, or use method=hjorth");
    solve(scatter, 3, centre);
    for (double *p = directions; p < directions + values; p += 3) {
        for (int axis = 0; axis < 3; axis++)
            p[axis] -= centre[axis];
        const double length = sqrt(dot(p, p));
        for (int axis = 0; axis < 3; axis++)
            p[axis] /= length;
    }
    return SGM_OK;
}

/* Fills [count, count] with the series of that order at the angles between the sites. An excluded
 * site's column is zeros. */
static void fill_series(const sgm_spline *spline, const double *directions, double order,
                        double *matrix)
{
    double factors[TERMS + 1];
    for (int n = 1; n <= TERMS; n++)
        factors[n] = (2 * n + 1) / (4 * M_PI * pow(n * (n + 1), order));
    for (int64_t i = 0; i < spline->count * spline->count; i++) {
        const int64_t column = i % spline->count;
        const double cosine = dot(directions + 3 * (i / spline->count), directions + 3 * column);
        double before = 1;
        double legendre = cosine;
        matrix[i] = 0;
        for (int n = 1; n <= TERMS && !spline->excluded[column]; n++) {
            matrix[i] += factors[n] * legendre;
            const double next = ((2 * n + 1) * cosine * legendre - n * before) / (n + 1);
            before = legendre;
            legendre = next;
        }
    }
}

static double sum_of(const double *values, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* The spline's coefficients solve (G + lambda I) c + c0 = x, and add up to 0. `level` is the
 * solution for a constant, which takes c0 out. */
static sgm_status design(const sgm_spline *spline, double *directions, double *system,
                         double *level, double *weights)
{
    const int64_t count = spline->count;
    SGM_TRY(find_directions(spline, directions));
    fill_series(spline, directions, spline->stiffness, system);
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; spline->excluded[i] && j < count; j++)
            system[i * count + j] = 0;
        system[i * count + i] += spline->smoothing + spline->excluded[i];
        level[i] = !spline->excluded[i];
    }
    if (sum_of(level, count) < 4)
        return sgm_fail(SGM_ERROR_ARGUMENT, "a spline needs four channels; exclude fewer");
    if (!factor(system, count, SINGULAR))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "no spline goes through these positions with smoothing=%g; give more",
                        spline->smoothing);
    solve(system, count, level);
    fill_series(spline, directions, spline->stiffness - 1, weights);
    for (double *row = weights; row < weights + count * count; row += count) {
        solve(system, count, row);
        const double share = sum_of(row, count) / sum_of(level, count);
        for (int64_t i = 0; i < count; i++)
            row[i] = (row[i] - share * level[i]) / (spline->radius * spline->radius);
    }
    return SGM_OK;
}

sgm_status sgm_spline_laplacian(const sgm_spline *spline, double *weights)
{
    const int64_t count = spline->count;
    double *work = sgm_allocate(count * (4 + count), sizeof *work);
    if (!work)
        return SGM_ERROR_MEMORY;
    const sgm_status status = design(spline, work, work + 4 * count, work + 3 * count, weights);
    free(work);
    return status;
}
