/* A made-up extracellular recording, in microvolts: spikes of several units over coloured noise,
 * a field rhythm, electrode drift and mains hum. */
#ifndef CLI_SCENE_H
#define CLI_SCENE_H

#include "synth/spikes.h"

typedef struct scene scene;

/* NULL, with the error printed, if memory ran out. A `mains` of 0 Hz leaves out the hum. */
scene *create_scene(int64_t channels, double rate, double mains, uint64_t seed);
void free_scene(scene *source);

/* Makes it a recording by a probe (probe.h), before any sample is written. */
void record_by_probe(scene *source);

/* Its units, as they are now. */
const unit *scene_units(const scene *source, int64_t *count);

/* Writes the next `count` samples, interleaved. They do not depend on how they are asked for. */
void render_scene(scene *source, float *samples, int64_t count);

#endif
