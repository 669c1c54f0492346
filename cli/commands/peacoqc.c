#include "cytometry/folder.h"
#include "cytometry/summary.h"
#include "plot/quality.h"
#include "shell/devices.h"

#include <inttypes.h>
#include <string.h>

#define OWN(name, kind) INTO(for_peacoqc.name, kind)

/* The method's own limit on its counts. */
#define MOST_COUNT (INT64_C(1) << 40)

static const command_option batch_options[] = {
    {"out", "DIR", "the folder for the results, which is made if need be", OWN(out, OPTION_TEXT)},
    {"channels", "LIST",
     "the channels to judge by, by position or name (default all scatter and stains, without the "
     "heights and widths that have an area)",
     INTO(channels, OPTION_TEXT)},
    {"figure", "png|svg|pdf|none", "the format of each file's figure", OWN(figure, OPTION_CHOICE),
     .fallback = "png"},
    {"stream", "NAME", "which of a file's data sets, by name or index", INTO(stream, OPTION_TEXT)},
    {"device", "NAME", "auto, cpu, or a GPU with float64 from 'sigmill devices'",
     INTO(device, OPTION_TEXT), .fallback = "auto"},
    {"threads", "N", "host threads (default one for each processor)", INTO(threads, OPTION_INTEGER),
     .most = MAX_THREADS},
    {"force", NULL, "replace the outputs that exist", INTO(force, OPTION_FLAG)},
    {"quiet", NULL, "print only warnings and errors", INTO(quiet, OPTION_FLAG)},
    {0},
};

static const command_option preparing_options[] = {
    {"margins", NULL, "first remove the events at either end of a judged channel's range",
     OWN(margins, OPTION_FLAG)},
    {"doublets", NULL, "then remove those with too much area for their height",
     OWN(doublets, OPTION_FLAG)},
    {"doublet-channels", "A,H", "that area and that height", OWN(doublet_channels, OPTION_TEXT),
     .fallback = "FSC-A,FSC-H"},
    {"doublet-nmad", "N", "how many MADs their ratio may lie above its median",
     OWN(doublet_nmad, OPTION_NUMBER), .fallback = "4"},
    {"doublet-b", "B", "what is added to the height", OWN(doublet_b, OPTION_NUMBER),
     .fallback = "0"},
    {"linearize", NULL, "undo log amplifiers ($PnE) and gains ($PnG) before judging",
     OWN(linearize, OPTION_FLAG)},
    {"compensate", NULL, "undo the file's spillover before judging", OWN(compensate, OPTION_FLAG)},
    {"transform", "arcsinh|logicle", "the scale to judge the stains on",
     OWN(transform, OPTION_CHOICE)},
    {"transform-channels", "LIST", "the channels that get it (default the judged ones but scatter)",
     OWN(transform_channels, OPTION_TEXT)},
    {"cofactor", "C", "arcsinh's divisor; 5 suits mass cytometry", OWN(cofactor, OPTION_POSITIVE),
     .fallback = "150"},
    {"logicle", "T,W,M,A", "the logicle's top, linear decades, decades and negative decades",
     OWN(logicle, OPTION_TEXT), .fallback = "262144,0.5,4.5,0"},
    {0},
};

static const command_option method_options[] = {
    {"determine-good-cells", "all|IT|MAD", "both steps, or just the isolation tree or the MAD step",
     OWN(determine_good_cells, OPTION_CHOICE), .fallback = "all"},
    {"mad", "N", "how many MADs a smoothed peak may lie from its median",
     OWN(method.mad, OPTION_NUMBER), .fallback = "6"},
    {"it-limit", "GAIN", "what the isolation tree's first split must pass",
     OWN(method.it_limit, OPTION_NUMBER), .fallback = "0.6"},
    {"consecutive-bins", "N", "shorter runs of good bins are removed",
     OWN(method.consecutive_bins, OPTION_INTEGER), .fallback = "5", .most = MOST_COUNT},
    {"min-cells", "N", "the least events in a bin", OWN(method.min_cells, OPTION_INTEGER),
     .fallback = "150", .least = 1, .most = MOST_COUNT},
    {"max-bins", "N", "about the most bins", OWN(method.max_bins, OPTION_INTEGER),
     .fallback = "500", .least = 1, .most = MOST_COUNT},
    {"step", "N", "a bin's events are a multiple of this", OWN(method.step, OPTION_INTEGER),
     .fallback = "500", .least = 1, .most = MOST_COUNT},
    {"force-it", "BINS", "with fewer, no isolation tree is grown",
     OWN(method.force_it, OPTION_INTEGER), .fallback = "150", .most = MOST_COUNT},
    {"peak-removal", "SHARE", "how much of a density's maximum its peaks must pass (default 1/3)",
     OWN(method.peak_removal, OPTION_NUMBER)},
    {"min-nr-bins-peakdetection", "PERCENT", "the bins that must agree on a number of peaks",
     OWN(method.min_nr_bins_peakdetection, OPTION_NUMBER), .fallback = "10"},
    {"remove-zeros", NULL, "leave zeros out of the densities, as mass cytometry needs",
     OWN(method.remove_zeros, OPTION_FLAG)},
    {0},
};

