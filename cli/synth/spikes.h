/* Neurons near a line of electrodes, each firing its own waveform at random times. */
#ifndef CLI_SPIKES_H
#define CLI_SPIKES_H

#include <stdint.h>

/* Its spikes show on this many channels at most. */
enum {
    FOOTPRINT = 9
};

typedef struct unit {
    int64_t first_channel;
    int channels;
    float peaks[FOOTPRINT];  /* its amplitude on each of them, in microvolts */
    double skews[FOOTPRINT]; /* how late each is sampled, in samples */
    double length;           /* of a spike, in samples */
    double rebound;          /* the height of the hump after the trough, against the trough's */
    double mean_pause;       /* between spikes, in samples */
    double onset;            /* of the spike that is under way or next */
    double strength;         /* of that spike, near 1 */
    uint64_t random;
} unit;

unit make_unit(int64_t channels, double rate, uint64_t seed);

/* Of the spike that is under way or next, on one channel of the footprint: in samples, and in
 * microvolts. */
double trough_time(const unit *cell, int site);
double trough_depth(const unit *cell, int site);

/* Goes on to the next spike. */
void end_spike(unit *cell);

/* Adds the unit's spikes to the interleaved samples from `first` on, which follow the last ones. */
void add_spikes(unit *cell, float *samples, int64_t channels, int64_t first, int64_t count);

#endif
