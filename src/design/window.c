/* The windows of scipy.signal.get_window. */
#include "sigmill/design.h"

#include "base/error.h"
#include "base/sizes.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The longest FFT, and so the longest window that has a use. */
#define MAX_WINDOW ((int64_t)1 << 28)

#define COSINE_TERMS 5

/* From here on the asymptotic series of I0 reaches full precision before it diverges. */
#define BESSEL_ASYMPTOTIC 25.0

typedef struct window window;

/* Point n of a symmetric window of last + 1 points, for n <= last / 2 and last >= 1. */
typedef double window_point(const window *shape, double parameter, double n, double last);

struct window {
    const char *name;
    window_point *point;
    const char *parameter; /* its name, or NULL */
    double terms[COSINE_TERMS];
};

static double cosine_sum(const window *shape, double parameter, double n, double last)
{
    (void)parameter;
    const double angle = M_PI * (2 * n / last - 1);
    double sum = shape->terms[0];
    for (int k = 1; k < COSINE_TERMS && shape->terms[k] != 0; k++)
        sum += shape->terms[k] * cos(k * angle);
    return sum;
}

static double triang(const window *shape, double parameter, double n, double last)
{
    (void)shape, (void)parameter;
    return fmod(last, 2) == 0 ? (2 * n + 2) / (last + 2) : (2 * n + 1) / (last + 1);
}

static double bartlett(const window *shape, double parameter, double n, double last)
{
    (void)shape, (void)parameter;
    return 2 * n / last;
}

static double cosine(const window *shape, double parameter, double n, double last)
{
    (void)shape, (void)parameter;
    return sin(M_PI * (n + 0.5) / (last + 1));
}

/* I0(x) * exp(-x) for x >= 0, which stays finite where the Bessel function alone overflows. */
static double scaled_bessel(double x)
{
    const bool large = x >= BESSEL_ASYMPTOTIC;
    double term = 1;
    double sum = 1;
    for (int k = 1; term > sum * DBL_EPSILON / 4; k++) {
        term *= large ? (2.0 * k - 1) * (2.0 * k - 1) / (8 * x * k) : x * x / (4.0 * k * k);
        sum += term;
    }
    return large ? sum / sqrt(2 * M_PI) / sqrt(x) : sum * exp(-x);
}

static double kaiser(const window *shape, double parameter, double n, double last)
{
    (void)shape;
    const double beta = fabs(parameter);
    const double x = beta * (2 * sqrt(n * (last - n)) / last);
    return scaled_bessel(x) / scaled_bessel(beta) * exp(x - beta);
}

static double gaussian(const window *shape, double deviation, double n, double last)
{
    (void)shape;
    const double z = (n - last / 2) / deviation;
    return exp(-z * z / 2);
}

static double tukey(const window *shape, double fraction, double n, double last)
{
    (void)shape;
    const double taper = fmin(fraction, 1) * last / 2;
    return n < taper ? 0.5 - 0.5 * cos(M_PI * n / taper) : 1;
}

static const window windows[] = {
    [SGM_WINDOW_HAMMING] = {"hamming", cosine_sum, NULL, {0.54, 0.46}},
    [SGM_WINDOW_HANN] = {"hann", cosine_sum, NULL, {0.5, 0.5}},
    [SGM_WINDOW_BOXCAR] = {"boxcar", cosine_sum, NULL, {1}},
    [SGM_WINDOW_TRIANG] = {"triang", triang, NULL, {0}},
    [SGM_WINDOW_BARTLETT] = {"bartlett", bartlett, NULL, {0}},
    [SGM_WINDOW_BLACKMAN] = {"blackman", cosine_sum, NULL, {0.42, 0.5, 0.08}},
    [SGM_WINDOW_BLACKMANHARRIS] = {"blackmanharris",
                                   cosine_sum,
                                   NULL,
                                   {0.35875, 0.48829, 0.14128, 0.01168}},
    [SGM_WINDOW_NUTTALL] = {"nuttall",
                            cosine_sum,
                            NULL,
                            {0.3635819, 0.4891775, 0.1365995, 0.0106411}},
    [SGM_WINDOW_FLATTOP] = {"flattop",
                            cosine_sum,
                            NULL,
                            {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}},
    [SGM_WINDOW_COSINE] = {"cosine", cosine, NULL, {0}},
    [SGM_WINDOW_KAISER] = {"kaiser", kaiser, "beta", {0}},
    [SGM_WINDOW_GAUSSIAN] = {"gaussian", gaussian, "standard deviation", {0}},
    [SGM_WINDOW_TUKEY] = {"tukey", tukey, "tapered fraction", {0}},
};

static bool is_kind(sgm_window_kind kind)
{
    return (unsigned)kind < (unsigned)SGM_COUNT_OF(windows);
}

static sgm_status find_window(const char *name, size_t length, sgm_window_kind *kind)
{
    char names[SGM_MESSAGE_SIZE] = "";
    for (int i = 0; i < SGM_COUNT_OF(windows); i++) {
        if (strlen(windows[i].name) == length && strncmp(name, windows[i].name, length) == 0) {
            *kind = (sgm_window_kind)i;
            return SGM_OK;
        }
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", windows[i].name);
    }
    return sgm_fail(SGM_ERROR_SYNTAX, "'%.40s' is not a window; use one of %s", name, names);
}

sgm_status sgm_window_parse(const char *text, sgm_window_kind *kind, double *parameter)
{
    SGM_REQUIRE(text);
    SGM_REQUIRE(kind);
    SGM_REQUIRE(parameter);
    const size_t length = strcspn(text, ":");
    SGM_TRY(find_window(text, length, kind));
    const char *name = windows[*kind].name;
    const char *meaning = windows[*kind].parameter;
    if (meaning && !text[length])
        return sgm_fail(SGM_ERROR_SYNTAX, "the %s window needs its %s; write %s:NUMBER", name,
                        meaning, name);
    if (!meaning && text[length])
        return sgm_fail(SGM_ERROR_SYNTAX, "the %s window has no parameter; write just %s", name,
                        name);
    *parameter = 0;
    return meaning ? sgm_parse_number(text + length + 1, parameter) : SGM_OK;
}

static sgm_status check_window(sgm_window_kind kind, double parameter, int64_t count)
{
    if (!is_kind(kind))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the window is %d, which is not an sgm_window_kind",
                        (int)kind);
    const bool positive = kind == SGM_WINDOW_GAUSSIAN;
    if (windows[kind].parameter && (!isfinite(parameter) || (positive && parameter <= 0)))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the %s window's %s is %g; it must be finite%s",
                        windows[kind].name, windows[kind].parameter, parameter,
                        positive ? " and above 0" : "");
    if (count < 0 || count > MAX_WINDOW)
        return sgm_fail(count < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the window's count is %" PRId64 "; it must be 0 to 2^28", count);
    return SGM_OK;
}

sgm_status sgm_window(sgm_window_kind kind, double parameter, bool periodic, int64_t count,
                      double *values)
{
    SGM_TRY(check_window(kind, parameter, count));
    if (count == 0)
        return SGM_OK;
    SGM_REQUIRE(values);
    if (count == 1) {
        values[0] = 1;
        return SGM_OK;
    }
    /* Mirroring makes the symmetry exact, and with it a filter's linear phase. */
    const window *shape = &windows[kind];
    const int64_t last = periodic ? count : count - 1;
    for (int64_t n = 0; n <= last / 2; n++) {
        values[n] = shape->point(shape, parameter, (double)n, (double)last);
        if (last - n < count)
            values[last - n] = values[n];
    }
    return SGM_OK;
}
