#include "synth/spikes.h"

#include "synth/random.h"

#include <math.h>

/* At low rates a spike is stretched to this many samples, so that it keeps a shape. */
static const double shortest_spike = 12;

/* Where in a spike its trough lies. */
static const double trough_phase = 0.25;

static void schedule_spike(unit *cell, double after)
{
    cell->onset = after - cell->mean_pause * log(1 - random_between(&cell->random, 0, 1));
    cell->strength = 1 + 0.08 * random_bell(&cell->random);
}

/* The amplitude falls with the square of the distance, counted in channels. */
static void place(unit *cell, int64_t channels)
{
    const double centre = random_between(&cell->random, 0, (double)(channels - 1));
    const double distance = random_between(&cell->random, 0.9, 1.8);
    const double peak = 70 * exp(random_between(&cell->random, 0, 1.4));
    cell->first_channel = (int64_t)fmax(0, round(centre) - (FOOTPRINT - 1) / 2.0);
    cell->channels = (int)fmin(FOOTPRINT, (double)(channels - cell->first_channel));
    for (int i = 0; i < cell->channels; i++) {
        const double along = ((double)(cell->first_channel + i) - centre) / distance;
        cell->peaks[i] = (float)(peak / (1 + along * along));
    }
}

unit make_unit(int64_t channels, double rate, uint64_t seed)
{
    unit cell = {.random = seed};
    place(&cell, channels);
    cell.length = fmax(shortest_spike, rate * random_between(&cell.random, 1.6e-3, 2.6e-3));
    cell.rebound = random_between(&cell.random, 0.2, 0.45);
    /* A spike of 2 ms comes 3 to 15 times a second. */
    cell.mean_pause = cell.length * 33 * exp(random_between(&cell.random, 0, 1.6));
    schedule_spike(&cell, 0);
    return cell;
}

static double bump(double phase, double centre, double width)
{
    const double distance = (phase - centre) / width;
    return exp(-0.5 * distance * distance);
}

/* A sharp trough and a slower rebound, for a phase from 0 to 1. */
static double waveform(const unit *cell, double phase)
{
    return cell->rebound * bump(phase, 0.52, 0.13) - bump(phase, trough_phase, 0.055);
}

double trough_time(const unit *cell, int site)
{
    return cell->onset + trough_phase * cell->length - cell->skews[site];
}

double trough_depth(const unit *cell, int site)
{
    return cell->strength * waveform(cell, trough_phase) * cell->peaks[site];
}

/* A neuron rests after it fires. */
void end_spike(unit *cell)
{
    schedule_spike(cell, cell->onset + cell->length + cell->length);
}

static void add_instant(const unit *cell, double age, float *frame)
{
    float value = 0;
    for (int i = 0; i < cell->channels; i++) {
        if (i == 0 || cell->skews[i] != cell->skews[i - 1])
            value = (float)(cell->strength * waveform(cell, (age + cell->skews[i]) / cell->length));
        frame[i] += value * cell->peaks[i];
    }
}

void add_spikes(unit *cell, float *samples, int64_t channels, int64_t first, int64_t count)
{
    const double end = (double)(first + count);
    while (cell->onset < end) {
        const double finish = cell->onset + cell->length;
        const int64_t stop = (int64_t)ceil(fmin(finish, end));
        for (int64_t t = (int64_t)fmax(ceil(cell->onset), (double)first); t < stop; t++) {
            float *frame = samples + (t - first) * channels + cell->first_channel;
            add_instant(cell, (double)t - cell->onset, frame);
        }
        if (finish > end)
            return;
        end_spike(cell);
    }
}
