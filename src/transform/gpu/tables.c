/* The constants and tables of a route's trips. They are worked out in float64. */
#include "base/memory.h"
#include "transform/candidates.h"
#include "transform/gpu/route.h"
#include "transform/roots.h"

#include <math.h>

/* The kernel's constants: each pass's roots, and then these. */
enum {
    SOURCE_GAINS = SGM_MAX_PASSES * SGM_MAX_RADIX,
    SINK_GAINS,
    TREND_GAINS,
    CONSTANTS,
};

/* What the trips' tables are made from. */
typedef struct makings {
    sgm_roots roots;       /* of the route's length */
    sgm_roots chirp_roots; /* of twice the recipe's */
    sgm_number *spectrum;  /* that a convolution multiplies by, in its natural order */
    double spectrum_gain, sink_gain;
} makings;

static sgm_number conjugate(sgm_number a)
{
    return (sgm_number){a.re, -a.im};
}

static sgm_number scaled(sgm_number a, double gain)
{
    return (sgm_number){a.re * gain, a.im * gain};
}

/* exp(-2 pi i k / n), for an n that divides the route's length. */
static sgm_number root_of(const makings *from, int64_t k, int64_t n)
{
    return sgm_roots_at(&from->roots, k * (from->roots.n / n));
}

/* Leg r of a pass that joins transforms of n values has its twiddles from r n on. */
static void write_twiddles(const makings *from, const sgm_schedule *schedule, bool backwards,
                           sgm_number *table)
{
    int64_t joined = 1;
    for (int i = 0; i < schedule->passes; i++) {
        const int radix = schedule->radices[backwards ? schedule->passes - 1 - i : i];
        for (int r = 1; r < radix; r++)
            for (int64_t j = 0; j < joined; j++)
                table[r * joined + j] = root_of(from, r * j, joined * radix);
        joined *= radix;
    }
}

/* A row for each butterfly and then one for each leg, with a column for each line. */
static void write_turns(const makings *from, const sgm_trip *trip, sgm_number *table)
{
    const int radix = sgm_turned_radix(trip);
    const int64_t butterflies = trip->schedule.length / radix;
    const int64_t columns = trip->source.period;
    for (int64_t row = 0; row < butterflies + radix; row++) {
        const int64_t place = row < butterflies ? row : (row - butterflies) * butterflies;
        for (int64_t column = 0; column < columns; column++)
            *table++ = root_of(from, place * column, trip->schedule.length * columns);
    }
}

static void write_weights(const makings *from, const sgm_route *route, int64_t count,
                          sgm_number *table)
{
    for (int64_t i = 0; i < count; i++) {
        const sgm_number chirp =
            route->chirps ? sgm_chirp_at(&from->chirp_roots, i) : (sgm_number){1, 0};
        table[i] = scaled(chirp, route->recipe.hop > 0 ? route->recipe.window[i] : 1);
    }
}

/* In the order that the trips leave the bins in: the first side's index is their lowest digit. */
static void write_spectrum(const makings *from, const sgm_route *route, sgm_number *table)
{
    for (int64_t bin = 0; bin < route->length; bin++) {
        int64_t place = 0;
        int64_t digits = bin;
        for (int side = 0; side < route->sides; side++) {
            const int64_t length = route->trips[side].schedule.length;
            place = place * length + digits % length;
            digits /= length;
        }
        table[place] = scaled(from->spectrum[bin], from->spectrum_gain);
    }
}

static sgm_status fill_table(const makings *from, const sgm_route *route, sgm_trip *trip,
                             sgm_device *device)
{
    const sgm_table_places *places = &trip->places;
    sgm_number *table = sgm_allocate(places->end, sizeof *table);
    if (!table)
        return SGM_ERROR_MEMORY;
    write_twiddles(from, &trip->schedule, false, table);
    if (trip->convolves) {
        write_twiddles(from, &trip->schedule, true, table + trip->schedule.length);
        write_spectrum(from, route, table + places->spectrum);
    }
    if (trip->turns != SGM_TURNS_NONE)
        write_turns(from, trip, table + places->turns);
    write_weights(from, route, places->spectrum - places->weights, table + places->weights);
    /* It meets values that are still conjugated. */
    for (int64_t i = 0; i < places->end - places->chirp; i++)
        table[places->chirp + i] = conjugate(sgm_chirp_at(&from->chirp_roots, i));
    const sgm_status status = sgm_table_fill(&trip->table, device, route->recipe.precision,
                                             &table->re, 2 * places->end, 0);
    free(table);
    free(trip->table.host);
    trip->table.host = NULL;
    return status;
}

