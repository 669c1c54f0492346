#include "files/events.h"
#include "sigmill/statistics.h"

#include <stdlib.h>

/* The share of the progress that finding the noise levels takes. */
#define NOISE_SHARE 0.7

static const command_option options[] = {
    {"polarity", "positive|negative|both", "find peaks, troughs or both",
     INTO(for_peaks.polarity, OPTION_CHOICE), .fallback = "positive"},
    {"height", "MIN[,MAX]", "a peak's value, or a trough's negated",
     INTO(for_peaks.height, OPTION_TEXT)},
    {"sigmas", "MIN[,MAX]", "the height in units of each channel's noise, median(|x|) / 0.6745",
     INTO(for_peaks.sigmas, OPTION_TEXT)},
    {"threshold", "MIN[,MAX]", "how far a peak is above the sample to each side",
     INTO(for_peaks.threshold, OPTION_TEXT)},
    {"distance", "SAMPLES", "the least between a channel's peaks; the higher one stays",
     INTO(for_peaks.distance, OPTION_INTEGER), .fallback = "1", .least = 1, .most = MAX_INTEGER},
    {"prominence", "MIN[,MAX]", "how far a peak is above the higher of its bases",
     INTO(for_peaks.prominence, OPTION_TEXT)},
    {"width", "MIN[,MAX]", "a peak's width in samples", INTO(for_peaks.width, OPTION_TEXT)},
    {"rel-height", "SHARE", "how far down the prominence the width is measured",
     INTO(for_peaks.rel_height, OPTION_NUMBER), .fallback = "0.5"},
    {"wlen", "SAMPLES", "the window in which bases are sought (default all, held in memory)",
     INTO(for_peaks.wlen, OPTION_INTEGER), .least = 2, .most = MAX_INTEGER},
    {"plateau-size", "MIN[,MAX]", "the samples in a peak's flat top",
     INTO(for_peaks.plateau_size, OPTION_TEXT)},
    {"exclusion", "SAMPLES", "drop a peak if a nearby channel has a higher one within this",
     INTO(for_peaks.exclusion, OPTION_INTEGER), .most = MAX_INTEGER},
    {"radius", "MICROMETRES", "channels are nearby within this distance",
     INTO(for_peaks.radius, OPTION_POSITIVE)},
    {"neighbours", "N", "or, without positions, within this many places to each side",
     INTO(for_peaks.neighbours, OPTION_INTEGER), .most = SGM_MAX_CHANNELS},
    {0},
};

static outcome check_usage(const settings *asked)
{
    const peaks_settings *own = &asked->for_peaks;
    const bool by_index = was_given(asked, "neighbours");
    if (own->height && own->sigmas)
        return misuse("--height and --sigmas both set the height; leave one out");
    if (own->radius > 0 && by_index)
        return misuse("--radius and --neighbours both say which channels are near; leave one out");
    if ((own->radius > 0 || by_index) && !was_given(asked, "exclusion"))
        return misuse("--%s needs a span of time; add --exclusion SAMPLES",
                      by_index ? "neighbours" : "radius");
    if (was_given(asked, "exclusion") && !(own->radius > 0 || by_index))
        return misuse("--exclusion needs the nearby channels; add --radius or --neighbours");
    if (own->wlen && !own->prominence && !own->width)
        return misuse("--wlen bounds prominences and widths; add --prominence or --width");
    if (was_given(asked, "rel-height") && !own->width)
        return misuse("--rel-height is for widths; add --width, or --width 0 to keep all peaks");
    return check_event_usage(asked);
}

static outcome read_conditions(const peaks_settings *own, sgm_peak_options *peaks)
{
    peaks->polarity = *own->polarity == 'p'   ? SGM_POLARITY_POSITIVE
                      : *own->polarity == 'n' ? SGM_POLARITY_NEGATIVE
                                              : SGM_POLARITY_BOTH;
    peaks->distance = own->distance;
    peaks->wlen = own->wlen;
    peaks->rel_height = own->rel_height;
    peaks->radius = own->radius;
    peaks->neighbours = own->neighbours;
    TRY(read_bounds("height", own->height, &peaks->height));
    TRY(read_bounds("sigmas", own->sigmas, &peaks->height));
    TRY(read_bounds("threshold", own->threshold, &peaks->threshold));
    TRY(read_bounds("prominence", own->prominence, &peaks->prominence));
    TRY(read_bounds("width", own->width, &peaks->width));
    return read_bounds("plateau-size", own->plateau_size, &peaks->plateau_size);
}

