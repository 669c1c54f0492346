/* Spectra against plain loops, on every candidate. tests/python compares them with SciPy. */
#include "device/device.h"
#include "support/spectra.h"

#include <math.h>
#include <stdlib.h>

/* The reference takes a few nanoseconds for each product of a sample and a bin. */
#define MOST_PRODUCTS 400000

typedef struct comparison {
    spectrum_case own;
    exact *x, *wanted;
    double floor;
} comparison;

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    return spectrum_plan(&((comparison *)data)->own, candidate, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    const comparison *job = data;
    exact *got = spectrum_run(&job->own, plan, job->x);
    check_close(got, job->wanted, spectrum_output(&job->own).values, accuracy_of(job->own.type),
                job->floor);
    free(got);
}

/* Takes over `x`. */
static void compare_with_floor(const spectrum_case *own, exact *x, double floor)
{
    describe_spectrum(own);
    comparison job = {*own, x, reference_spectrum(own, x), floor};
    for_each_candidate(&job, make_plan, try_plan);
    free(job.wanted);
    free(x);
}

static void compare_on_noise(const spectrum_case *own)
{
    compare_with_floor(own, spectrum_noise(own), 0);
}

/* What a GPU compiles a kernel for. */
static spectrum_case random_recipe(sgm_device *device, spectrum_kind kind)
{
    static const int64_t segments[] = {5, 7, 8, 12, 16, 17, 30, 31, 49, 64, 74, 100, 128, 256};
    spectrum_case own = small_spectrum(device, kind, 1, 0);
    sgm_spectrum_options *options = &own.options;
    own.type = random_precision(device);
    if (one_in(3))
        own.type = own.type == SGM_F32 ? SGM_C64 : SGM_C128;
    options->segment = random_of(segments);
    options->overlap = one_in(3) ? -1 : random_between(0, options->segment - 1);
    options->fft_length = one_in(3) ? options->segment + random_between(0, 40) : 0;
    options->two_sided = one_in(4);
    options->average = (sgm_average)one_in(2);
    if (kind != ISTFT)
        options->detrend = (sgm_detrend)random_between(SGM_DETREND_NONE, SGM_DETREND_LINEAR);
    return own;
}

static void pick_shape(spectrum_case *own)
{
    static const int64_t channels[] = {1, 1, 2, 3, 9, 17, 35};
    static const int64_t counts[] = {1, 2, 3, 16, 33, 70, 300, 2000};
    sgm_spectrum_options *options = &own->options;
    const int64_t size = options->segment;
    const int64_t hop = size - (options->overlap < 0 ? size / 2 : options->overlap);
    own->channels = random_of(channels);
    const int64_t affordable =
        MOST_PRODUCTS / sgm_max(own->channels * size * sgm_max(size, options->fft_length), 1);
    int64_t count = sgm_clamp(affordable, 1, random_of(counts));
    /* The coherence of a few segments divides by powers that may be tiny. */
    count += own->kind == COHERENCE ? 4 : 0;
    own->samples = size + (count - 1) * hop + random_between(0, hop - 1);
    own->from = random_placement();
    own->to = random_placement();
    options->rate = one_in(2) ? 1 : 30000;
    options->scaling = (sgm_scaling)random_between(SGM_SCALING_DENSITY, SGM_SCALING_NONE);
    options->centred = affordable * hop > size && one_in(2);
    options->padded = one_in(2);
    options->edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
}

static void random_cases_match_the_reference(void **state)
{
    const bool compiles = !is_cpu(*state);
    for (int i = 0; i < case_count(compiles ? 6 : 120); i++) {
        spectrum_case own = random_recipe(*state, (spectrum_kind)(i % (COHERENCE + 1)));
        double window[256];
        for (int shape = 0; shape < (compiles ? 4 : 1); shape++) {
            pick_shape(&own);
            for (int64_t k = 0; k < own.options.segment; k++)
                window[k] = 3 + random_noise();
            /* Dividing by the ends of a Hann window would magnify any error. */
            own.options.window = own.kind == ISTFT || one_in(2) ? window : NULL;
            set_cramped(own.device, one_in(3));
            compare_on_noise(&own);
        }
    }
}

/* On a CPU, their lanes take frames of one channel instead of one frame of each. */
static void a_few_interleaved_channels_match_the_reference(void **state)
{
    for (int i = 0; is_cpu(*state) && i < case_count(30); i++) {
        spectrum_case own = small_spectrum(*state, i % 2 ? WELCH : STFT, 2 + i % 3, 0);
        own.type = one_in(4) ? SGM_C64 : random_precision(*state);
        own.options.segment = random_between(8, 20);
        own.options.overlap = random_between(0, own.options.segment - 1);
        own.samples = random_between(300, 400);
        own.from = (placement){INTERLEAVED, false};
        compare_on_noise(&own);
    }
}

