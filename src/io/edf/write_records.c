/* Choosing the length of a record. Its duration has 8 characters, which must give the rate back,
 * and a file is a whole number of records, which should give the length back. */
#include "io/edf/number.h"
#include "io/edf/writer.h"

#include <math.h>

/* What the specification recommends, and what EDFlib's limit of 10 MB leaves room for. */
#define USUAL_BYTES 61440
#define MOST_BYTES (8 * SGM_MIB)

#define MOST_SECONDS 60
#define MOST_TRIES SGM_MIB

/* Other readers take seconds to go through so many records' annotations. */
#define MANY_RECORDS SGM_MIB

/* The flaws of a choice, from the least to the worst. Doubling or halving a second costs 1. */
#define FRACTION_COST 0.5 /* the duration is not whole seconds */
#define LARGE_COST 8      /* past the usual bytes */
#define ROUNDING_COST 16  /* dividing by the duration misses the rate's last bit */
#define PADDING_COST 100  /* and 1 for each doubling of it */
#define WASTE_COST 200 /* so many records that their times slow readers or outweigh the samples */
#define DRIFT_COST 300 /* for each doubling of a rate's error past what is harmless */
#define RATE_COST 1000 /* the rate is not exact; and 0.5 for each doubling of its error */

/* A rate with a smaller relative error is exact, but for rounding. */
#define EXACT 1e-13

/* A harmless error is under this part of the rate, and moves no sample by this part of a step. */
#define HARMLESS_ERROR 1e-6
#define HARMLESS_DRIFT 0.05

static double rate_cost(const sgm_edf_records *records, const sgm_signal *signal)
{
    const double duration = (double)records->ticks / SGM_EDF_TICKS;
    const double error = fabs(sgm_edf_rate(records->samples, duration) / signal->rate - 1);
    if (error <= EXACT)
        return (double)records->samples / duration == signal->rate ? 0 : ROUNDING_COST;
    const double excess =
        fmax(error / HARMLESS_ERROR, error * (double)signal->length / HARMLESS_DRIFT);
    return RATE_COST + log2(error / EXACT) / 2 + (excess > 1 ? DRIFT_COST * log2(2 * excess) : 0);
}

static double size_cost(const sgm_edf_records *records, int64_t instant_bytes)
{
    const int64_t sample_bytes = records->samples * instant_bytes;
    const bool is_wasteful =
        (records->count > MANY_RECORDS && records->ticks < SGM_EDF_TICKS / 10) ||
        (records->text_bytes > sample_bytes &&
         records->text_bytes > SGM_MIB / (records->count + 1));
    return (is_wasteful ? WASTE_COST : 0) +
           (sample_bytes + records->text_bytes > USUAL_BYTES ? LARGE_COST : 0) +
           (records->ticks % SGM_EDF_TICKS != 0 ? FRACTION_COST : 0) +
           fabs(log2((double)records->ticks / SGM_EDF_TICKS));
}

sgm_edf_records sgm_edf_plan_records(const sgm_signal *signal, int width,
                                     const sgm_edf_lists *lists)
{
    const int64_t instant_bytes = signal->channel_count * width;
    const int64_t most = (int64_t)fmin((double)sgm_min(MOST_BYTES / instant_bytes, MOST_TRIES),
                                       ceil(MOST_SECONDS * signal->rate));
    sgm_edf_records best = {0};
    double least = INFINITY;
    for (int64_t samples = 1; samples <= most && least > 0; samples++) {
        sgm_edf_records records = {.samples = samples,
                                   .count = sgm_divide_up(signal->length, samples)};
        const int64_t padding = records.count * samples - signal->length;
        if (records.count > SGM_EDF_MAX_NUMBER || (padding > 0 && least <= PADDING_COST))
            continue;
        const double duration = sgm_edf_round((double)samples / signal->rate, round, false);
        if (!(duration > 0) || duration * (double)records.count > 0x1p62 / SGM_EDF_TICKS)
            continue;
        records.ticks = llround(duration * SGM_EDF_TICKS);
        double cost = rate_cost(&records, signal);
        cost += padding > 0 ? PADDING_COST + log2((double)padding) : 0;
        if (cost >= least)
            continue;
        records.text_bytes = sgm_round_up(sgm_edf_text_room(lists, &records), width);
        cost += size_cost(&records, instant_bytes);
        if (cost < least) {
            least = cost;
            best = records;
        }
    }
    return best;
}
