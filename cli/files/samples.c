#include "files/samples.h"

#include "shell/text.h"
#include "sigmill/convert.h"

#include <stdlib.h>

const command_option sample_options[] = {
    {"dtype", "TYPE", "the output's sample type, such as int16, int24 or float32",
     INTO(dtype, OPTION_TYPE)},
    {"scale", "VALUE", "the physical value of one stored unit in the output",
     INTO(scale, OPTION_POSITIVE)},
    {0},
};

outcome open_writer(const settings *asked, const char *path, const sgm_signal *signal,
                    int64_t length, const sgm_recording *source, sgm_writer **writer)
{
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.type = asked->dtype;
    options.scale = asked->scale;
    options.source = source;
    options.overwrite = asked->force;
    return check(sgm_writer_open(path, signal, length, &options, writer));
}

void warn_of_losses(const char *path, int64_t clipped, int64_t nans)
{
    if (clipped > 0)
        warning("%s: %s clipped; a larger --scale or --dtype float32 avoids that", path,
                count_phrase(clipped, "value").text);
    if (nans > 0)
        warning("%s: %s written as 0; --dtype float32 keeps NaN", path,
                count_phrase(nans, "NaN").text);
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
    warn_of_losses(asked->operands[1], counts[SGM_COUNT_CLIPPED], counts[SGM_COUNT_NAN]);
    return result;
}

outcome encode_array(const settings *asked, sgm_device *device, sgm_array *array)
{
    if (!first_given(asked, sample_options))
        return DONE;
    const sgm_array physical = *array;
    array->type = asked->dtype ? asked->dtype : physical.type;
    array->data = allocate(physical.size[0] * physical.stride[0], sgm_type_size(array->type));
    const outcome result = array->data ? convert(asked, device, &physical, array) : FAILED;
    free(physical.data);
    return result;
}
