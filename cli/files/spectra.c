#include "files/spectra.h"

#include "files/values.h"
#include "sigmill/design.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const command_option spectrum_options[] = {
    {"segment", "SAMPLES",
     "the length of each segment; longer ones resolve finer frequencies (default 256, or in a "
     "picture to suit the signal)",
     INTO(segment, OPTION_INTEGER), .least = 1, .most = SGM_MAX_FFT_LENGTH},
    {"overlap", "SAMPLES", "what a segment shares with the next (default half of it)",
     INTO(overlap, OPTION_INTEGER), .most = SGM_MAX_FFT_LENGTH - 1},
    {"fft-length", "SAMPLES", "fill each segment up to this with zeros",
     INTO(fft_length, OPTION_INTEGER), .least = 1, .most = SGM_MAX_FFT_LENGTH},
    {"window", "NAME[:PARAMETER]", "a window by SciPy's name, as in blackman or kaiser:8",
     INTO(window, OPTION_TEXT), .fallback = "hann"},
    {"detrend", "none|constant|linear",
     "what is taken out of each segment; a picture of a complex signal takes nothing unless asked",
     INTO(detrend, OPTION_CHOICE), .fallback = "constant"},
    {"scaling", "density|spectrum", "units squared a hertz, or units squared",
     INTO(scaling, OPTION_CHOICE), .fallback = "density"},
    {"average", "mean|median", "of the segments; a median resists artefacts, but holds them all",
     INTO(average, OPTION_CHOICE), .fallback = "mean"},
    {0},
};

framing asked_framing(const settings *asked)
{
    const sgm_spectrum_options usual = SGM_SPECTRUM_DEFAULTS;
    const int64_t segment = asked->segment ? asked->segment : usual.segment;
    return (framing){segment, was_given(asked, "overlap") ? asked->overlap : segment / 2,
                     asked->fft_length ? asked->fft_length : segment};
}

outcome check_spectrum_usage(const settings *asked)
{
    const framing frames = asked_framing(asked);
    if (frames.overlap >= frames.segment)
        return misuse("--overlap is %" PRId64 " and the segment %" PRId64
                      " samples; give less overlap or a longer --segment",
                      frames.overlap, frames.segment);
    if (frames.fft_length < frames.segment)
        return misuse("--fft-length is %" PRId64 " and the segment %" PRId64
                      " samples; give at least that, or a shorter --segment",
                      frames.fft_length, frames.segment);
    sgm_window_kind kind = SGM_WINDOW_HANN;
    double parameter = 0;
    return check_about("--window", sgm_window_parse(asked->window, &kind, &parameter));
}

static sgm_detrend detrend_of(const char *name)
{
    if (strcmp(name, "none") == 0)
        return SGM_DETREND_NONE;
    return strcmp(name, "linear") == 0 ? SGM_DETREND_LINEAR : SGM_DETREND_CONSTANT;
}

/* A receiver that was retuned gives the part the centre that it begins with. */
static double centre_of_part(const input *source)
{
    const sgm_signal *stored = sgm_recording_signal(source->recording);
    const double centre = sgm_signal_centre(source->signal);
    const double ratio = sgm_signal_rate(source->signal) / sgm_signal_rate(stored);
    double shift = 0;
    const sgm_radio_tuning *tuning = NULL;
    for (int64_t i = 1; centre != 0 && (tuning = sgm_recording_tuning(source->recording, i)); i++) {
        const double inside = round((double)tuning->first * ratio) - (double)source->job.first;
        if (inside > 0 && inside < (double)source->job.count)
            warning("%s is retuned at %.9g s, after which these frequencies are wrong; choose a "
                    "part with --from and --to, or give --centre 0",
                    source->path, (double)tuning->first / sgm_signal_rate(stored));
        if (inside > 0)
            break;
        shift = tuning->centre - sgm_signal_centre(stored);
    }
    return centre + shift;
}

outcome start_spectra(const settings *asked, const input *source, spectra *found)
{
    const double rate = sgm_signal_rate(source->signal);
    *found = (spectra){.two_sided = sgm_type_is_complex(sgm_signal_type(source->signal)),
                       .detrend = detrend_of(asked->detrend),
                       .rate = rate > 0 ? rate : 1};
    if (asked->centre > 0 && !found->two_sided)
        return fail("--centre is for the spectra of complex signals, and this one of %s is real; "
                    "leave it out",
                    source->path);
    if (asked->centre > 0 && rate == 0)
        return fail("--centre is in Hz, and %s states no sample rate; give --rate HZ",
                    source->path);
    if (found->two_sided && rate > 0)
        found->centre = centre_of_part(source);
    return DONE;
}

static sgm_spectrum_options options_of(framing frames)
{
    sgm_spectrum_options options = SGM_SPECTRUM_DEFAULTS;
    options.segment = frames.segment;
    options.overlap = frames.overlap;
    options.fft_length = frames.fft_length;
    return options;
}

