#include "sigmill/pyramid.h"

#include "files/input.h"

#include <stdio.h>

static outcome build(const settings *asked, input *source, sgm_pyramid *pyramid)
{
    if (!sgm_pyramid_path(pyramid))
        return fail("%s: its pyramid cannot be kept: the recording is a pipe or too small to need "
                    "one, or the cache cannot be written (XDG_CACHE_HOME moves it)",
                    source->path);
    const sgm_status status = sgm_pyramid_build(pyramid, update_progress, &source->meter);
    if (status == SGM_ERROR_CANCELLED)
        return fail("interrupted; the next build goes on from here");
    TRY(check(status));
    erase_progress();
    puts(sgm_pyramid_path(pyramid));
    if (!asked->quiet)
        report("", "the pyramid of %s takes %s, and was ready %s", source->path,
               bytes_phrase(sgm_pyramid_bytes(pyramid)).text, speed_phrase(&source->meter).text);
    return DONE;
}

static outcome open_and_build(const settings *asked, input *source)
{
    sgm_pyramid_options options = SGM_PYRAMID_DEFAULTS;
    options.chunk = asked->chunk;
    sgm_pyramid *pyramid = NULL;
    TRY(check(sgm_pyramid_open(source->recording, source->pipeline, &options, &pyramid)));
    const outcome result = build(asked, source, pyramid);
    sgm_pyramid_close(pyramid);
    return result;
}

static outcome run(const settings *asked)
{
    if (was_given(asked, "from") || was_given(asked, "to"))
        return misuse("a pyramid covers the whole recording; leave out --from and --to");
    return with_pipeline(asked, open_and_build);
}

const command pyramid_command = {
    .name = "pyramid",
    .usage = "IN [STAGE...]",
    .summary = "build the index that makes view, plot and envelope answer at once",
    .details = "Builds the min/max pyramid of a recording after the stages, keeps it in the user's "
               "cache, and prints its path. view builds one by itself; plot and envelope use one "
               "that is there.",
    .example = "sigmill pyramid rec.imec0.ap.bin",
    .operands = 1,
    .takes_more = true,
    .takes_stages = true,
    .options = {input_options},
    .run = run,
};
