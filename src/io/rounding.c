#include "io/rounding.h"

#include "io/format.h"

#include <math.h>

void sgm_writer_start_rounding(sgm_writer *writer, const sgm_signal *signal,
                               const sgm_writer_options *options)
{
    const sgm_signal *origin = options->source ? sgm_recording_signal(options->source) : signal;
    writer->is_rounded = sgm_type_is_integer(writer->signal->type) &&
                         (!sgm_type_is_integer(origin->type) || options->scale > 0);
}

static double integer_at(sgm_type type, const void *value)
{
    switch (type) {
    case SGM_I8:
        return *(const int8_t *)value;
    case SGM_U8:
        return *(const uint8_t *)value;
    case SGM_I16:
        return *(const int16_t *)value;
    case SGM_U16:
        return *(const uint16_t *)value;
    case SGM_U32:
        return *(const uint32_t *)value;
    case SGM_I64:
        return (double)*(const int64_t *)value;
    case SGM_U64:
        return (double)*(const uint64_t *)value;
    default:
        return *(const int32_t *)value;
    }
}

/* One large value settles it, which in most signals is among the first. */
void sgm_writer_watch_rounding(sgm_writer *writer, const sgm_view *block)
{
    sgm_rounding *seen = &writer->rounding;
    for (int64_t row = 0; writer->is_rounded && row < block->rows && !seen->has_large; row++) {
        const sgm_channel *channel = sgm_signal_channel(writer->signal, row);
        if (channel->kind == SGM_CHANNEL_DIGITAL)
            continue;
        const double zero = -channel->offset / channel->gain;
        const char *first = sgm_view_at(block, row, 0);
        const int64_t step = block->sample_stride * sgm_view_sample_bytes(block);
        for (int64_t t = 0; t < block->samples && !seen->has_large; t++)
            seen->has_large = fabs(integer_at(block->type, first + t * step) - zero) > 1;
        /* They come rounded, so any of them may have been one. */
        seen->has_fractions = true;
    }
}

void sgm_writer_add_losses(sgm_writer *writer, int64_t clipped, int64_t nans)
{
    writer->rounding.clipped += clipped;
    writer->rounding.nans += nans;
}

void sgm_writer_losses(const sgm_writer *writer, int64_t *clipped, int64_t *nans)
{
    if (clipped)
        *clipped = writer->rounding.clipped;
    if (nans)
        *nans = writer->rounding.nans;
}

sgm_status sgm_writer_check_rounding(sgm_writer *writer)
{
    if (writer->rounding.has_large || !writer->rounding.has_fractions)
        return SGM_OK;
    return sgm_writer_warn(writer,
                           "%srounding to whole numbers left next to nothing; for values in -1 to "
                           "1, give --scale 0.008 for 8 bits or 3.1e-5 for 16",
                           writer->is_rounded ? "unless the signal is silent or whole, " : "");
}