static bool is_word(const char *text, const char *word)
{
    return text && strcmp(text, word) == 0;
}

static outcome check_usage(const settings *asked)
{
    const peacoqc_settings *wanted = &asked->for_peacoqc;
    const struct {
        const char *option, *needs;
        bool is_met;
    } rules[] = {
        {"doublet-channels", "--doublets", wanted->doublets},
        {"doublet-nmad", "--doublets", wanted->doublets},
        {"doublet-b", "--doublets", wanted->doublets},
        {"transform-channels", "--transform", wanted->transform != NULL},
        {"cofactor", "--transform arcsinh", is_word(wanted->transform, "arcsinh")},
        {"logicle", "--transform logicle", is_word(wanted->transform, "logicle")},
    };
    if (!wanted->out || !*wanted->out)
        return misuse("peacoqc needs a folder for its results; add --out DIR");
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (was_given(asked, rules[i].option) && !rules[i].is_met)
            return misuse("--%s does nothing alone; add %s", rules[i].option, rules[i].needs);
    if (wanted->method.peak_removal > 1)
        return misuse("--peak-removal is %g; it must be 0 to 1", wanted->method.peak_removal);
    if (wanted->method.min_nr_bins_peakdetection > 100)
        return misuse("--min-nr-bins-peakdetection is %g; it must be 0 to 100",
                      wanted->method.min_nr_bins_peakdetection);
    return DONE;
}

static sgm_peacoqc_options method_of(const settings *asked)
{
    const sgm_peacoqc_options usual = SGM_PEACOQC_DEFAULTS;
    const char *steps = asked->for_peacoqc.determine_good_cells;
    sgm_peacoqc_options method = asked->for_peacoqc.method;
    method.size = usual.size;
    if (!was_given(asked, "peak-removal"))
        method.peak_removal = usual.peak_removal;
    if (!is_word(steps, "all"))
        method.determine_good_cells =
            is_word(steps, "IT") ? SGM_PEACOQC_IT_ONLY : SGM_PEACOQC_MAD_ONLY;
    return method;
}

static outcome read_logicle(const char *text, procedure *steps)
{
    sgm_logicle_options *logicle = &steps->logicle;
    double *const fields[] = {&logicle->t, &logicle->w, &logicle->m, &logicle->a};
    const char *rest = text;
    for (int i = 0; i < COUNT_OF(fields); i++) {
        const int length = (int)strcspn(rest, ",");
        if ((rest[length] == ',') != (i < COUNT_OF(fields) - 1) ||
            sgm_parse_number(phrase_of("%.*s", length, rest).text, fields[i]) != SGM_OK)
            return misuse("--logicle is '%s'; it must be four numbers, as in 262144,0.5,4.5,0",
                          text);
        rest += length + 1;
    }
    /* A trial says once what would be wrong for every file. */
    double value = 0;
    const sgm_array trial = sgm_planar(&value, SGM_F64, 1, 1);
    if (sgm_logicle(steps->host, &trial, NULL, 0, logicle) != SGM_OK)
        return misuse("--logicle: %s", sgm_last_error());
    return DONE;
}

/* A sample's outputs. They are opened before the work, and named when all are whole. */
enum {
    FIGURE,
    MASK,
    CLEANED,
    OUTPUTS
};

static outcome open_sample(sample *own)
{
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    options.stream = own->steps->asked->stream;
    const sgm_status status = sgm_recording_open(own->path, &options, &own->recording);
    /* The remedies for other formats are options that this command lacks. */
    if (status == SGM_ERROR_FORMAT && !has_extension(own->path, ".fcs"))
        return fail("%s: is not FCS, or is damaged; name a cytometer's file", own->path);
    TRY(check(status));
    TRY(check(sgm_fcs_describe(own->recording, &own->header)));
    for (int i = 0; sgm_recording_warning(own->recording, i); i++)
        warning("%s", sgm_recording_warning(own->recording, i));
    if (sgm_recording_stream(own->recording, 1) && !options.stream)
        warning("%s: has several data sets; cleaning just number %d, and --stream picks another",
                own->path, sgm_recording_stream_index(own->recording));
    own->length = sgm_signal_length(sgm_recording_signal(own->recording));
    if (own->length == 0)
        return fail("%s: has no events; leave it out", own->path);
    return choose_channels(own);
}

static outcome write_outputs(sample *own, sgm_output *const *outputs)
{
    const phrase note = phrase_of("Sigmill %s kept %" PRId64 " of %" PRId64 " events",
                                  sgm_version(), own->result->good_count, own->length);
    const sgm_fcs_keyword added[] = {{"$ORIGINALITY", "DataModified"}, {"PEACOQC", note.text}};
    TRY(check(sgm_fcs_copy(outputs[CLEANED], own->recording, own->good, added, COUNT_OF(added))));
    TRY(check(sgm_output_write(outputs[MASK], own->good, (size_t)own->length)));
    if (outputs[FIGURE])
        TRY(draw_quality(own, outputs[FIGURE]));
    if (!update_progress(&own->meter, 1))
        return FAILED;
    return check(sgm_output_finish_together(outputs, OUTPUTS));
}

