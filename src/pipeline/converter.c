#include "pipeline/converter.h"

#include "base/memory.h"
#include "pipeline/parts.h"

sgm_status sgm_converter_init(sgm_converter *converter, const sgm_signal *stored, bool encodes)
{
    *converter = (sgm_converter){.encodes = encodes};
    if (!stored)
        return SGM_OK;
    const int64_t rows = stored->channel_count * sgm_part_count(stored->type);
    converter->scales = sgm_allocate(2 * rows, sizeof(double));
    if (!converter->scales)
        return SGM_ERROR_MEMORY;
    for (int64_t row = 0; row < rows; row++) {
        static const sgm_channel unscaled = SGM_CHANNEL_DEFAULTS;
        const sgm_channel *channel = &stored->channels[row % stored->channel_count];
        if (channel->kind == SGM_CHANNEL_DIGITAL)
            channel = &unscaled;
        converter->scales[row] = encodes ? 1 / channel->gain : channel->gain;
        converter->scales[rows + row] =
            encodes ? -channel->offset / channel->gain : channel->offset;
    }
    return SGM_OK;
}

void sgm_converter_release(sgm_converter *converter)
{
    sgm_plan_free(converter->plans[SGM_PLANAR]);
    sgm_plan_free(converter->plans[SGM_INTERLEAVED]);
    free(converter->scales);
}

sgm_status sgm_converter_run(sgm_converter *converter, sgm_queue *queue, const sgm_view *from,
                             const sgm_view *to)
{
    const sgm_array input = sgm_view_parts(from);
    const sgm_array output = sgm_view_parts(to);
    const sgm_view *stored = converter->encodes ? to : from;
    const sgm_layout layout = sgm_view_layout(stored);
    sgm_plan **plan = &converter->plans[layout];
    if (!*plan || converter->types[layout] != stored->type) {
        sgm_convert_options options = SGM_CONVERT_DEFAULTS;
        const int64_t rows = stored->rows * sgm_part_count(stored->type);
        options.gains = converter->scales;
        options.offsets = converter->scales ? converter->scales + rows : NULL;
        SGM_TRY(sgm_queue_wait(queue));
        sgm_plan_free(*plan);
        SGM_TRY(sgm_convert_plan(queue->device, &input, &output, &options, plan));
        converter->types[layout] = stored->type;
    }

    int64_t counts[SGM_CONVERT_COUNTS] = {0};
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.queue = queue;
    call.counts = sgm_type_is_integer(to->type) ? counts : NULL;
    SGM_TRY(sgm_submit(*plan, &call));
    for (int i = 0; i < SGM_CONVERT_COUNTS; i++)
        converter->counts[i] += counts[i];
    return SGM_OK;
}