/* As in SciPy, a condition brings its properties. */
static void add_columns(const peaks_settings *own, sgm_polarity polarity, event_table *table)
{
    const struct {
        bool is_wanted;
        event_column column;
    } all[] = {
        {polarity == SGM_POLARITY_BOTH, {"sign", SGM_PEAK_SIGN, COLUMN_WHOLE}},
        {own->plateau_size, {"plateau_size", SGM_PEAK_PLATEAU_SIZE, COLUMN_WHOLE}},
        {own->plateau_size, {"left_edge", SGM_PEAK_LEFT_EDGE, COLUMN_WHOLE}},
        {own->plateau_size, {"right_edge", SGM_PEAK_RIGHT_EDGE, COLUMN_WHOLE}},
        {own->threshold, {"left_threshold", SGM_PEAK_LEFT_THRESHOLD, COLUMN_VALUE}},
        {own->threshold, {"right_threshold", SGM_PEAK_RIGHT_THRESHOLD, COLUMN_VALUE}},
        {own->prominence || own->width, {"prominence", SGM_PEAK_PROMINENCE, COLUMN_VALUE}},
        {own->prominence || own->width, {"left_base", SGM_PEAK_LEFT_BASE, COLUMN_WHOLE}},
        {own->prominence || own->width, {"right_base", SGM_PEAK_RIGHT_BASE, COLUMN_WHOLE}},
        {own->width, {"width", SGM_PEAK_WIDTH, COLUMN_FRACTION}},
        {own->width, {"width_height", SGM_PEAK_WIDTH_HEIGHT, COLUMN_VALUE}},
        {own->width, {"left_ip", SGM_PEAK_LEFT_IP, COLUMN_FRACTION}},
        {own->width, {"right_ip", SGM_PEAK_RIGHT_IP, COLUMN_FRACTION}},
    };
    for (int i = 0; i < COUNT_OF(all); i++)
        if (all[i].is_wanted)
            add_event_column(table, all[i].column);
}

static bool stop_at_once(void *meter, double fraction)
{
    (void)meter, (void)fraction;
    return false;
}

static bool report_noise(void *meter, double fraction)
{
    return update_progress(meter, NOISE_SHARE * fraction);
}

static bool report_after_noise(void *meter, double fraction)
{
    return update_progress(meter, NOISE_SHARE + (1 - NOISE_SHARE) * fraction);
}

static sgm_status ignore_events(void *user, const double *rows, int64_t count)
{
    (void)user, (void)rows, (void)count;
    return SGM_OK;
}

static double scaled(double sigmas, double noise)
{
    return isinf(sigmas) ? sigmas : sigmas * noise;
}

static outcome find_heights(input *source, const sgm_peak_options *peaks, double *noise,
                            sgm_bounds *heights)
{
    /* What the search would refuse is said now, and not after the passes for the noise. */
    sgm_job_options job = source->job;
    job.progress = stop_at_once;
    const sgm_status trial =
        sgm_job_peaks(source->recording, source->pipeline, &job, peaks, ignore_events, NULL);
    if (trial != SGM_ERROR_CANCELLED)
        TRY(check(trial));
    job.progress = report_noise;
    sgm_statistics wanted = SGM_STATISTICS_DEFAULTS;
    wanted.noise = noise;
    TRY(check(sgm_job_statistics(source->recording, source->pipeline, &job, &wanted)));
    int64_t silent = 0;
    for (int64_t i = 0; i < sgm_signal_channels(source->signal); i++) {
        heights[i] = (sgm_bounds){scaled(peaks->height.least, noise[i]),
                                  scaled(peaks->height.most, noise[i])};
        silent +=
            noise[i] == 0 && sgm_signal_channel(source->signal, i)->kind != SGM_CHANNEL_DIGITAL;
    }
    if (silent > 0)
        warning("the noise level is 0 in %s, and so is the height there; give --height instead",
                count_phrase(silent, "channel").text);
    source->job.progress = report_after_noise;
    return DONE;
}

static outcome find(const settings *asked, event_table *table, void *conditions)
{
    input *source = table->source;
    sgm_peak_options peaks = *(sgm_peak_options *)conditions;
    const int64_t channels = sgm_signal_channels(source->signal);
    double *noise = allocate(channels, sizeof *noise);
    sgm_bounds *heights = noise ? allocate(channels, sizeof *heights) : NULL;
    outcome result = heights ? DONE : FAILED;
    if (result == DONE && asked->for_peaks.sigmas) {
        result = find_heights(source, &peaks, noise, heights);
        peaks.heights = heights;
    }
    if (result == DONE)
        result = check_events(table, sgm_job_peaks(source->recording, source->pipeline,
                                                   &source->job, &peaks, write_events, table));
    free(noise);
    free(heights);
    return result;
}

static outcome write_peaks(const settings *asked, input *source)
{
    sgm_peak_options peaks = SGM_PEAK_DEFAULTS;
    TRY(read_conditions(&asked->for_peaks, &peaks));
    if (was_given(asked, "exclusion"))
        peaks.exclusion = asked->for_peaks.exclusion;
    event_table table = start_event_table("peak", source);
    add_columns(&asked->for_peaks, peaks.polarity, &table);
    peaks.fields = table.fields;
    return write_event_table(asked, &table, find, &peaks);
}

static outcome run(const settings *asked)
{
    TRY(check_usage(asked));
    return with_pipeline(asked, write_peaks);
}

const command peaks_command = {
    .name = "peaks",
    .usage = "IN OUT.csv [STAGE...]",
    .summary = "list each channel's peaks",
    .details = "Passes a recording of any length through the stages, and finds its peaks as "
               "scipy.signal.find_peaks does. The table has their channel, sample, time and "
               "amplitude, in the order of time, and the properties that the conditions test. "
               "Digital channels are left out; see edges. An OUT of - is the standard output.",
    .example = "sigmill peaks in.bin out.csv highpass:300 --polarity negative --sigmas 5",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, input_options},
    .run = run,
};
