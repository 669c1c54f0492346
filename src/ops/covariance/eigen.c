/* The symmetric eigenproblem, and principal components. LAPACKE is loaded on first use: it brings a
 * BLAS that takes longer to start than a small job takes in all, and the library then builds and
 * runs without it. */
#include "ops/covariance/eigen.h"

#include "base/library.h"
#include "base/memory.h"
#include "ops/covariance/covariance.h"

#include <math.h>
#include <string.h>

#define LAPACK_COLUMN_MAJOR 102

typedef struct lapacke_api {
    /* The form that allocates nothing, since the other prints when it cannot. */
    int (*dsyevd)(int order, char job, char triangle, int side, double *matrix, int stride,
                  double *values, double *work, int work_size, int *whole_work, int whole_size);
} lapacke_api;

static lapacke_api lapacke;
static sgm_outcome loading;

static void load(void)
{
    static const sgm_symbol symbols[] = {{"LAPACKE_dsyevd_work", offsetof(lapacke_api, dsyevd)}};
    /* Debian leaves LAPACKE out of its OpenBLAS, and others keep it in. */
    static const char *const files[] = {SGM_BUNDLED_BLAS,
                                        "liblapacke.so.3",
                                        "libopenblas.so.0",
                                        "/opt/homebrew/opt/openblas/lib/libopenblas.dylib",
                                        "/usr/local/opt/openblas/lib/libopenblas.dylib",
                                        NULL};
    sgm_status status = sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &lapacke);
    if (status != SGM_OK)
        status = sgm_fail(SGM_ERROR_UNSUPPORTED,
                          "eigenvalues need LAPACKE, which is not installed; install liblapacke "
                          "(Debian) or openblas (Homebrew)");
    sgm_outcome_keep(&loading, status);
    sgm_wait_first_in_forks();
}

sgm_status sgm_eigen_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return sgm_outcome_repeat(&loading);
}

sgm_status sgm_check_symmetric(const double *matrix, int64_t side)
{
    SGM_REQUIRE(matrix);
    if (side < 1 || side > SGM_MAX_COVARIANCE_CHANNELS)
        return sgm_fail(side < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the matrix has %" PRId64 " rows; 1 to %d are allowed", side,
                        SGM_MAX_COVARIANCE_CHANNELS);
    for (int64_t i = 0; i < side; i++)
        for (int64_t j = i; j < side; j++)
            if (!isfinite(matrix[i * side + j]))
                return sgm_fail(SGM_ERROR_ARGUMENT,
                                "the matrix has %g in row %" PRId64 " and column %" PRId64
                                "; it must be finite",
                                matrix[i * side + j], i, j);
    return SGM_OK;
}

/* Read by columns, our upper triangle is the lower one, and LAPACK's vectors are our rows. */
static sgm_status solve_in_place(double *matrix, int side, double *values)
{
    const int work_size = 1 + 6 * side + 2 * side * side;
    const int whole_size = 3 + 5 * side;
    double *work = sgm_allocate(work_size, sizeof *work);
    int *whole_work = sgm_allocate(whole_size, sizeof *whole_work);
    sgm_status status = work && whole_work ? SGM_OK : SGM_ERROR_MEMORY;
    sgm_postpone_forks();
    if (status == SGM_OK && lapacke.dsyevd(LAPACK_COLUMN_MAJOR, 'V', 'L', side, matrix, side,
                                           values, work, work_size, whole_work, whole_size) != 0)
        status = sgm_fail(SGM_ERROR_ARGUMENT,
                          "LAPACK did not converge on the eigenvalues; check the matrix's scale");
    sgm_allow_forks();
    free(work);
    free(whole_work);
    return status;
}

static void make_largest_positive(double *vector, int64_t count)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabs(vector[i]) > fabs(largest) ? vector[i] : largest;
    for (int64_t i = 0; largest < 0 && i < count; i++)
        vector[i] = -vector[i];
}

sgm_status sgm_symmetric_eigen(const double *matrix, int64_t side, double *values, double *vectors)
{
    SGM_REQUIRE(values);
    SGM_REQUIRE(vectors);
    SGM_TRY(sgm_check_symmetric(matrix, side));
    SGM_TRY(sgm_eigen_load());
    memmove(vectors, matrix, (size_t)(side * side) * sizeof *matrix);
    SGM_TRY(solve_in_place(vectors, (int)side, values));
    for (int64_t i = 0; i < side; i++)
        make_largest_positive(vectors + i * side, side);
    return SGM_OK;
}

sgm_status sgm_pca(const double *covariance, int64_t channels, int64_t count, double *components,
                   double *variances, double *ratios)
{
    SGM_REQUIRE(components);
    SGM_TRY(sgm_check_symmetric(covariance, channels));
    if (count < 1 || count > channels)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "count is %" PRId64 "; there can be 1 to %" PRId64 " components", count,
                        channels);
    double *values = sgm_allocate((channels + 1) * channels, sizeof *values);
    if (!values)
        return SGM_ERROR_MEMORY;
    double *vectors = values + channels;
    const sgm_status status = sgm_symmetric_eigen(covariance, channels, values, vectors);
    double total = 0;
    for (int64_t i = 0; i < channels; i++) {
        values[i] = fmax(values[i], 0); /* rounding takes a zero to either side */
        total += values[i];
    }
    for (int64_t i = 0; status == SGM_OK && i < count; i++) {
        const int64_t from = channels - 1 - i;
        memcpy(components + i * channels, vectors + from * channels,
               (size_t)channels * sizeof *vectors);
        if (variances)
            variances[i] = values[from];
        if (ratios)
            ratios[i] = total > 0 ? values[from] / total : 0;
    }
    free(values);
    return status;
}
