/* The target for the text of stages. A part after it chooses the signal. */
#include "fuzz.h"

#include "base/sizes.h"

#include <string.h>

enum {
    CHANNELS = 6,
    LENGTH = 300,
    MOST_TAPS = 2000
};

static sgm_status read_pattern(void *user, int64_t first, const sgm_array *block)
{
    (void)user;
    const int64_t size = (int64_t)sgm_type_size(block->type);
    CHECK(first >= 0 && first + block->size[1] <= LENGTH);
    for (int64_t row = 0; row < block->size[0]; row++)
        for (int64_t i = 0; i < block->size[1]; i++) {
            const int64_t at = block->offset + row * block->stride[0] + i * block->stride[1];
            /* These bytes make modest numbers of any type. */
            memset((char *)block->data + at * size, (first + i) / (row + 1) % 2 ? 0x40 : 0x3f,
                   size);
        }
    return SGM_OK;
}

static sgm_signal *make_signal(bytes choices)
{
    static const sgm_type types[] = {SGM_F32, SGM_I16, SGM_F64, SGM_C64};
    static const double rates[] = {1000, 30000.06, 0.01, 0};
    const sgm_type type = types[take_number(&choices, 1) % SGM_COUNT_OF(types)];
    const double rate = rates[take_number(&choices, 1) % SGM_COUNT_OF(rates)];
    const bool is_probe = take_number(&choices, 1) % 2 == 0;
    sgm_signal *signal = NULL;
    CHECK(succeeds(sgm_signal_create(type, CHANNELS, LENGTH, rate, &signal)));
    for (int i = 0; is_probe && i < CHANNELS; i++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.kind = i == CHANNELS - 1 && type == SGM_I16 ? SGM_CHANNEL_DIGITAL : channel.kind;
        channel.has_position = true;
        channel.position[0] = 20.0 * (i % 2);
        channel.position[1] = 15.0 * i;
        channel.position[2] = i * i;
        channel.skew = i / 8.0;
        channel.shank = i / 3;
        CHECK(succeeds(sgm_signal_set_channel(signal, i, &channel)));
    }
    return signal;
}

void fuzz_stages(bytes input)
{
    const bytes text = take_part(&input);
    sgm_signal *signal = make_signal(input);
    /* As for stages that others have written. */
    sgm_pipeline_options options = SGM_PIPELINE_DEFAULTS;
    options.tap_limit = MOST_TAPS;
    options.memory_limit = 4 * SGM_MIB;
    sgm_source source = SGM_SOURCE_DEFAULTS;
    source.read = read_pattern;
    sgm_pipeline *pipeline = NULL;
    if (succeeds(sgm_pipeline_create(cpu(), signal, text.data, &options, &pipeline)))
        compute_ends(pipeline, &source);
    sgm_pipeline_free(pipeline);
    sgm_signal_free(signal);
}
