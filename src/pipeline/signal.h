/* The inside of a signal's description, for the code that derives one from another. */
#ifndef SGM_PIPELINE_SIGNAL_H
#define SGM_PIPELINE_SIGNAL_H

#include "sigmill/signal.h"

struct sgm_signal {
    sgm_type type;
    int64_t length;
    double rate;
    int64_t channel_count;
    sgm_channel *channels; /* own their strings: change those through sgm_signal_set_channel() */
    char *history;         /* NULL for none */
    double centre;
};

#endif
