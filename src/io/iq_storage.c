/* The storage of an output that may have a datatype: integer IQ, or another byte order. */
#include "base/memory.h"
#include "io/format.h"

#include <math.h>
#include <string.h>

static bool has_stages(const sgm_signal *signal, const sgm_recording *source)
{
    return source && strcmp(sgm_signal_history(signal), sgm_signal_history(source->selected)) != 0;
}

/* Whether the signal is still in the counts of a source that holds integer IQ. */
static bool is_in_counts(const sgm_signal *signal, const sgm_recording *source)
{
    return source && sgm_is_integer_iq(source->datatype) && sgm_type_is_complex(signal->type) &&
           signal->channel_count == source->selected->channel_count &&
           strcmp(signal->channels[0].unit, source->selected->channels[0].unit) == 0;
}

static sgm_status read_request(const sgm_writer *writer, const sgm_writer_options *options,
                               sgm_datatype *asked)
{
    const sgm_storage *storage = writer->storage;
    *asked = options->type == SGM_NO_TYPE ? storage->only : sgm_datatype_of(options->type);
    if (options->datatype && options->type != SGM_NO_TYPE)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: has a type and a datatype; give one",
                        writer->path);
    if (options->datatype && !sgm_datatype_parse(options->datatype, asked))
        return sgm_fail(SGM_ERROR_SYNTAX, "%s: '%.40s' is not a datatype such as cu8 or ri16_be",
                        writer->path, options->datatype);
    if (!storage->has_datatypes && (sgm_is_integer_iq(*asked) || asked->big_endian))
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: %s cannot hold %s; write .sigmf-meta or .dat, or leave out --dtype",
                        writer->path, storage->name, options->datatype);
    const sgm_datatype only = storage->only;
    if (only.part && (asked->part != only.part || !asked->is_complex || asked->big_endian))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: its extension stands for %s; leave out --dtype, or write .dat",
                        writer->path, sgm_datatype_name_of(only).text);
    return SGM_OK;
}

/* The code that stands in the middle of a type's range. */
static double middle_code(sgm_type part)
{
    return sgm_type_is_unsigned(part) ? ldexp(1, sgm_type_bits(part) - 1) : 0;
}

/* A copy of integer IQ moves its codes by a whole number, since cu8's halves would lose a bit. */
static void scale_parts(const sgm_writer *writer, const sgm_signal *signal,
                        const sgm_writer_options *options)
{
    const sgm_recording *source = options->source;
    const sgm_datatype datatype = writer->datatype;
    const bool keeps_counts =
        options->scale == 0 && sgm_is_integer_iq(datatype) && is_in_counts(signal, source);
    for (int64_t i = 0; i < signal->channel_count; i++) {
        sgm_channel *channel = &writer->signal->channels[i];
        const sgm_channel *old = keeps_counts ? &source->selected->channels[i] : NULL;
        const bool is_scaled = options->scale > 0 && channel->kind != SGM_CHANNEL_DIGITAL;
        channel->gain = old ? old->gain : is_scaled ? options->scale : 1;
        channel->offset = sgm_datatype_centring(datatype) * channel->gain;
        if (old && !has_stages(signal, source))
            channel->offset = old->offset + old->gain * (middle_code(source->datatype.part) -
                                                         middle_code(datatype.part));
    }
}

sgm_status sgm_writer_choose_storage(sgm_writer *writer, const sgm_signal *signal, int64_t length,
                                     const sgm_writer_options *options)
{
    const sgm_storage *storage = writer->storage;
    const bool is_complex = sgm_type_is_complex(signal->type);
    sgm_datatype chosen;
    SGM_TRY(read_request(writer, options, &chosen));
    if (storage->only.part && !is_complex)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: holds IQ, and the signal is real; write .dat or .sigmf-meta, or make "
                        "it complex with the stage hilbert",
                        writer->path);
    if (storage->only.part && signal->channel_count > 1)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: holds one channel, and the signal has %" PRId64
                        "; write .sigmf-meta or .dat, or pick one with --channels",
                        writer->path, signal->channel_count);
    if (!chosen.part && storage->physical_after_stages && has_stages(signal, options->source))
        chosen = sgm_datatype_of(sgm_compute_type(signal->type));
    else if (!chosen.part && storage->has_datatypes && is_in_counts(signal, options->source))
        chosen = (sgm_datatype){options->source->datatype.part, true, false};
    sgm_writer_options plain = *options;
    plain.type = sgm_datatype_held_as(chosen);
    SGM_TRY(sgm_choose_storage(writer->path, storage, signal, length, &plain, &writer->signal));
    writer->datatype = chosen.part ? chosen : sgm_datatype_of(writer->signal->type);
    if (is_complex)
        scale_parts(writer, signal, options);
    return SGM_OK;
}
