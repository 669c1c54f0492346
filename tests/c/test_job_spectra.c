/* Spectra of files, against plain sums over the whole signal. */
#include "io_files.h"
#include "pipeline/spectrum_sink.h"
#include "support/guarded.h"

#include <complex.h>
#include <math.h>

#define RATE 250

typedef struct rig {
    sgm_type type;
    int64_t channels, samples;
    exact *values; /* two a sample if the type is complex */
    sgm_recording *recording;
    sgm_pipeline *pipeline;
    sgm_job_options job;
    sgm_spectrum_options spectrum;
} rig;

static int64_t parts_of(const rig *own)
{
    return sgm_type_is_complex(own->type) ? 2 : 1;
}

/* Opens a raw file of noise, which has lost its name by then. */
static rig make_rig(sgm_device *device, sgm_type type, int64_t channels, int64_t samples)
{
    rig own = {type, channels, samples, .job = SGM_JOB_DEFAULTS, .spectrum = SGM_SPECTRUM_DEFAULTS};
    guarded stored =
        guarded_make(device, type, channels, samples, 1, (placement){INTERLEAVED, false});
    own.values = noise_values(channels * samples * parts_of(&own), 1);
    guarded_put(&stored, own.values);
    void *folder = NULL;
    assert_int_equal(enter_folder(&folder), 0);
    put_file("in.dat", (char *)stored.array.data + stored.array.offset * sgm_type_size(type),
             (size_t)(channels * samples) * sgm_type_size(type));
    sgm_recording_options options = options_for("in.dat", type, channels);
    options.rate = RATE;
    assert_ok(sgm_recording_open("in.dat", &options, &own.recording));
    assert_int_equal(leave_folder(&folder), 0);
    guarded_free(&stored);
    assert_ok(
        sgm_pipeline_create(device, sgm_recording_signal(own.recording), "", NULL, &own.pipeline));
    own.job.count = samples;
    return own;
}

static void free_rig(const rig *own)
{
    sgm_pipeline_free(own->pipeline);
    sgm_recording_close(own->recording);
    free(own->values);
}

static double complex sample_at(const rig *own, int64_t channel, int64_t t)
{
    const exact *at = own->values + (channel * own->samples + t) * parts_of(own);
    return (double)at[0] + I * (parts_of(own) == 2 ? (double)at[1] : 0);
}

