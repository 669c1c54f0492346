#include "files/channels.h"
#include "files/contents.h"
#include "files/keywords.h"
#include "files/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const command_option options[] = {
    {"json", NULL, "print a JSON object", INTO(json, OPTION_FLAG)},
    {"stats", NULL, "read the samples, and add each channel's min, max and mean",
     INTO(stats, OPTION_FLAG)},
    {"annotations", NULL, "list all annotations and gaps, which may take a pass through the file",
     INTO(annotations, OPTION_FLAG)},
    {0},
};

static bool is_complex(const input *source)
{
    return sgm_type_is_complex(sgm_signal_type(source->signal));
}

/* Whether any channel has a skew or a position that is worth a column. */
static bool has_sites(const sgm_signal *signal)
{
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++) {
        const sgm_channel *channel = sgm_signal_channel(signal, i);
        if (channel->skew != 0 || channel->has_position)
            return true;
    }
    return false;
}

static bool has_kinds_or_sites(const sgm_signal *signal)
{
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++)
        if (sgm_signal_channel(signal, i)->kind != SGM_CHANNEL_SIGNAL)
            return true;
    return has_sites(signal);
}

static json_t *statistics_json(const input *source, const sgm_moments *row)
{
    return json_pack("{s:o, s:o, s:o, s:I}", "min", json_number(row->min), "max",
                     json_number(row->max), "mean", json_number(row->mean), "non_finite",
                     (json_int_t)(source->job.count - row->count));
}

static json_t *all_statistics_json(const input *source, const sgm_moments *rows)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < sgm_signal_channels(source->signal); i++) {
        json_t *entry = statistics_json(source, rows++);
        if (is_complex(source))
            json_object_set_new(entry, "imag", statistics_json(source, rows++));
        json_array_append_new(list, entry);
    }
    return list;
}

static void add_channels(json_t *document, const sgm_signal *signal)
{
    json_t *names = json_array();
    json_t *units = json_array();
    json_t *gains = json_array();
    json_t *offsets = json_array();
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++) {
        const sgm_channel *channel = sgm_signal_channel(signal, i);
        json_array_append_new(names, json_text(channel->name));
        json_array_append_new(units, json_text(channel->unit));
        json_array_append_new(gains, json_number(channel->gain));
        json_array_append_new(offsets, json_number(channel->offset));
    }
    json_object_set_new(document, "channel_names", names);
    json_object_set_new(document, "units", units);
    json_object_set_new(document, "gains", gains);
    json_object_set_new(document, "offsets", offsets);
}

static void add_sites(json_t *document, const sgm_signal *signal)
{
    json_t *kinds = json_array();
    json_t *skews = json_array();
    json_t *shanks = json_array();
    json_t *positions = json_array();
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++) {
        const sgm_channel *channel = sgm_signal_channel(signal, i);
        const double *at = channel->position;
        json_array_append_new(kinds, json_text(kind_name(channel)));
        json_array_append_new(skews, json_number(channel->skew));
        json_array_append_new(shanks, json_integer(channel->shank));
        json_array_append_new(positions, channel->has_position
                                             ? json_pack("[f, f, f]", at[0], at[1], at[2])
                                             : json_null());
    }
    json_object_set_new(document, "kinds", kinds);
    json_object_set_new(document, "skews", skews);
    json_object_set_new(document, "shanks", shanks);
    json_object_set_new(document, "positions", positions);
}

/* A detail that is written as a JSON number becomes one. */
static json_t *detail_json(const char *value)
{
    json_t *parsed = json_loads(value, JSON_DECODE_ANY, NULL);
    if (json_is_number(parsed))
        return parsed;
    json_decref(parsed);
    return json_text(value);
}

static void add_remarks(json_t *document, const sgm_recording *recording)
{
    const char *key = NULL;
    const char *value = NULL;
    for (int i = 0; sgm_recording_detail(recording, i, &key, &value); i++)
        if (!json_object_get(document, key))
            json_object_set_new(document, key, detail_json(value));
    json_t *warnings = json_array();
    for (int i = 0; sgm_recording_warning(recording, i); i++)
        json_array_append_new(warnings, json_text(sgm_recording_warning(recording, i)));
    json_object_set_new(document, "warnings", warnings);
}

static void add_tunings(json_t *document, const input *source)
{
    const double centre = sgm_signal_centre(source->signal);
    json_object_set_new(document, "centre", json_number(centre != 0 ? centre : NAN));
    if (!sgm_recording_tuning(source->recording, 0))
        return;
    json_t *list = json_array();
    const sgm_radio_tuning *own = NULL;
    for (int64_t i = 0; (own = sgm_recording_tuning(source->recording, i)); i++)
        json_array_append_new(
            list, json_pack("{s:I, s:f}", "first", (json_int_t)own->first, "centre", own->centre));
    json_object_set_new(document, "tunings", list);
}

static json_t *describe(const input *source, const contents *found, const sgm_moments *rows)
{
    const double rate = sgm_signal_rate(source->signal) > 0 ? sgm_signal_rate(source->signal) : NAN;
    json_t *document = json_pack(
        "{s:o, s:s, s:I, s:I, s:o, s:o, s:s}", "path", json_text(source->path), "format",
        sgm_recording_format(source->recording), "channels",
        (json_int_t)sgm_signal_channels(source->signal), "samples", (json_int_t)source->job.count,
        "sample_rate", json_number(rate), "seconds", json_number((double)source->job.count / rate),
        "dtype", sgm_type_name(sgm_signal_type(source->signal)));
    add_tunings(document, source);
    add_channels(document, source->signal);
    if (has_kinds_or_sites(source->signal))
        add_sites(document, source->signal);
    if (rows)
        json_object_set_new(document, "stats", all_statistics_json(source, rows));
    add_contents(document, found);
    add_keywords(document, source);
    add_remarks(document, source->recording);
    return document;
}

