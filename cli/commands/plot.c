#include "files/columns.h"
#include "plot/traces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_WIDTH = 200,
    SMALLEST_HEIGHT = 150,
    LARGEST_SIDE = 16384
};

/* The margins depend on the values, so the pixels' edges are not known until these have been read.
 * Columns are made finer than pixels, and merged; their edges then move by a fraction of a pixel.
 */
enum {
    COLUMNS_A_PIXEL = 4
};

/* Keeps the envelope of very many channels within 256 MB. */
enum {
    MOST_CELLS = 1 << 24
};

static const command_option options[] = {
    {"kind", "trace", "what to draw", INTO(kind, OPTION_CHOICE), .fallback = "trace"},
    {"width", "PIXELS", "the picture's width", INTO(width, OPTION_INTEGER), .fallback = "1600",
     .least = SMALLEST_WIDTH, .most = LARGEST_SIDE},
    {"height", "PIXELS", "the picture's height (default to suit the channels)",
     INTO(height, OPTION_INTEGER), .least = SMALLEST_HEIGHT, .most = LARGEST_SIDE},
    {"title", "TEXT", "the heading (default the input's name)", INTO(title, OPTION_TEXT)},
    {0},
};

static phrase title_of(const settings *asked, const input *source)
{
    const char *slash = strrchr(source->path, '/');
    const char *name = slash ? slash + 1 : source->path;
    return phrase_of("%s", asked->title ? asked->title : name);
}

static phrase subtitle_of(const settings *asked, const input *source)
{
    const double rate = sgm_signal_rate(source->signal);
    phrase line = count_phrase(sgm_signal_channels(source->signal), "channel");
    if (rate > 0)
        line = phrase_of("%s at %s", line.text, rate_phrase(rate).text);
    for (int i = 2; i < asked->operand_count; i++)
        line = phrase_of("%s%s%s", line.text, i == 2 ? "  ·  " : " ", asked->operands[i]);
    return line;
}

static outcome gather(const settings *asked, input *source, traces *plot)
{
    const int64_t channels = sgm_signal_channels(source->signal);
    const double most = fmin((double)asked->width * COLUMNS_A_PIXEL, MOST_CELLS / (double)channels);
    const int64_t columns = (int64_t)fmin(most, (double)source->job.count);
    *plot = (traces){
        .signal = source->signal,
        .span = {source->job.first, source->job.count, sgm_signal_rate(source->signal)},
        .in_counts = sgm_type_is_integer(sgm_signal_type(sgm_recording_signal(source->recording))),
        .title = title_of(asked, source),
        .subtitle = subtitle_of(asked, source),
    };
    return columns > 0 ? compute_columns(source, columns, &plot->envelope) : DONE;
}

static outcome draw(const settings *asked, input *source, traces *plot, sgm_output *output)
{
    picture_format format = FORMAT_PNG;
    TRY(picture_format_of(asked->operands[1], &format));
    TRY(gather(asked, source, plot));
    const int64_t height =
        asked->height ? asked->height : usual_height(sgm_signal_channels(source->signal));
    const box page = {0, 0, (double)asked->width, (double)height};
    TRY(draw_picture(output, format, page, draw_traces, plot));
    return finish_output(asked, source, output);
}

static outcome plot_recording(const settings *asked, input *source)
{
    sgm_output *output = NULL;
    TRY(check(sgm_output_open(asked->operands[1], source->recording, asked->force, &output)));
    traces plot = {0};
    const outcome result = draw(asked, source, &plot, output);
    free(plot.envelope.data);
    sgm_output_close(output);
    return result;
}

static outcome run(const settings *asked)
{
    return with_pipeline(asked, plot_recording);
}

const command plot_command = {
    .name = "plot",
    .usage = "IN OUT.png|svg|pdf [STAGE...]",
    .summary = "draw a recording",
    .details = "Passes a recording through the stages and draws every channel against time, with "
               "no peak lost however long it is. A few channels get an axis each, many share a "
               "scale bar, and too many for the height become a map of colours.",
    .example = "sigmill plot in.wav out.png highpass:300,taps=129 --from 2 --to 2.5",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, input_options},
    .run = run,
};