/* One bin still has its axis, and nothing is left of one sample without its mean. */
static void the_shortest_segments_work(void **state)
{
    for (spectrum_kind kind = STFT; kind <= CSD; kind++) {
        for (int64_t size = 1; size <= (is_cpu(*state) ? 4 : kind == STFT); size++) {
            spectrum_case own = small_spectrum(*state, kind, 3, 41);
            own.options.segment = size;
            own.options.window = (const double[]){1, 2, 3, 2};
            own.options.detrend = kind == SPECTROGRAM ? SGM_DETREND_LINEAR : own.options.detrend;
            compare_with_floor(&own, spectrum_noise(&own), 1);
        }
    }
}

static void every_edge_matches_in_pieces(void **state)
{
    set_cramped(*state, true);
    for (sgm_edge edge = SGM_EDGE_ZEROS; edge <= SGM_EDGE_ODD; edge++) {
        spectrum_case own = small_spectrum(*state, STFT, 2, 2500 + 3 * edge);
        own.options.edge = edge;
        own.to.arrangement = SCATTERED;
        compare_on_noise(&own);
    }
}

/* With cramped limits, these take many runs and groups of rows. */
static void large_arrays_are_cut_and_joined(void **state)
{
    set_cramped(*state, true);
    for (spectrum_kind kind = ISTFT; kind <= COHERENCE; kind++) {
        for (int i = 0; i < (is_brief_run() ? 1 : 4); i++) {
            spectrum_case own = small_spectrum(*state, kind, i % 2 ? 11 : 2, i % 2 ? 3001 : 25013);
            own.options.average = (sgm_average)(i / 2);
            own.from = own.to = (placement){i % 2 ? INTERLEAVED : PLANAR, i == 1 || i == 2};
            if (kind == WELCH || kind == CSD || i < 2)
                compare_on_noise(&own);
        }
    }
}

static void a_median_too_large_to_keep_is_found_in_bands(void **state)
{
    sgm_device *device = *state;
    device->limits.staging_bytes = is_cpu(device) ? 16 : 128;
    for (spectrum_kind kind = WELCH; kind <= CSD; kind++) {
        spectrum_case own = small_spectrum(device, kind, 1, 2001);
        own.options.average = SGM_AVERAGE_MEDIAN;
        own.from.on_device = own.to.on_device = true;
        compare_on_noise(&own);
    }
}

static void a_nan_stays_in_its_segments_and_its_channel(void **state)
{
    for (spectrum_kind kind = STFT; kind <= COHERENCE; kind++) {
        for (int median = 0; median <= (kind == WELCH || kind == CSD); median++) {
            spectrum_case own = small_spectrum(*state, kind, 5, 333);
            own.options.average = (sgm_average)median;
            /* Of a real signal's bins, the imaginary parts that are always 0 may stay so. */
            own.type = kind == STFT ? SGM_C64 : SGM_F32;
            own.from.arrangement = own.to.arrangement = kind % 2 ? INTERLEAVED : PLANAR;
            const int64_t row = spectrum_input(&own).values / own.channels;
            exact *x = spectrum_noise(&own);
            x[row + 108] = x[row + 109] = NAN;
            x[4 * row - 18] = x[4 * row - 17] = INFINITY;
            compare_with_floor(&own, x, 0);
        }
    }
}

/* Raw EEG lies 10,000 times its own size from zero. */
static void detrending_removes_a_large_offset(void **state)
{
    for (sgm_detrend detrend = SGM_DETREND_CONSTANT; detrend <= SGM_DETREND_LINEAR; detrend++) {
        spectrum_case own = small_spectrum(*state, WELCH, 3, is_brief_run() ? 500 : 2000);
        own.options.segment = 200;
        own.options.detrend = detrend;
        exact *x = spectrum_noise(&own);
        for (int64_t i = 0; i < own.channels * own.samples; i++)
            x[i] = (float)(x[i] + 10000.3);
        compare_with_floor(&own, x, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_cases_match_the_reference),
        cmocka_unit_test(a_few_interleaved_channels_match_the_reference),
        cmocka_unit_test(the_shortest_segments_work),
        cmocka_unit_test(every_edge_matches_in_pieces),
        cmocka_unit_test(large_arrays_are_cut_and_joined),
        cmocka_unit_test(a_median_too_large_to_keep_is_found_in_bands),
        cmocka_unit_test(a_nan_stays_in_its_segments_and_its_channel),
        cmocka_unit_test(detrending_removes_a_large_offset),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
