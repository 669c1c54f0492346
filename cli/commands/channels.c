#include "files/input.h"
#include "shell/text.h"
#include "sigmill/spatial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const command_option options[] = {
    {"dead-below", "RATIO", "a channel is dead under this share of the usual level",
     INTO(for_channels.dead_below, OPTION_NUMBER), .fallback = "0.3"},
    {"noisy-above", "RATIO", "and noisy over this multiple of it",
     INTO(for_channels.noisy_above, OPTION_POSITIVE), .fallback = "3"},
    {"json", NULL, "print JSON", INTO(json, OPTION_FLAG)},
    {0},
};

static const char *const state_names[] = {
    [SGM_CHANNEL_GOOD] = "good",
    [SGM_CHANNEL_SKIPPED] = "skipped",
    [SGM_CHANNEL_DEAD] = "dead",
    [SGM_CHANNEL_NOISY] = "noisy",
    [SGM_CHANNEL_NON_FINITE] = "non-finite",
};

static bool is_bad(const sgm_channel_health *health, int64_t channel)
{
    return health->states[channel] >= SGM_CHANNEL_DEAD;
}

/* As exclude= takes it, in new memory; NULL, with the error printed, if there is none. */
static char *list_bad(const sgm_channel_health *health, int64_t channels)
{
    const size_t size = sizeof "+65535" * (size_t)channels;
    char *list = allocate(1, size);
    size_t used = 0;
    for (int64_t c = 0; list && c < channels; c++) {
        const bool follows = c > 0 && is_bad(health, c - 1);
        const bool leads = c + 1 < channels && is_bad(health, c + 1);
        const char *sign = follows ? "-" : used > 0 ? "+" : "";
        if (is_bad(health, c) && !(follows && leads))
            used += (size_t)snprintf(list + used, size - used, "%s%" PRId64, sign, c);
    }
    return list;
}

static json_t *document_of(const sgm_signal *signal, const sgm_channel_health *health,
                           const char *list)
{
    json_t *channels = json_array();
    json_t *bad = json_array();
    for (int64_t c = 0; c < sgm_signal_channels(signal); c++) {
        const sgm_channel *channel = sgm_signal_channel(signal, c);
        json_array_append_new(channels, json_pack("{s:I, s:o, s:o, s:s, s:o, s:o}", "channel",
                                                  (json_int_t)c, "name", json_text(channel->name),
                                                  "unit", json_text(channel->unit), "state",
                                                  state_names[health->states[c]], "level",
                                                  json_number(health->levels[c]), "ratio",
                                                  json_number(health->ratios[c])));
        if (is_bad(health, c))
            json_array_append_new(bad, json_integer(c));
    }
    return json_pack("{s:o, s:s, s:o}", "bad", bad, "exclude", list, "channels", channels);
}

static void print_padded(const char *text, int width)
{
    const phrase shown = phrase_of("%s", text);
    printf("  %s%*s", shown.text, (int)fmax(width - text_length(shown.text), 0), "");
}

static phrase number_phrase(double value, int digits)
{
    return isnan(value) ? phrase_of("-") : phrase_of("%.*g", digits, value);
}

static void print_table(const sgm_signal *signal, const sgm_channel_health *health,
                        const char *list)
{
    enum {
        UNIT_WIDTH = 6
    };
    int width = text_length("name");
    for (int64_t c = 0; c < sgm_signal_channels(signal); c++)
        width = (int)fmax(width,
                          text_length(phrase_of("%s", sgm_signal_channel(signal, c)->name).text));
    printf("%7s  %-*s  %-*s %10s %9s  %s\n", "channel", width, "name", UNIT_WIDTH, "unit", "level",
           "ratio", "state");
    int64_t bad = 0;
    for (int64_t c = 0; c < sgm_signal_channels(signal); c++) {
        printf("%7" PRId64, c);
        print_padded(sgm_signal_channel(signal, c)->name, width);
        print_padded(sgm_signal_channel(signal, c)->unit, UNIT_WIDTH);
        printf(" %10s %9s  %s\n", number_phrase(health->levels[c], 4).text,
               number_phrase(health->ratios[c], 3).text, state_names[health->states[c]]);
        bad += is_bad(health, c);
    }
    if (bad > 0)
        printf("\n%s: exclude=%s\n", count_phrase(bad, "bad channel").text, list);
    else
        puts("\nno bad channels");
}

static outcome print_health(const settings *asked, const sgm_signal *signal,
                            const sgm_channel_health *health)
{
    char *list = list_bad(health, sgm_signal_channels(signal));
    if (!list)
        return FAILED;
    outcome result = DONE;
    if (asked->json)
        result = print_json(document_of(signal, health, list));
    else
        print_table(signal, health, list);
    free(list);
    return result;
}

static outcome judge_into(const settings *asked, input *source, const sgm_channel_health *health)
{
    sgm_health_options limits = SGM_HEALTH_DEFAULTS;
    limits.dead_below = asked->for_channels.dead_below;
    limits.noisy_above = asked->for_channels.noisy_above;
    TRY(check_about(source->path, sgm_job_judge_channels(source->recording, source->pipeline,
                                                         &source->job, &limits, health)));
    return print_health(asked, source->signal, health);
}

static outcome judge(const settings *asked, input *source)
{
    const int64_t channels = sgm_signal_channels(source->signal);
    sgm_channel_health health = SGM_CHANNEL_HEALTH_DEFAULTS;
    health.states = allocate(channels, sizeof *health.states);
    health.levels = health.states ? allocate(channels, sizeof *health.levels) : NULL;
    health.ratios = health.levels ? allocate(channels, sizeof *health.ratios) : NULL;
    const outcome result = health.ratios ? judge_into(asked, source, &health) : FAILED;
    free(health.states);
    free(health.levels);
    free(health.ratios);
    return result;
}

static outcome run(const settings *asked)
{
    if (asked->for_channels.dead_below >= 1)
        return misuse("--dead-below is %g; it is a share of the usual level, so give less than 1",
                      asked->for_channels.dead_below);
    if (asked->for_channels.noisy_above <= 1)
        return misuse(
            "--noisy-above is %g; it is a multiple of the usual level, so give more than 1",
            asked->for_channels.noisy_above);
    return with_pipeline(asked, judge);
}

const command channels_command = {
    .name = "channels",
    .usage = "IN [STAGE...]",
    .summary = "find dead and noisy channels",
    .details =
        "Passes a sample of a recording through the stages, and compares each channel's "
        "robust level with the usual one. The sample is 20 evenly spaced stretches of 10,000 "
        "samples. The last line lists the bad channels as exclude= takes them.",
    .example = "sigmill channels rec.imec0.ap.bin highpass:300",
    .operands = 1,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, input_options},
    .run = run,
};
