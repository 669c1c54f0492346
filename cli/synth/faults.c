#include "synth/faults.h"

#include "files/channels.h"
#include "synth/random.h"

#include <inttypes.h>
#include <string.h>

/* White noise, in microvolts. */
static const double dead_level = 1;
static const double noisy_level = 100;

outcome read_faults(const char *option, const char *list, fault kind, int64_t channels,
                    fault *faults)
{
    for (const char *next = list; next; next = *next ? next + 1 : NULL) {
        const int length = (int)strcspn(next, ",");
        int64_t first = 0;
        int64_t last = 0;
        if (!read_range(next, length, &first, &last) || last < first || last >= channels)
            return misuse("%s has '%.*s'; list positions from 0 to %" PRId64 ", as in 3,10-12",
                          option, length, next, channels - 1);
        for (; first <= last; first++) {
            if (faults[first] != SOUND && faults[first] != kind)
                return misuse("channel %" PRId64 " is in both --dead and --noisy; list it once",
                              first);
            faults[first] = kind;
        }
        next += length;
    }
    return DONE;
}

void add_faults(const fault *faults, uint64_t seed, float *samples, int64_t channels, int64_t first,
                int64_t count)
{
    const uint64_t start = random_bits(&seed);
    for (int64_t c = 0; c < channels; c++) {
        for (int64_t t = 0; faults[c] != SOUND && t < count; t++) {
            /* From its place alone, so that it does not depend on the blocks. */
            uint64_t state = start + (uint64_t)((first + t) * channels + c);
            state = random_bits(&state);
            const double noise = random_bell(&state);
            float *value = &samples[t * channels + c];
            *value = (float)(faults[c] == DEAD ? dead_level * noise : *value + noisy_level * noise);
        }
    }
}
