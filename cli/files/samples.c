#include "files/samples.h"

#include "shell/text.h"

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
