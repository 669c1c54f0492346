#include "files/samples.h"

#include "shell/text.h"
#include "sigmill/convert.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const command_option sample_options[] = {
    {"dtype", "TYPE", "the output's sample type, such as int16, int24, float32, or for IQ cs16",
     INTO(dtype, OPTION_STORED)},
    {"scale", "VALUE", "the physical value of one stored unit in the output",
     INTO(scale, OPTION_POSITIVE)},
    {0},
};

const command_option pipe_options[] = {
    {"format", "raw|wav|csv", "what an OUT of - gets (default wav for audio, else raw)",
     INTO(format, OPTION_CHOICE)},
    {0},
};

outcome check_destination(const settings *asked, const char *path)
{
    if (asked->format && !is_pipe(path))
        return misuse(
            "--format is for an OUT of -, and the extension of %s names its format; leave it out",
            path);
    if (is_pipe(path) && isatty(STDOUT_FILENO))
        return misuse("the standard output is a terminal, which cannot take samples; pipe it into "
                      "a program, or name a file");
    return DONE;
}

outcome open_writer(const settings *asked, const char *path, const sgm_signal *signal,
                    int64_t length, sgm_writer_options options, sgm_writer **writer)
{
    options.type = asked->dtype.type;
    options.datatype = asked->dtype.datatype;
    options.scale = asked->scale;
    options.overwrite = asked->force;
    if (!is_pipe(path))
        return check(sgm_writer_open(path, signal, length, &options, writer));
    const bool is_audio =
        options.source &&
        strcmp(sgm_signal_channel(sgm_recording_signal(options.source), 0)->unit, "FS") == 0;
    const char *format = asked->format ? asked->format : is_audio ? "wav" : "raw";
    return check(sgm_writer_open_pipe(STDOUT_FILENO, output_name(path), format, signal, length,
                                      &options, writer));
}

outcome finish_writer(sgm_writer *writer)
{
    TRY(check(sgm_writer_finish(writer)));
    for (int i = 0; sgm_writer_warning(writer, i); i++)
        warning("%s", sgm_writer_warning(writer, i));
    return DONE;
}

void warn_of_losses(const char *path, sgm_type type, int64_t clipped, int64_t nans)
{
    const char *floats = sgm_type_is_complex(type) ? "cf32" : "--dtype float32";
    path = output_name(path);
    if (clipped > 0)
        warning("%s: %s clipped; a larger --scale or %s avoids that", path,
                count_phrase(clipped, "value").text, floats);
    if (nans > 0)
        warning("%s: %s written as 0; %s keeps NaN", path, count_phrase(nans, "NaN").text, floats);
}

static outcome convert(const settings *asked, sgm_device *device, const sgm_array *from,
                       const sgm_array *to)
{
    const int64_t values = from->size[0] * from->stride[0];
    const sgm_array flat_from = sgm_planar(from->data, from->type, 1, values);
    const sgm_array flat_to = sgm_planar(to->data, to->type, 1, values);
    const double gain = asked->scale > 0 ? 1 / asked->scale : 1;
    sgm_convert_options scaling = SGM_CONVERT_DEFAULTS;
    scaling.gains = &gain;
    sgm_plan *plan = NULL;
    TRY(check_about("--dtype", sgm_convert_plan(device, &flat_from, &flat_to, &scaling, &plan)));

    int64_t counts[SGM_CONVERT_COUNTS] = {0};
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &flat_from;
    call.outputs = &flat_to;
    call.counts = counts;
    const outcome result = check(sgm_submit(plan, &call));
    sgm_plan_free(plan);
    warn_of_losses(asked->operands[1], from->type, counts[SGM_CONVERT_CLIPPED],
                   counts[SGM_CONVERT_NANS]);
    return result;
}

static double magnitude_at(const sgm_array *array, int64_t index)
{
    return fabs(array->type == SGM_F32 ? ((const float *)array->data)[index]
                                       : ((const double *)array->data)[index]);
}

/* Powers, and audio's values, are mostly far below the step of an integer. */
static outcome check_rounding(const settings *asked, const sgm_array *physical)
{
    const double step = asked->scale > 0 ? asked->scale : 1;
    int64_t lost = 0;
    int64_t kept = 0;
    double largest = 0;
    for (int64_t i = 0; i < physical->size[0] * physical->stride[0]; i++) {
        const double size = magnitude_at(physical, i);
        if (isfinite(size) && size > 0) {
            ++*(size <= step / 2 ? &lost : &kept);
            largest = fmax(largest, size);
        }
    }
    if (lost <= kept)
        return DONE;
    /* With room for the rounding of its own two digits. */
    const double fitting = 1.1 * ldexp(largest, 1 - 8 * (int)sgm_type_size(asked->dtype.type));
    const phrase remedy = phrase_of("leave out --dtype, or give --scale %.2g", fitting);
    if (kept == 0)
        return fail("%s: every value would be rounded to 0; %s", asked->operands[1], remedy.text);
    warning("%s: most values are rounded to 0; %s", asked->operands[1],
            fitting < step / 2 ? remedy.text : "leave out --dtype to keep them");
    return DONE;
}

outcome encode_array(const settings *asked, sgm_device *device, sgm_array *array)
{
    if (!first_given(asked, sample_options))
        return DONE;
    if (asked->dtype.datatype)
        return misuse("--dtype %s is for recordings; give this array a type such as float32",
                      asked->dtype.datatype);
    if (asked->dtype.type && sgm_type_is_integer(asked->dtype.type))
        TRY(check_rounding(asked, array));
    const sgm_array physical = *array;
    array->type = asked->dtype.type ? asked->dtype.type : physical.type;
    array->data = allocate(physical.size[0] * physical.stride[0], sgm_type_size(array->type));
    const outcome result = array->data ? convert(asked, device, &physical, array) : FAILED;
    free(physical.data);
    return result;
}
