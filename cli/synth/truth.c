#include "synth/truth.h"

#include "shell/csv.h"

#include <math.h>
#include <stdlib.h>

enum {
    BYTES_A_WRITE = 1 << 16
};

/* A unit, run ahead of the scene's own copy. */
typedef struct witness {
    unit cell;
    int site;      /* where it is largest, within its footprint */
    double sample; /* of its next trough there; infinite if no electrode sees it */
} witness;

static witness watch(const unit *cell, const extent *recording)
{
    witness own = {.cell = *cell, .site = -1, .sample = INFINITY};
    for (int i = 0; i < cell->channels; i++) {
        const int64_t channel = cell->first_channel + i;
        if (channel < recording->sites && recording->faults[channel] != DEAD &&
            (own.site < 0 || cell->peaks[i] > cell->peaks[own.site]))
            own.site = i;
    }
    if (own.site >= 0)
        own.sample = round(trough_time(cell, own.site));
    return own;
}

static witness *earliest(witness *all, int64_t count)
{
    witness *first = all;
    for (witness *own = all; own < all + count; own++)
        first = own->sample < first->sample ? own : first;
    return first;
}

static outcome write_rows(witness *all, int64_t count, const extent *recording, sgm_output *output)
{
    const double length = (double)sgm_signal_length(recording->signal);
    const double rate = sgm_signal_rate(recording->signal);
    draft rows = {0};
    add_text(&rows, "channel,sample,time,amplitude,unit\n");
    for (witness *own = earliest(all, count); own->sample < length; own = earliest(all, count)) {
        const sgm_channel *channel =
            sgm_signal_channel(recording->signal, own->cell.first_channel + own->site);
        add_formatted(&rows, "%s,%.0f,%.12g,%.1f,%td\n", channel->name, own->sample,
                      own->sample / rate, trough_depth(&own->cell, own->site), own - all);
        if (rows.size > BYTES_A_WRITE || rows.is_spoilt) {
            TRY(write_csv(output, &rows));
            rows = (draft){0};
        }
        end_spike(&own->cell);
        own->sample = round(trough_time(&own->cell, own->site));
    }
    return write_csv(output, &rows);
}

outcome write_spikes(const unit *units, int64_t count, const extent *recording, sgm_output *output)
{
    witness *all = allocate(count, sizeof *all);
    if (!all)
        return FAILED;
    for (int64_t i = 0; i < count; i++)
        all[i] = watch(&units[i], recording);
    const outcome result = write_rows(all, count, recording, output);
    free(all);
    return result;
}
