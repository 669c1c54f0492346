/* What makes a scene the AP band of a Neuropixels 1.0 probe, as SpikeGLX saves it: the first
 * `channels` - 1 sites, and the sync word. */
#ifndef CLI_PROBE_H
#define CLI_PROBE_H

#include "shell/report.h"
#include "sigmill/signal.h"

enum {
    PROBE_SITES = 384
};

/* Gives the channels their names, gains and kinds. */
outcome describe_probe(sgm_signal *signal);

/* The text of the .meta for all of the probe, which the caller frees. */
outcome print_probe_meta(double rate, char **text);

/* How late a channel is sampled, as a fraction of a sample. */
double probe_skew(int64_t channel);

/* Adds what all sites pick up alike, which a reference removes only after the skew is undone, and
 * puts the sync word in the last channel. The samples are interleaved, from `first` on. */
void add_probe_signals(float *samples, int64_t channels, double rate, int64_t first, int64_t count);

#endif