static sgm_status fill_constants(const makings *from, const sgm_route *route, sgm_trip *trip,
                                 sgm_device *device)
{
    const sgm_recipe *recipe = &route->recipe;
    sgm_number constants[CONSTANTS] = {[SOURCE_GAINS] = {1, 1}, [SINK_GAINS] = {1, 1}};
    for (int pass = 0; pass < trip->schedule.passes; pass++)
        for (int k = 0; k < trip->schedule.radices[pass]; k++)
            constants[pass * SGM_MAX_RADIX + k] = sgm_root(k, trip->schedule.radices[pass]);
    if (trip == &route->trips[0] && recipe->inverse)
        constants[SOURCE_GAINS].im = -1;
    if (trip == &route->trips[route->trip_count - 1]) {
        const bool is_conjugated = recipe->inverse != (from->spectrum != NULL);
        constants[SINK_GAINS] =
            scaled((sgm_number){1, is_conjugated ? -1 : 1}, recipe->scale * from->sink_gain);
    }
    const double n = (double)recipe->inputs;
    constants[TREND_GAINS] = (sgm_number){1 / n, n > 1 ? 3 / (n * (n * n - 1)) : 0};
    return sgm_table_fill(&trip->constants, device, recipe->precision, &constants->re,
                          (int64_t)2 * CONSTANTS, 0);
}

/* Gains that sum to at most a quarter cannot overflow on the way back, so a filter's outputs are
 * all finite or all not. The last multiplication makes up for it, by a power of two. */
static void tame(makings *from, int64_t length)
{
    double largest = 0;
    for (int64_t bin = 0; bin < length; bin++)
        largest = fmax(largest, fabs(from->spectrum[bin].re) + fabs(from->spectrum[bin].im));
    int exponent = 0;
    (void)frexp(4 * largest, &exponent);
    from->sink_gain = ldexp(1, exponent);
    from->spectrum_gain /= from->sink_gain;
}

static sgm_status make_spectrum(makings *from, const sgm_route *route, sgm_device *device,
                                const double *weights, int64_t weight_count)
{
    const int64_t length = route->length;
    from->spectrum = sgm_allocate(length, sizeof *from->spectrum);
    if (!from->spectrum)
        return SGM_ERROR_MEMORY;
    for (int64_t k = 0; k < weight_count; k++)
        from->spectrum[(length - k) % length].re = weights[k];
    if (route->chirps) {
        SGM_TRY(sgm_roots_init(&from->chirp_roots, 2 * route->recipe.length));
        for (int64_t k = 0; k < route->recipe.length; k++)
            from->spectrum[k] = from->spectrum[(length - k) % length] =
                conjugate(sgm_chirp_at(&from->chirp_roots, k));
    }
    SGM_TRY(sgm_transform_on_host(device, from->spectrum, length));
    from->spectrum_gain = 1 / (double)length;
    if (route->filters)
        tame(from, length);
    return SGM_OK;
}

sgm_status sgm_route_fill(sgm_route *route, sgm_device *device, const double *weights,
                          int64_t weight_count)
{
    makings from = {.sink_gain = 1};
    sgm_status status = sgm_roots_init(&from.roots, route->length);
    if (status == SGM_OK && (route->chirps || route->filters))
        status = make_spectrum(&from, route, device, weights, weight_count);
    for (int i = 0; status == SGM_OK && i < route->trip_count; i++) {
        status = fill_constants(&from, route, &route->trips[i], device);
        if (status == SGM_OK)
            status = fill_table(&from, route, &route->trips[i], device);
    }
    sgm_roots_release(&from.roots);
    sgm_roots_release(&from.chirp_roots);
    free(from.spectrum);
    route->recipe.window = NULL;
    return status;
}

void sgm_route_release(sgm_route *route)
{
    for (int i = 0; i < route->trip_count; i++) {
        sgm_table_release(&route->trips[i].constants);
        sgm_table_release(&route->trips[i].table);
    }
}