outcome frame_spectra(const input *source, framing frames, spectra *found)
{
    const int64_t length = source->job.count;
    if (length == 0)
        return fail("%s: there are no samples to take a spectrum of; check the file, --from and "
                    "--to",
                    source->path);
    if (frames.segment > length)
        return fail("%s: a segment of %" PRId64 " samples is longer than the signal; give "
                    "--segment %" PRId64 " or less",
                    source->path, frames.segment, length);
    found->frames = frames;
    const sgm_spectrum_options options = options_of(frames);
    const sgm_array shape = sgm_planar(NULL, sgm_signal_type(source->signal), 1, length);
    return check(sgm_spectrum_shape(&shape, &options, &found->segments, &found->bins));
}

static outcome run_job(const settings *asked, input *source, double *window, spectra *found)
{
    sgm_window_kind kind = SGM_WINDOW_HANN;
    double parameter = 0;
    TRY(check(sgm_window_parse(asked->window, &kind, &parameter)));
    sgm_spectrum_options options = options_of(found->frames);
    /* The job makes the usual window itself, once it knows that the segment fits in memory. */
    if (kind != SGM_WINDOW_HANN) {
        TRY(check_about("--window", sgm_window(kind, parameter, true, options.segment, window)));
        options.window = window;
    }
    options.detrend = found->detrend;
    if (strcmp(asked->scaling, "spectrum") == 0)
        options.scaling = SGM_SCALING_SPECTRUM;
    if (strcmp(asked->average, "median") == 0)
        options.average = SGM_AVERAGE_MEDIAN;
    return check(sgm_job_spectrogram(source->recording, source->pipeline, &source->job, &options,
                                     &found->power));
}

static int64_t negative_bins(const spectra *found)
{
    return found->two_sided ? found->bins / 2 : 0;
}

/* The FFT leaves the negative frequencies at the end of each spectrum. */
static outcome put_in_rising_order(const spectra *found)
{
    const size_t size = sgm_type_size(found->power.type);
    const size_t negative = (size_t)negative_bins(found) * size;
    const size_t others = (size_t)found->bins * size - negative;
    char *spare = allocate(negative_bins(found) + 1, size);
    if (!spare)
        return FAILED;
    char *row = found->power.data;
    for (int64_t i = 0; i < found->power.size[0] * found->power.size[1]; i++) {
        memcpy(spare, row + others, negative);
        memmove(row + negative, row, others);
        memcpy(row, spare, negative);
        row += negative + others;
    }
    free(spare);
    return DONE;
}

/* The job checks its own buffers, but only once it has been given the result's and the window's. */
static outcome check_memory(const input *source, const spectra *found, double values, sgm_type type)
{
    const double mebibyte = 1 << 20;
    const double bytes =
        values * (double)sgm_type_size(type) + (double)found->frames.segment * sizeof(double);
    const double limit = (double)sgm_pipeline_memory_limit(source->pipeline);
    if (bytes > limit)
        return fail(
            "the spectra take %.0f MiB, and the memory limit is %.0f MiB; raise it "
            "(--memory-limit), or use fewer channels or a shorter --segment or --fft-length",
            ceil(bytes / mebibyte), limit / mebibyte);
    return DONE;
}

outcome compute_spectra(const settings *asked, input *source, int64_t columns, spectra *found)
{
    const sgm_type type = value_type(source->signal);
    const int64_t size[] = {sgm_signal_channels(source->signal),
                            columns < found->segments ? columns : found->segments, found->bins};
    TRY(check_memory(source, found, (double)size[0] * (double)size[1] * (double)size[2], type));
    found->power =
        sgm_dense(allocate(size[0] * size[1] * size[2], sgm_type_size(type)), type, 3, size);
    double *window = found->power.data ? allocate(found->frames.segment, sizeof *window) : NULL;
    const outcome result = window ? run_job(asked, source, window, found) : FAILED;
    free(window);
    return result == DONE && found->two_sided ? put_in_rising_order(found) : result;
}

double frequency_of_bin(const spectra *found, double bin)
{
    const double steps = bin - (double)negative_bins(found);
    return found->centre + steps / (double)found->frames.fft_length * found->rate;
}

double bin_of_frequency(const spectra *found, double frequency)
{
    const double steps =
        (frequency - found->centre) / found->rate * (double)found->frames.fft_length;
    return steps + (double)negative_bins(found);
}

double power_at(const spectra *found, int64_t channel, int64_t column, int64_t bin)
{
    const sgm_array *power = &found->power;
    const int64_t at = channel * power->stride[0] + column * power->stride[1] + bin;
    return power->type == SGM_F64 ? ((const double *)power->data)[at]
                                  : ((const float *)power->data)[at];
}
