#include "files/columns.h"
#include "files/output.h"
#include "files/samples.h"

#include <stdlib.h>

static const command_option options[] = {
    {"width", "N", "the number of columns (required)", INTO(width, OPTION_INTEGER), .least = 1,
     .most = MAX_COLUMNS},
    {0},
};

static outcome fill(const settings *asked, input *source, sgm_array *envelope, sgm_output *output)
{
    TRY(compute_columns(source, asked->width, envelope));
    TRY(encode_array(asked, source->device, envelope));
    TRY(check(sgm_output_write_npy(output, envelope)));
    return finish_output(asked, source, output);
}

static outcome write_envelope(const settings *asked, input *source)
{
    sgm_output *output = NULL;
    TRY(open_output(asked, source, &output));
    sgm_array envelope = {0};
    const outcome result = fill(asked, source, &envelope, output);
    free(envelope.data);
    sgm_output_close(output);
    return result;
}

static outcome run(const settings *asked)
{
    if (!has_extension(asked->operands[1], ".npy"))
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
               "skipped; a column without a value is [NaN, NaN]. A complex channel takes two rows, "
               "the real part's first.",
    .example = "sigmill envelope in.wav columns.npy --width 2000",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, sample_options, input_options},
    .run = run,
};
