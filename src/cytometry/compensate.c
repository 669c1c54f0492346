/* Undoing the spillover between channels. */
#include "base/memory.h"
#include "cytometry/transform.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Inverting takes time in proportion to the cube of this. */
#define MOST_CHANNELS 1024

/* Events whose sums stay in registers. It divides SGM_EVENT_BLOCK. */
#define EVENTS_AT_ONCE 16

/* The spillover, and beside each row that of the identity, which becomes the inverse. */
typedef struct tableau {
    int64_t size;
    double *cells;
} tableau;

static double *row_of(const tableau *own, int64_t row)
{
    return own->cells + row * 2 * own->size;
}

static void bring_up_pivot(const tableau *own, int64_t k)
{
    double *best = row_of(own, k);
    for (int64_t i = k + 1; i < own->size; i++)
        if (fabs(row_of(own, i)[k]) > fabs(best[k]))
            best = row_of(own, i);
    for (int64_t j = 0; j < 2 * own->size; j++) {
        const double moved = best[j];
        best[j] = row_of(own, k)[j];
        row_of(own, k)[j] = moved;
    }
}

static void eliminate(const tableau *own, int64_t k)
{
    double *pivots = row_of(own, k);
    const double pivot = pivots[k];
    for (int64_t j = k; j < 2 * own->size; j++)
        pivots[j] /= pivot;
    for (int64_t i = 0; i < own->size; i++) {
        double *row = row_of(own, i);
        const double factor = row[k];
        for (int64_t j = k; i != k && j < 2 * own->size; j++)
            row[j] -= factor * pivots[j];
    }
}

static sgm_status invert(const double *spillover, const tableau *own)
{
    const int64_t size = own->size;
    double largest = 0;
    for (int64_t i = 0; i < size * size; i++) {
        SGM_TRY(sgm_check_between("an entry of the spillover", spillover[i], -DBL_MAX, DBL_MAX));
        largest = fmax(largest, fabs(spillover[i]));
        row_of(own, i / size)[i % size] = spillover[i];
    }
    for (int64_t i = 0; i < size; i++)
        row_of(own, i)[size + i] = 1;
    for (int64_t k = 0; k < size; k++) {
        bring_up_pivot(own, k);
        if (!(fabs(row_of(own, k)[k]) > (double)size * DBL_EPSILON * largest))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the spillover matrix has no inverse: its column %" PRId64
                            " is zero, or follows from those before it",
                            k);
        eliminate(own, k);
    }
    return SGM_OK;
}

/* The sums may pass `count`, but not the block. */
static void unmix(const void *parameters, const double *block, int64_t channel, int64_t count,
                  double *values)
{
    const tableau *own = parameters;
    for (int64_t first = 0; first < count; first += EVENTS_AT_ONCE) {
        double sums[EVENTS_AT_ONCE] = {0};
        for (int64_t c = 0; c < own->size; c++) {
            const double weight = row_of(own, c)[own->size + channel];
            for (int i = 0; i < EVENTS_AT_ONCE; i++)
                sums[i] += block[c * SGM_EVENT_BLOCK + first + i] * weight;
        }
        memcpy(values + first, sums, sizeof sums);
    }
}

sgm_status sgm_compensate(sgm_device *device, const sgm_array *events, const int64_t *channels,
                          int64_t channel_count, const double *spillover)
{
    sgm_event_array chosen;
    SGM_TRY(sgm_transform_open(events, channels, channel_count, &chosen));
    SGM_REQUIRE(spillover);
    if (chosen.count > MOST_CHANNELS)
        return sgm_fail(SGM_ERROR_LIMIT, "the spillover has %" PRId64 " channels; the limit is %d",
                        chosen.count, MOST_CHANNELS);
    const tableau own = {chosen.count,
                         sgm_allocate(2 * chosen.count * chosen.count, sizeof(double))};
    sgm_status status = own.cells ? invert(spillover, &own) : SGM_ERROR_MEMORY;
    if (status == SGM_OK)
        status = sgm_transform_run(device, &chosen, unmix, &own);
    free(own.cells);
    return status;
}
