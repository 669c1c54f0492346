#include "io/storage.h"

#include "base/error.h"
#include "base/sizes.h"
#include "pipeline/signal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Whitened values, which would keep hardly a bit at one a count. Integers span this many. */
#define WHITE_UNIT "sd"
#define WHITE_RANGE 128

void sgm_use_full_scale(sgm_type type, sgm_channel *channel)
{
    channel->gain = sgm_type_is_integer(type) ? ldexp(1, 1 - sgm_type_bits(type)) : 1;
    channel->offset = sgm_type_is_unsigned(type) ? -1 : 0;
}

static bool holds(const sgm_storage *storage, sgm_type type)
{
    return storage->types & SGM_TYPE_BIT(type);
}

/* The channel of `model` that stands for channel `index` of `signal`. Where a stage has made other
 * channels, that is the one that passed through, or else the first of its kind and unit. */
static const sgm_channel *counterpart(const sgm_signal *model, const sgm_signal *signal,
                                      int64_t index)
{
    const sgm_channel *own = &signal->channels[index];
    const bool same_count = model->channel_count == signal->channel_count;
    if (same_count && model->channels[index].kind == own->kind)
        return &model->channels[index];
    const sgm_channel *found = NULL;
    for (int64_t i = 0; i < model->channel_count; i++) {
        const sgm_channel *other = &model->channels[i];
        if (other->kind != own->kind || strcmp(other->unit, own->unit) != 0)
            continue;
        if (own->kind == SGM_CHANNEL_SIGNAL || strcmp(other->name, own->name) == 0)
            return other;
        found = found ? found : other;
    }
    return found ? found : &model->channels[same_count ? index : 0];
}

/* Whose type and scale to keep: the source's, unless the stages made another kind of value. */
static const sgm_signal *choose_model(const sgm_signal *signal, const sgm_recording *source)
{
    const sgm_signal *model = source ? sgm_recording_signal(source) : signal;
    if (sgm_type_is_complex(model->type) != sgm_type_is_complex(signal->type))
        return signal;
    for (int64_t i = 0; i < signal->channel_count; i++)
        if (strcmp(signal->channels[i].unit, counterpart(model, signal, i)->unit) != 0)
            return signal;
    return model;
}

/* For an integer, the narrowest that has all its values, or else the widest. */
static sgm_type nearest_type(const sgm_storage *storage, sgm_type type)
{
    static const sgm_type integers[] = {SGM_I16, SGM_I24, SGM_I32};
    const bool integer = sgm_type_is_integer(type);
    if (holds(storage, type))
        return type;
    if (!integer && holds(storage, SGM_F32))
        return SGM_F32;
    sgm_type nearest = SGM_F32;
    for (int i = 0; i < SGM_COUNT_OF(integers); i++) {
        if (!holds(storage, integers[i]))
            continue;
        nearest = integers[i];
        if (integer && sgm_type_bits(nearest) > sgm_type_bits(type))
            break;
    }
    return nearest;
}

static sgm_status fail_type(const char *path, const sgm_storage *storage, sgm_type type)
{
    char names[SGM_MESSAGE_SIZE] = "";
    for (int held = SGM_I8; held <= SGM_C128; held++) {
        const size_t used = strlen(names);
        if (holds(storage, (sgm_type)held))
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "",
                     sgm_type_name((sgm_type)held));
    }
    return sgm_fail(SGM_ERROR_UNSUPPORTED, "%s: %s cannot hold %s; choose a --dtype from %s", path,
                    storage->name, sgm_type_name(type), names);
}

static sgm_status check_request(const char *path, const sgm_storage *storage,
                                const sgm_signal *signal, const sgm_writer_options *options)
{
    const bool is_complex = sgm_type_is_complex(signal->type);
    if (!isfinite(options->scale) || options->scale < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: --scale is %g; it must be finite and positive",
                        path, options->scale);
    if (is_complex && !holds(storage, SGM_C64))
        return sgm_fail(
            SGM_ERROR_UNSUPPORTED,
            "%s: %s cannot hold a complex signal; write .sigmf-meta, .cf32, .npy or .dat, "
            "or end the stages with fm, abs, real or imag",
            path, storage->name);
    if (options->type == SGM_NO_TYPE)
        return SGM_OK;
    if (sgm_type_size(options->type) == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: the type is %d, which is not an sgm_type", path,
                        (int)options->type);
    if (sgm_type_is_complex(options->type) != is_complex)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: a %s signal cannot be stored as %s; choose a %s --dtype%s", path,
                        is_complex ? "complex" : "real", sgm_type_name(options->type),
                        is_complex ? "complex" : "real",
                        is_complex && storage->has_datatypes ? ", such as cs16 or complex64" : "");
    return holds(storage, options->type) ? SGM_OK : fail_type(path, storage, options->type);
}

/* The default scale of a channel stored as `type`, whose model was stored as `old_type`. */
static void choose_scale(const sgm_storage *storage, sgm_type old_type, const sgm_channel *old,
                         sgm_type type, sgm_channel *channel)
{
    const bool is_audio = strcmp(old->unit, SGM_FULL_SCALE) == 0;
    const bool is_counts = sgm_type_is_integer(old_type) && !is_audio;
    const bool to_integer = sgm_type_is_integer(type);
    channel->gain = 1;
    channel->offset = 0;
    if ((type == old_type && (to_integer || !storage->physical)) || (is_counts && to_integer)) {
        channel->gain = old->gain;
        channel->offset = old->offset;
    } else if (is_counts && storage->bounded) {
        channel->gain = ldexp(old->gain, sgm_type_bits(old_type) - !sgm_type_is_unsigned(old_type));
        channel->offset = old->offset;
    } else if (to_integer && !sgm_type_is_unsigned(type) && strcmp(old->unit, WHITE_UNIT) == 0) {
        channel->gain = ldexp(WHITE_RANGE, 1 - sgm_type_bits(type));
    } else if (is_audio || storage->audio) {
        sgm_use_full_scale(type, channel);
    }
}

static void use_given_scale(const sgm_storage *storage, sgm_type type, double scale,
                            sgm_channel *channel)
{
    channel->gain = scale;
    /* Silence in unsigned audio is the middle code. */
    channel->offset = storage->audio && type == SGM_U8 ? -128 * scale : 0;
}

sgm_status sgm_choose_storage(const char *path, const sgm_storage *storage,
                              const sgm_signal *signal, int64_t length,
                              const sgm_writer_options *options, sgm_signal **stored)
{
    SGM_TRY(check_request(path, storage, signal, options));
    const sgm_signal *model = choose_model(signal, options->source);
    sgm_type type = options->type;
    if (type == SGM_NO_TYPE || storage->scales_itself)
        type =
            storage->physical ? sgm_compute_type(signal->type) : nearest_type(storage, model->type);
    SGM_TRY(sgm_signal_create(type, signal->channel_count, length, signal->rate, stored));
    for (int64_t i = 0; i < signal->channel_count; i++) {
        sgm_channel channel = signal->channels[i];
        if (options->scale > 0 && !storage->scales_itself && channel.kind != SGM_CHANNEL_DIGITAL)
            use_given_scale(storage, type, options->scale, &channel);
        else
            choose_scale(storage, model->type, counterpart(model, signal, i), type, &channel);
        SGM_TRY(sgm_signal_set_channel(*stored, i, &channel));
    }
    (*stored)->centre = signal->centre;
    return sgm_signal_set_history(*stored, sgm_signal_history(signal));
}