static void print_fact(const char *key, const char *value)
{
    puts(phrase_of("%-12s %s", key, value).text);
}

static void print_tunings(const input *source)
{
    enum {
        MOST_SHOWN = 8
    };
    if (sgm_signal_centre(source->signal) != 0)
        print_fact("centre", rate_phrase(sgm_signal_centre(source->signal)).text);
    const sgm_radio_tuning *own = NULL;
    for (int i = 1; i <= MOST_SHOWN && (own = sgm_recording_tuning(source->recording, i)); i++)
        print_fact("retuned", i == MOST_SHOWN ? "and more, which --json lists"
                                              : phrase_of("to %s at sample %" PRId64,
                                                          rate_phrase(own->centre).text, own->first)
                                                    .text);
}

static void print_facts(const input *source, const contents *found)
{
    const double rate = sgm_signal_rate(source->signal);
    print_fact("file", source->path);
    print_fact("format", sgm_recording_format(source->recording));
    print_fact("channels", phrase_of("%" PRId64, sgm_signal_channels(source->signal)).text);
    print_fact("samples", phrase_of("%" PRId64, source->job.count).text);
    print_fact("sample rate", rate > 0 ? rate_phrase(rate).text : "unknown (--rate gives one)");
    if (rate > 0)
        print_fact("duration", duration_phrase((double)source->job.count / rate).text);
    print_tunings(source);
    print_fact("sample type", sgm_type_name(sgm_signal_type(source->signal)));
    print_contents(found, print_fact);
    const char *key = NULL;
    const char *value = NULL;
    for (int i = 0; sgm_recording_detail(source->recording, i, &key, &value); i++)
        print_fact(key, value);
}

static void print_cell(const char *text, int width)
{
    const phrase shown = phrase_of("%s", text);
    const int room = width - text_length(shown.text);
    printf("  %s%*s", shown.text, room > 0 ? room : 0, "");
}

static void print_statistics(const input *source, const sgm_moments *row)
{
    printf(" %13.7g %13.7g %13.7g", row->min, row->max, row->mean);
    if (row->count < source->job.count)
        printf("  (%" PRId64 " not finite)", source->job.count - row->count);
}

static void print_site(const sgm_channel *channel)
{
    printf(" %6.4f", channel->skew);
    if (channel->has_position)
        printf(" %5" PRId64 " %8.7g %8.7g", channel->shank, channel->position[0],
               channel->position[1]);
    else
        printf(" %5s %8s %8s", "-", "-", "-");
}

static void print_channels(const input *source, const sgm_moments *rows)
{
    enum {
        UNIT_WIDTH = 6,
        GAIN_WIDTH = 12
    };
    int width = text_length("name");
    for (int64_t i = 0; i < sgm_signal_channels(source->signal); i++)
        width = (int)fmax(width, text_length(sgm_signal_channel(source->signal, i)->name));
    printf("\n%7s  %-*s  %-*s %*s", "channel", width, "name", UNIT_WIDTH, "unit", GAIN_WIDTH,
           "gain");
    const bool with_sites = has_sites(source->signal);
    const bool with_kinds = has_kinds_or_sites(source->signal);
    if (with_kinds)
        printf("  %-9s", "kind");
    if (with_sites)
        printf(" %6s %5s %8s %8s", "skew", "shank", "x (um)", "y (um)");
    if (rows)
        printf(" %13s %13s %13s", "min", "max", "mean");
    if (has_stains(source))
        print_cell("stain", 0);
    for (int64_t i = 0; i < sgm_signal_channels(source->signal); i++) {
        const sgm_channel *channel = sgm_signal_channel(source->signal, i);
        printf("\n%7" PRId64, i);
        print_cell(channel->name, width);
        print_cell(channel->unit, UNIT_WIDTH);
        printf(" %*.6g", GAIN_WIDTH, channel->gain);
        if (with_kinds)
            printf("  %-9s", kind_name(channel));
        if (with_sites)
            print_site(channel);
        if (rows)
            print_statistics(source, rows++);
        if (rows && is_complex(source)) {
            printf("\n%*s", 12 + width + UNIT_WIDTH + GAIN_WIDTH, "imaginary part");
            print_statistics(source, rows++);
        }
        if (*stain_of(source, i))
            print_cell(stain_of(source, i), 0);
    }
    putchar('\n');
}

static outcome inform(const settings *asked, input *source)
{
    sgm_moments *rows = NULL;
    contents found;
    outcome result = gather_contents(asked, source, &found);
    if (result == DONE && asked->stats)
        result = compute_statistics(source, &rows);
    if (result == DONE && asked->json) {
        result = print_json(describe(source, &found, rows));
    } else if (result == DONE) {
        print_facts(source, &found);
        print_streams(&found);
        print_channels(source, rows);
        print_marks(&found, asked->annotations);
    }
    free(found.marks.list);
    free(rows);
    return result;
}

static outcome run(const settings *asked)
{
    return with_recording(asked, inform);
}

const command info_command = {
    .name = "info",
    .usage = "IN",
    .summary = "describe a recording",
    .details = "Prints a recording's format, length, sample rate, streams, channels and "
               "annotations, with a probe's sites and skews. Statistics are in physical units, "
               "over the finite values.",
    .example = "sigmill info in.dat --raw int16 --channel-count 385 --stats",
    .operands = 1,
    .options = {options, input_options},
    .run = run,
};