static void show_doubts(const sample *own)
{
    /* Few runs are this bad, but the narrow peaks of raw fluorescence make many look it. */
    const double much_percent = 25;
    for (int64_t i = 0; i < own->result->warning_count; i++)
        warning("%s: %s", own->path, own->result->warnings[i]);
    if (own->result->good_count == 0)
        warning("%s: no event is left; a short run needs a lower --step or --consecutive-bins",
                own->path);
    else if (own->result->percent_removed > much_percent &&
             !own->steps->asked->for_peacoqc.transform)
        warning(
            "%s: much was removed; if its stains are on a linear scale, add --transform logicle",
            own->path);
}

static outcome clean(sample *own, const folder *out, const char *stem, sgm_output **outputs)
{
    const settings *asked = own->steps->asked;
    const char *figure = asked->for_peacoqc.figure;
    TRY(open_sample(own));
    TRY(open_in_folder(out, stem, ".clean.fcs", &outputs[CLEANED]));
    TRY(open_in_folder(out, stem, ".good.u8", &outputs[MASK]));
    if (!is_word(figure, "none"))
        TRY(open_in_folder(out, stem, phrase_of(".%s", figure).text, &outputs[FIGURE]));
    TRY(judge_sample(own));
    show_doubts(own);
    TRY(write_outputs(own, outputs));
    const int64_t kept = own->result->good_count;
    if (!asked->quiet)
        report("", "%s: kept %" PRId64 " of %s (%.1f%% removed), %s", own->path, kept,
               count_phrase(own->length, "event").text,
               100 * (double)(own->length - kept) / (double)own->length,
               speed_phrase(&own->meter).text);
    return DONE;
}

/* A bad file is counted, and is no failure of this function. */
static outcome take_input(const procedure *steps, const folder *out, int index, sgm_output *summary,
                          int *failures)
{
    sample own = {.steps = steps,
                  .path = steps->asked->operands[index],
                  .meter = start_progress(0, steps->asked->quiet)};
    const char *stem = out->stems[index].text;
    sgm_output *outputs[OUTPUTS] = {NULL};
    outcome result = clean(&own, out, stem, outputs);
    *failures += result != DONE;
    if (!update_progress(&own.meter, 0))
        result = fail("interrupted; the files that were finished stay, without a summary");
    else if (result != MISUSED)
        result = add_to_summary(summary, &own, phrase_of("%s.clean.fcs", stem).text,
                                result == DONE ? NULL : last_report());
    for (int i = 0; i < OUTPUTS; i++)
        sgm_output_close(outputs[i]);
    close_sample(&own);
    return result;
}

static outcome run_batch(procedure *steps, folder *out, sgm_output **summary)
{
    const settings *asked = steps->asked;
    TRY(open_device(asked->device, asked->threads, &steps->device));
    TRY(open_device("cpu", asked->threads, &steps->host));
    TRY(read_logicle(asked->for_peacoqc.logicle, steps));
    TRY(open_folder(asked, out));
    defer_interrupts();
    TRY(open_in_folder(out, "summary", ".csv", summary));
    TRY(start_summary(*summary));
    int failures = 0;
    for (int i = 0; i < asked->operand_count; i++)
        TRY(take_input(steps, out, i, *summary, &failures));
    TRY(check(sgm_output_finish(*summary)));
    if (!asked->quiet)
        report("", "cleaned %d of %s; see summary.csv in %s", asked->operand_count - failures,
               count_phrase(asked->operand_count, "file").text, asked->for_peacoqc.out);
    return failures > 0 ? FAILED : DONE;
}

static outcome run(const settings *asked)
{
    TRY(check_usage(asked));
    procedure steps = {.asked = asked, .method = method_of(asked), .logicle = SGM_LOGICLE_DEFAULTS};
    folder out = {0};
    sgm_output *summary = NULL;
    const outcome result = run_batch(&steps, &out, &summary);
    sgm_output_close(summary);
    close_folder(&out);
    sgm_device_close(steps.host);
    sgm_device_close(steps.device);
    return result;
}

const command peacoqc_command = {
    .name = "peacoqc",
    .usage = "IN.fcs... --out DIR",
    .summary = "remove clogs and drift from cytometry files",
    .details = "Removes the stretches of each run in which the peaks of the channels' densities "
               "shift, by PeacoQC (Emmaneel et al. 2022). Each NAME.fcs gives NAME.clean.fcs with "
               "the stored values of the events that stay, the mask NAME.good.u8 and the figure "
               "NAME.png; summary.csv has a row for each. A bad file is reported, and the others "
               "go on.",
    .example = "sigmill peacoqc *.fcs --out qc --margins --compensate --transform logicle",
    .operands = 1,
    .takes_more = true,
    .options = {batch_options, preparing_options, method_options},
    .run = run,
};
