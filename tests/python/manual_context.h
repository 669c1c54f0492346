/* What the manual's fragments of C take to be there already. */
#include <sigmill/sigmill.h>
#include <stdio.h>

#define CHANNELS 4

extern sgm_device *device;
extern sgm_plan *plan;
extern sgm_signal *signal;
extern sgm_pipeline *pipeline;
extern sgm_stream *stream;
extern sgm_recording *recording;
extern sgm_pyramid *pyramid;
extern sgm_array x, y, block, output, columns;
extern int64_t channels, length, first, count, produced, channel_count, event_count;
extern void *samples, *results, *matches, *images, *spectra, *values, *events, *summaries, *peaks;
extern void *shanks;
extern double *sections, *zi, *pulse, *xyz, *matrix, *whitening;
extern bool *broken;

bool next_block(sgm_array *next);
bool read_next(sgm_array *next);
void use(const sgm_array *done, int64_t samples_done);
