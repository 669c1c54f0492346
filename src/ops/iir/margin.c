/* How long a filter remembers. The slowest pole gives the least; poles that lie together ring for
 * longer, which the energy that is left in the impulse response shows. That comes from squaring the
 * filter's matrix, since a response can last for 10^8 samples. */
#include "base/memory.h"
#include "ops/iir/delta.h"

#include <math.h>
#include <string.h>

/* What may be left of the past, over its peak and the filter's peak gain. */
#define FLOAT32_REST 5e-7
#define FLOAT64_REST 1e-13

/* A margin is below 2 to this power; a filter that needs more never forgets. */
#define MOST_DOUBLINGS 56

/* Powers are made until they span this many times the slowest pole's own time. */
#define ROOM_FOR_RINGING 16

static double pole_radius(const sgm_biquad *s)
{
    const double discriminant = s->a1 * s->a1 - 4 * s->a2;
    return discriminant < 0 ? sqrt(s->a2) : (fabs(s->a1) + sqrt(discriminant)) / 2;
}

typedef struct ringing {
    const sgm_delta *delta;
    int64_t n;
    int doublings;
    double *powers;  /* the matrix to the powers 1, 2, 4 ... */
    double *spread;  /* the sum over time of s s', for the state s after an impulse */
    double *work[3]; /* matrices */
} ringing;

static void start(const ringing *own)
{
    double state[2 * SGM_MAX_SECTIONS] = {0};
    (void)sgm_delta_step(own->delta, state, 1);
    sgm_delta_matrix(own->delta, own->powers);
    for (int64_t i = 0; i < own->n * own->n; i++)
        own->spread[i] = state[i / own->n] * state[i % own->n];
}

/* The sum over twice as many samples is S + M S M'. */
static void double_spread(const ringing *own, const double *power)
{
    const int64_t n = own->n;
    sgm_delta_multiply(own->delta, power, own->spread, own->work[0]);
    for (int64_t i = 0; i < n * n; i++)
        own->work[1][i] = own->work[0][i % n * n + i / n];
    sgm_delta_multiply(own->delta, power, own->work[1], own->work[2]);
    for (int64_t i = 0; i < n * n; i++)
        own->spread[i] += own->work[2][i];
}

/* `seen` holds what each state adds to an output that comes so many samples later. */
static double energy_left(const ringing *own, const double *seen)
{
    double sum = 0;
    for (int64_t i = 0; i < own->n * own->n; i++)
        sum += seen[i / own->n] * own->spread[i] * seen[i % own->n];
    return fabs(sum);
}

/* The first sample from which on the response has no more energy than this. */
static int64_t search(const ringing *own, double energy)
{
    const int64_t n = own->n;
    double seen[2 * SGM_MAX_SECTIONS] = {0};
    for (int64_t i = 0; i < n; i++) {
        double state[2 * SGM_MAX_SECTIONS] = {0};
        state[i] = 1;
        seen[i] = sgm_delta_step(own->delta, state, 0);
    }
    int64_t samples = 0;
    for (int level = own->doublings - 1; level >= 0; level--) {
        double later[2 * SGM_MAX_SECTIONS] = {0};
        samples *= 2;
        for (int64_t i = 0; i < n * n; i++)
            later[i % n] += seen[i / n] * own->powers[level * n * n + i];
        if (energy_left(own, later) <= energy)
            continue;
        memcpy(seen, later, sizeof seen);
        samples++;
    }
    return samples + 1;
}

static sgm_status ringing_time(const sgm_delta *delta, int doublings, double energy,
                               int64_t *samples)
{
    const int64_t size = (int64_t)delta->states * delta->states;
    double *room = sgm_allocate((doublings + 4) * size, sizeof *room);
    if (!room)
        return SGM_ERROR_MEMORY;
    const ringing own = {
        .delta = delta,
        .n = delta->states,
        .doublings = doublings,
        .powers = room + 4 * size,
        .spread = room,
        .work = {room + size, room + 2 * size, room + 3 * size},
    };
    start(&own);
    for (int level = 0; level + 1 < doublings; level++) {
        double *power = own.powers + level * size;
        double_spread(&own, power);
        sgm_delta_multiply(delta, power, power, power + size);
    }
    *samples = search(&own, energy);
    free(room);
    return SGM_OK;
}

sgm_status sgm_iir_find_margin(sgm_iir *iir, sgm_type precision)
{
    double radius = 0;
    for (int i = 0; i < iir->count; i++)
        radius = fmax(radius, pole_radius(&iir->sections[i]));
    const double rest = precision == SGM_F32 ? FLOAT32_REST : FLOAT64_REST;
    const double of_pole = ceil(log(rest) / log(radius)) + 2 * iir->count;
    iir->margin = (int64_t)1 << MOST_DOUBLINGS;
    if (iir->is_unstable || radius >= 1 || ROOM_FOR_RINGING * of_pole >= (double)iir->margin)
        return SGM_OK;
    /* A tail with this energy sums, in magnitude, to about what may be left. */
    const sgm_delta delta = sgm_delta_of(iir);
    const double energy = pow(rest * delta.peak_gain, 2) * (1 - radius) / 2;
    int64_t of_ringing = 0;
    SGM_TRY(ringing_time(&delta, sgm_log2_up(ROOM_FOR_RINGING * (int64_t)of_pole), energy,
                         &of_ringing));
    iir->margin = sgm_max((int64_t)of_pole, of_ringing);
    return SGM_OK;
}
