#include "files/columns.h"
#include "files/samples.h"
#include "sigmill/convert.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const command_option options[] = {
    {"width", "N", "the number of columns (required)", INTO(width, OPTION_INTEGER), .least = 1,
     .most = MAX_COLUMNS},
    {0},
};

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

/* Replaces the envelope's values with those that --dtype and --scale ask for. */
static outcome encode(const settings *asked, sgm_device *device, sgm_array *envelope)
{
    const sgm_array physical = *envelope;
    envelope->type = asked->dtype ? asked->dtype : physical.type;
    envelope->data = allocate(physical.size[0] * physical.stride[0], sgm_type_size(envelope->type));
    const outcome result = envelope->data ? convert(asked, device, &physical, envelope) : FAILED;
    free(physical.data);
    return result;
}

static outcome fill(const settings *asked, input *source, sgm_array *envelope, sgm_output *output)
{
    TRY(compute_columns(source, asked->width, envelope));
    if (asked->dtype || asked->scale > 0)
        TRY(encode(asked, source->device, envelope));
    TRY(check(sgm_output_write_npy(output, envelope)));
    return finish_output(asked, source, output);
}

static outcome write_envelope(const settings *asked, input *source)
{
    sgm_output *output = NULL;
    TRY(check(sgm_output_open(asked->operands[1], source->recording, asked->force, &output)));
    sgm_array envelope = {0};
    const outcome result = fill(asked, source, &envelope, output);
    free(envelope.data);
    sgm_output_close(output);
    return result;
}

static outcome run(const settings *asked)
{
    const char *extension = strrchr(asked->operands[1], '.');
    if (!extension || strcasecmp(extension, ".npy") != 0)
        return misuse("%s: an envelope is a NumPy array; end its name in .npy", asked->operands[1]);
    if (!asked->width)
        return misuse("envelope needs the number of columns; add --width N");
    return with_pipeline(asked, write_envelope);
}

const command envelope_command = {
    .name = "envelope",
    .usage = "IN OUT.npy [STAGE...] --width N",
    .summary = "write the least and greatest value in each of N columns",
    .details = "Passes a recording through the stages, splits it into even columns, and writes "
               "each column's least and greatest value as an array of [channels, N, 2]. NaN is "
               "skipped; a column without a value is [NaN, NaN].",
    .example = "sigmill envelope in.wav columns.npy --width 2000",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, sample_options, input_options},
    .run = run,
};
