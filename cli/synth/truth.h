/* The list of a scene's spikes, to judge a detector by. */
#ifndef CLI_TRUTH_H
#define CLI_TRUTH_H

#include "sigmill/output.h"
#include "synth/faults.h"
#include "synth/spikes.h"

/* The recording that the spikes are in. */
typedef struct extent {
    const sgm_signal *signal;
    int64_t sites; /* the channels that are electrodes */
    const fault *faults;
} extent;

/* Writes them as CSV in the order of time. The units have not been rendered yet. */
outcome write_spikes(const unit *units, int64_t count, const extent *recording, sgm_output *output);

#endif
