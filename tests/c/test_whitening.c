/* The matrices that are made on the host, by their defining properties. */
#include "support/harness.h"

#include <math.h>
#include <string.h>

enum {
    MOST = 12
};

static void need_lapacke(void)
{
    double value = 1;
    double vector = 0;
    if (sgm_symmetric_eigen(&(double){1}, 1, &value, &vector) == SGM_ERROR_UNSUPPORTED)
        absent("lapacke", sgm_last_error());
}

/* product = a b, or a times the transpose of b. */
static void multiply(const double *a, const double *b, bool transposed, int64_t n, double *product)
{
    for (int64_t i = 0; i < n * n; i++) {
        product[i] = 0;
        for (int64_t k = 0; k < n; k++)
            product[i] += a[i / n * n + k] * b[transposed ? i % n * n + k : k * n + i % n];
    }
}

static void random_covariance(int64_t n, double scale, double *covariance)
{
    double mixing[MOST * MOST] = {0};
    for (int64_t i = 0; i < n * n; i++)
        mixing[i] = sqrt(scale) * (random_noise() + (i / n == i % n ? 4 : 0));
    multiply(mixing, mixing, true, n, covariance);
}

/* Fails unless m c m' is diagonal, with those values or with ones. */
static void check_diagonalises(const double *m, const double *c, int64_t n, const double *values)
{
    double half[MOST * MOST] = {0};
    double whole[MOST * MOST] = {0};
    multiply(m, c, false, n, half);
    multiply(half, m, true, n, whole);
    for (int64_t i = 0; i < n * n; i++) {
        const double wanted = i / n != i % n ? 0 : values ? values[i % n] : 1;
        check(fabs(whole[i] - wanted) <= 1e-12 * (values ? values[n - 1] : 1), "%g is not %g",
              whole[i], wanted);
    }
}

static void eigenvectors_and_whitening_diagonalise_at_any_scale(void **state)
{
    (void)state;
    need_lapacke();
    for (int i = 0; i < case_count(40); i++) {
        const int64_t n = random_between(1, MOST);
        double covariance[MOST * MOST] = {0};
        double upper[MOST * MOST] = {0};
        random_covariance(n, pow(10, 30 * random_noise()), covariance);
        for (int64_t k = 0; k < n * n; k++)
            upper[k] = k / n <= k % n ? covariance[k] : NAN;
        double values[MOST];
        double matrix[MOST * MOST] = {0};
        assert_ok(sgm_symmetric_eigen(upper, n, values, matrix));
        check_diagonalises(matrix, covariance, n, values);
        sgm_whitening_options options = SGM_WHITENING_DEFAULTS;
        options.epsilon = 0;
        assert_ok(sgm_whitening_matrix(upper, n, &options, matrix));
        check_diagonalises(matrix, covariance, n, NULL);
        for (int64_t k = 0; k < n * n; k++)
            check(fabs(matrix[k] - matrix[k % n * n + k / n]) <= 1e-14 * matrix[0], "asymmetric");
    }
}

static void dead_channels_are_no_neighbours_and_ties_go_to_the_earlier(void **state)
{
    (void)state;
    need_lapacke();
    const double covariance[] = {2, 1, 0, 1, 1, 2, 0, 1, 0, 0, 0, 0, 1, 1, 0, 2};
    const double positions[] = {0, 0, 0, 0, 2, 0, 0, 3, 0, 0, 4, 0};
    sgm_whitening_options options = {sizeof options, 0, 2, positions, SGM_F64};
    double matrix[16];
    assert_ok(sgm_whitening_matrix(covariance, 4, &options, matrix));
    const double own = (1 / sqrt(3) + 1) / 2;
    const double other = own - 1;
    const double wanted[] = {own, other, 0, 0, other, own, 0, 0, 0, 0, 0, 0, 0, other, 0, own};
    for (int i = 0; i < 16; i++)
        check(fabs(matrix[i] - wanted[i]) <= 1e-14 * fabs(wanted[i]), "entry %d", i);
}

static void bad_matrices_are_refused(void **state)
{
    (void)state;
    need_lapacke();
    const double singular[] = {1, -1, -1, 1};
    double matrix[4];
    double values[2];
    sgm_whitening_options options = SGM_WHITENING_DEFAULTS;
    assert_ok(sgm_whitening_matrix(singular, 2, &options, matrix));
#define assert_no_whitening(covariance, words) \
    assert_refused(sgm_whitening_matrix(covariance, 2, &options, matrix), SGM_ERROR_ARGUMENT, words)
    assert_no_whitening(((double[]){0, 0, 0, 0}), "constant");
    assert_no_whitening(((double[]){1, 0, 0, -1}), "variance of -1");
    assert_no_whitening(((double[]){1, NAN, 0, 1}), "finite");
    options.epsilon = 0;
    assert_no_whitening(singular, "singular");
    options.neighbours = 2;
    assert_no_whitening(singular, "positions");
    options.epsilon = NAN;
    assert_no_whitening(singular, "epsilon");
    assert_refused(sgm_symmetric_eigen(singular, 4097, values, matrix), SGM_ERROR_LIMIT, "4096");
    assert_refused(sgm_pca(singular, 2, 3, matrix, NULL, NULL), SGM_ERROR_ARGUMENT, "1 to 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eigenvectors_and_whitening_diagonalise_at_any_scale),
        cmocka_unit_test(dead_channels_are_no_neighbours_and_ties_go_to_the_earlier),
        cmocka_unit_test(bad_matrices_are_refused),
    };
    return exit_status(cmocka_run_group_tests(tests, NULL, NULL), SGM_COUNT_OF(tests));
}
