#include "files/columns.h"
#include "files/output.h"
#include "files/values.h"
#include "plot/gather.h"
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
    {"kind", "trace|psd|spectrogram",
     "values against time, power against frequency, or power against both",
     INTO(kind, OPTION_CHOICE), .fallback = "trace"},
    {"width", "PIXELS", "the picture's width", INTO(width, OPTION_INTEGER), .fallback = "1600",
     .least = SMALLEST_WIDTH, .most = LARGEST_SIDE},
    {"height", "PIXELS", "the picture's height (default to suit the channels)",
     INTO(height, OPTION_INTEGER), .least = SMALLEST_HEIGHT, .most = LARGEST_SIDE},
    {"title", "TEXT", "the heading (default the input's name)", INTO(title, OPTION_TEXT)},
    {"no-annotations", NULL, "draw no annotations or gaps", INTO(no_annotations, OPTION_FLAG)},
    {0},
};

static const command_option power_options[] = {
    {"frequency-axis", "linear|log", "the steps of the frequency axis",
     INTO(frequency_axis, OPTION_CHOICE), .fallback = "linear"},
    {"frequencies", "LO,HI", "the band to draw, in Hz", INTO(frequencies, OPTION_RANGE)},
    {"decibels", "LO,HI", "the ends of the power scale", INTO(decibels, OPTION_RANGE)},
    {0},
};

static phrase title_of(const settings *asked, const input *source)
{
    return asked->title ? phrase_of("%s", asked->title) : input_name(source);
}

static phrase subtitle_of(const settings *asked, const input *source, const time_marks *marks)
{
    const double rate = sgm_signal_rate(source->signal);
    phrase line = count_phrase(sgm_signal_channels(source->signal), "channel");
    if (rate > 0)
        line = phrase_of("%s at %s", line.text, rate_phrase(rate).text);
    for (int i = 2; i < asked->operand_count; i++)
        line = phrase_of("%s%s%s", line.text, i == 2 ? "  ·  " : " ", asked->operands[i]);
    return marks->count > 0 ? phrase_of("%s  ·  %s", line.text, marks_phrase(marks).text) : line;
}

static time_span span_of(const input *source)
{
    return (time_span){source->job.first, source->job.count, sgm_signal_rate(source->signal)};
}

static time_marks marks_of(const settings *asked, input *source)
{
    const time_span span = span_of(source);
    if (asked->no_annotations || span.rate == 0 || span.count == 0 ||
        strcmp(asked->kind, "psd") == 0)
        return (time_marks){0};
    return read_marks(source, (double)span.first / span.rate,
                      (double)(span.first + span.count) / span.rate);
}

static bool is_in_counts(const input *source)
{
    return sgm_type_is_integer(sgm_signal_type(sgm_recording_signal(source->recording)));
}

static box page_of(const settings *asked, int64_t usual, const time_marks *marks)
{
    return (box){0, 0, (double)asked->width,
                 asked->height ? (double)asked->height : (double)usual + mark_band_height(marks)};
}

static outcome plot_traces(const settings *asked, input *source, const time_marks *marks,
                           picture_format format, sgm_output *output)
{
    const int64_t channels = value_rows(source->signal);
    const double most = fmin((double)asked->width * COLUMNS_A_PIXEL, MOST_CELLS / (double)channels);
    const int64_t columns = (int64_t)fmin(most, (double)source->job.count);
    sgm_signal *rows = NULL;
    outcome result = describe_rows(source->signal, &rows);
    traces plot = {
        .signal = rows,
        .span = span_of(source),
        .in_counts = is_in_counts(source),
        .title = title_of(asked, source),
        .subtitle = subtitle_of(asked, source, marks),
        .marks = marks,
    };
    if (result == DONE && columns > 0)
        result = compute_columns(source, columns, &plot.envelope);
    if (result == DONE)
        result = draw_picture(output, format, page_of(asked, usual_height(channels), marks),
                              draw_traces, &plot);
    free(plot.envelope.data);
    sgm_signal_free(rows);
    return result;
}

static outcome plot_power(const settings *asked, input *source, const time_marks *marks,
                          picture_format format, sgm_output *output)
{
    const int64_t channels = sgm_signal_channels(source->signal);
    const bool is_psd = strcmp(asked->kind, "psd") == 0;
    const box page = page_of(
        asked, is_psd ? usual_spectrum_height(channels) : usual_spectrogram_height(channels),
        marks);
    power_plot plot = {
        .signal = source->signal,
        .span = span_of(source),
        .title = title_of(asked, source),
        .subtitle = subtitle_of(asked, source, marks),
        .marks = marks,
    };
    outcome result = gather_power(asked, source, page, is_in_counts(source), &plot);
    if (result == DONE)
        result =
            draw_picture(output, format, page, is_psd ? draw_spectrum : draw_spectrogram, &plot);
    free(plot.found.power.data);
    return result;
}

static bool shows_power(const settings *asked)
{
    return strcmp(asked->kind, "trace") != 0;
}

static outcome plot_recording(const settings *asked, input *source)
{
    picture_format format = FORMAT_PNG;
    TRY(picture_format_of(asked->operands[1], &format));
    sgm_output *output = NULL;
    TRY(open_output(asked, source, &output));
    const time_marks marks = marks_of(asked, source);
    outcome result =
        (shows_power(asked) ? plot_power : plot_traces)(asked, source, &marks, format, output);
    free(marks.list);
    if (result == DONE)
        result = finish_output(asked, source, output);
    sgm_output_close(output);
    return result;
}

static outcome run(const settings *asked)
{
    const char *for_power = first_given(asked, spectrum_options);
    if (!for_power)
        for_power = first_given(asked, power_options);
    if (for_power && !shows_power(asked))
        return misuse("--%s does nothing to traces; add --kind psd or --kind spectrogram",
                      for_power);
    TRY(check_spectrum_usage(asked));
    return with_pipeline(asked, plot_recording);
}

const command plot_command = {
    .name = "plot",
    .usage = "IN OUT.png|svg|pdf [STAGE...]",
    .summary = "draw a recording's traces, spectra or spectrograms",
    .details =
        "Passes a recording through the stages and draws every channel. Traces lose no peak "
        "however long they are; a few get an axis each, many share a scale bar, and too many "
        "for the height become a map of colours. The options from --frequency-axis to "
        "--centre are for the two kinds that show power.",
    .example = "sigmill plot in.wav out.png highpass:300,taps=129 --from 2 --to 2.5",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, power_options, spectrum_options, input_options},
    .run = run,
};
