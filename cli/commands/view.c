#include "view/announce.h"
#include "view/server.h"

static const command_option options[] = {
    {"port", "N", "the port to listen on (default any that is free)", INTO(port, OPTION_INTEGER),
     .most = 65535},
    {"no-browser", NULL, "only print the address", INTO(no_browser, OPTION_FLAG)},
    {0},
};

static outcome serve(const settings *asked, input *source)
{
    viewer own;
    server door = {0};
    outcome result = viewer_start(&own, asked, source);
    if (result == DONE) {
        defer_interrupts();
        result = server_start(&door, &own, (int)asked->port);
    }
    if (result == DONE)
        result = announce(asked, &door);
    if (result == DONE)
        await_interrupt();
    own.is_closing = true;
    server_stop(&door);
    viewer_stop(&own);
    return result;
}

static outcome run(const settings *asked)
{
    return with_samples(asked, serve);
}

const command view_command = {
    .name = "view",
    .usage = "IN [STAGE...]",
    .summary = "look at a recording in the browser, at any zoom",
    .details = "Serves a page that shows the recording after the stages, prints its address and "
               "opens it. Only this machine can reach it; the SSH command that it prints brings it "
               "to another. --from and --to set the first view. Ctrl-C ends it.",
    .example = "sigmill view rec.imec0.ap.bin bandpass:300,6000",
    .operands = 1,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, input_options},
    .run = run,
};