/* Of one segment, with SciPy's defaults. */
static double power_of(const rig *own, int64_t channel, int64_t segment, int64_t bin)
{
    const int64_t n = own->spectrum.segment;
    const int64_t first = own->job.first + segment * (n - own->spectrum.overlap);
    double complex mean = 0;
    for (int64_t t = 0; t < n; t++)
        mean += sample_at(own, channel, first + t) / (double)n;
    double complex sum = 0;
    double weight = 0;
    for (int64_t t = 0; t < n; t++) {
        const double window = 0.5 - 0.5 * cos(2 * M_PI * (double)t / (double)n);
        sum += (sample_at(own, channel, first + t) - mean) * window *
               cexp(-2 * I * M_PI * (double)(bin * t % n) / (double)n);
        weight += window * window;
    }
    const bool has_twin = parts_of(own) == 1 && bin > 0 && 2 * bin < n;
    return (has_twin ? 2 : 1) * pow(cabs(sum), 2) / (weight * RATE);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double average_of(const rig *own, int64_t channel, sgm_range segments, int64_t bin)
{
    const int64_t count = sgm_range_size(segments);
    double *powers = test_malloc((size_t)count * sizeof *powers);
    double mean = 0;
    double bias = 0;
    for (int64_t i = 0; i < count; i++) {
        powers[i] = power_of(own, channel, segments.begin + i, bin);
        mean += powers[i] / (double)count;
        bias += i < (count - 1) / 2 * 2 + 1 ? (i % 2 ? -1.0 : 1.0) / (double)(i + 1) : 0;
    }
    qsort(powers, (size_t)count, sizeof *powers, compare);
    const double median = (powers[(count - 1) / 2] + powers[count / 2]) / 2 / bias;
    test_free(powers);
    return own->spectrum.average == SGM_AVERAGE_MEAN ? mean : median;
}

static guarded make_output(const rig *own, int64_t columns, int64_t bins)
{
    return guarded_make(sgm_pipeline_device(own->pipeline), sgm_real_type(own->type), own->channels,
                        columns, bins, (placement){PLANAR_WITH_GAPS, false});
}

static exact *spectrogram_of(const rig *own, int64_t columns, int64_t bins)
{
    guarded output = make_output(own, columns, bins);
    assert_ok(sgm_job_spectrogram(own->recording, own->pipeline, &own->job, &own->spectrum,
                                  &output.array));
    return guarded_take(&output);
}

static void check_columns(rig *own, int64_t segments, int64_t columns, int64_t bins)
{
    const int64_t count = own->channels * columns * bins;
    exact *wanted = noise_values(count, 0);
    for (int64_t i = 0; i < count; i++) {
        const int64_t x = i / bins % columns;
        wanted[i] =
            average_of(own, i / bins / columns,
                       (sgm_range){x * segments / columns, (x + 1) * segments / columns}, i % bins);
    }
    exact *got = spectrogram_of(own, columns, bins);
    check_close(got, wanted, count, accuracy_of(sgm_real_type(own->type)), 0);
    own->job.chunk = random_between(1, is_cpu(sgm_pipeline_device(own->pipeline)) ? 9 : 200);
    exact *chunked = spectrogram_of(own, columns, bins);
    check_equal(chunked, got, count);
    free(chunked);
    free(got);
    free(wanted);
}

static void random_case(sgm_device *device)
{
    static const int64_t sizes[] = {16, 7, 30};
    const sgm_type real = is_cpu(device) ? random_precision(device) : SGM_F32;
    const int64_t size = is_cpu(device) ? random_of(sizes) : sizes[0];
    rig own = make_rig(device, one_in(3) ? sgm_complex_type(real) : real,
                       is_cpu(device) ? random_between(1, 3) : 2,
                       size + (one_in(5) ? random_between(0, size) : random_between(200, 900)));
    own.spectrum.segment = size;
    own.spectrum.overlap = is_cpu(device) ? random_between(0, size - 1) : size - 4;
    own.spectrum.average = one_in(3) ? SGM_AVERAGE_MEDIAN : SGM_AVERAGE_MEAN;
    own.job.first = random_between(0, (own.samples - size) / 2);
    own.job.count = own.samples - own.job.first;
    const int64_t segments = (own.job.count - size) / (size - own.spectrum.overlap) + 1;
    const int64_t choices[] = {1, segments, random_between(1, segments), sgm_min(segments, 3)};
    const int64_t columns = random_of(choices);
    /* Room for the stream's longest chunk, and for a few segments in a batch. */
    if (own.spectrum.average == SGM_AVERAGE_MEAN && one_in(2)) {
        own.pipeline->memory_limit = 256 * own.channels * (int64_t)sgm_type_size(own.type);
        own.job.chunk = 200;
    }
    describe_case("%s %ld x %ld from %ld, segment %ld, overlap %ld, %ld columns, average %d",
                  sgm_type_name(own.type), (long)own.channels, (long)own.samples,
                  (long)own.job.first, (long)size, (long)own.spectrum.overlap, (long)columns,
                  (int)own.spectrum.average);
    check_columns(&own, segments, columns, parts_of(&own) == 2 ? size : size / 2 + 1);
    free_rig(&own);
}

static void columns_average_their_segments_whatever_the_chunk(void **state)
{
    for (int i = 0; i < case_count(is_cpu(*state) ? 60 : 6); i++)
        random_case(*state);
}

static void only_the_average_comes_back(void **state)
{
    rig own = make_rig(*state, SGM_F32, 2, 20000);
    own.spectrum.segment = 16;
    own.spectrum.overlap = 12;
    own.job.chunk = 1000;
    float powers[2][9] = {{0}};
    const sgm_array output = sgm_planar(powers, SGM_F32, 2, 9);
    int64_t before[2];
    int64_t after[2];
    sgm_device_traffic(*state, &before[0], &before[1]);
    assert_ok(sgm_job_welch(own.recording, own.pipeline, &own.job, &own.spectrum, &output));
    sgm_device_traffic(*state, &after[0], &after[1]);
    assert_int_equal(after[1] - before[1], is_cpu(*state) ? 0 : sizeof powers);
    assert_true(after[0] - before[0] < 2 * 20000 * 4 + 4096);
    const double wanted = average_of(&own, 1, (sgm_range){0, (20000 - 16) / 4 + 1}, 5);
    assert_true(fabs(powers[1][5] - wanted) < 2e-6 * wanted);
    free_rig(&own);
}

/* Equal terms are the worst for a plain sum, whose errors then all have one sign. */
static void a_sum_of_many_batches_loses_nothing(void **state)
{
    if (!is_cpu(*state))
        skip(); /* the sum is the host's, and so many launches would take minutes */
    rig own = make_rig(*state, SGM_F64, 1, 7);
    own.spectrum.segment = 7;
    own.spectrum.overlap = 0;
    own.pipeline->memory_limit = 500; /* a few segments in a batch */
    const int64_t segments = 200000;
    double samples[7];
    double powers[4];
    for (int t = 0; t < 7; t++)
        samples[t] = (double)own.values[t];
    const sgm_view chunk = {SGM_F64, 1, 1, 7, 7, 1, .data = samples};
    const sgm_array output = sgm_dense(powers, SGM_F64, 3, (const int64_t[]){1, 1, 4});
    sgm_queue *queue = NULL;
    sgm_spectrum_sink sink;
    assert_ok(sgm_queue_take(*state, &queue));
    assert_ok(sgm_spectrum_sink_init(&sink, own.pipeline, 7 * segments, &own.spectrum, &output));
    assert_true(sink.batch < 5);
    for (int64_t i = 0; i < segments; i++)
        assert_ok(sink.sink.fold(&sink.sink, queue, &chunk, 7 * i));
    const exact got[] = {powers[0], powers[1], powers[2], powers[3]};
    exact wanted[4];
    for (int bin = 0; bin < 4; bin++)
        wanted[bin] = power_of(&own, 0, 0, bin);
    check_close(got, wanted, 4, 1e-14, 0);
    sgm_spectrum_sink_release(&sink);
    sgm_queue_return(queue);
    free_rig(&own);
}

static sgm_status try_job(const rig *own, int64_t columns, int64_t bins)
{
    guarded output = make_output(own, columns, bins);
    const sgm_status status =
        sgm_job_spectrogram(own->recording, own->pipeline, NULL, &own->spectrum, &output.array);
    guarded_free(&output);
    return status;
}

static void what_cannot_be_done_is_refused(void **state)
{
    rig own = make_rig(*state, SGM_F32, 2, 1000);
    assert_refused(try_job(&own, 1, 128), SGM_ERROR_ARGUMENT, "must have 129");
    assert_refused(try_job(&own, 7, 129), SGM_ERROR_ARGUMENT, "1 to 6");
    assert_refused(try_job(&own, 0, 129), SGM_ERROR_ARGUMENT, "1 to 6");
    const sgm_array nowhere = sgm_planar(NULL, SGM_F32, 2, 129);
    const sgm_array wide = sgm_planar(own.values, SGM_F64, 2, 129);
    assert_refused(sgm_job_welch(own.recording, own.pipeline, NULL, NULL, &nowhere),
                   SGM_ERROR_ARGUMENT, "neither data");
    assert_refused(sgm_job_welch(own.recording, own.pipeline, NULL, NULL, &wide),
                   SGM_ERROR_ARGUMENT, "[2, bins] in float32");
    own.pipeline->memory_limit = 4000;
    assert_refused(try_job(&own, 1, 129), SGM_ERROR_LIMIT, "shorter segment");
    own.spectrum.average = SGM_AVERAGE_MEDIAN;
    assert_refused(try_job(&own, 1, 129), SGM_ERROR_LIMIT, "take the mean");
    own.spectrum.segment = 1001;
    assert_refused(try_job(&own, 1, 501), SGM_ERROR_ARGUMENT, "longer than the signal");
    own.spectrum = (sgm_spectrum_options)SGM_STFT_DEFAULTS;
    assert_refused(try_job(&own, 1, 129), SGM_ERROR_UNSUPPORTED, "centred");
    free_rig(&own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_average_their_segments_whatever_the_chunk),
        cmocka_unit_test(only_the_average_comes_back),
        cmocka_unit_test(a_sum_of_many_batches_loses_nothing),
        cmocka_unit_test(what_cannot_be_done_is_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
