/* Jobs and pyramids, when an allocation, a thread or a driver fails. */
#include "faults/sweep.h"
#include "io_files.h"

#include <fcntl.h>

enum {
    CHANNELS = 3,
    SAMPLES = 20000,
    COLUMNS = 7,
};

static bool has_lapacke;
static const sgm_job_options in_chunks = {sizeof in_chunks, 0, -1, .chunk = SAMPLES / 4};

typedef struct job {
    const char *name;
    void (*run)(sgm_recording *recording, sgm_pipeline *pipeline);
} job;

static sgm_array room(int64_t rows, int64_t columns)
{
    return with_zeros(sgm_dense(NULL, SGM_F32, 3, (const int64_t[]){CHANNELS, rows, columns}));
}

static void write_result(sgm_recording *recording, sgm_pipeline *pipeline, bool with_pyramid)
{
    const sgm_signal *result = sgm_pipeline_output(pipeline);
    const sgm_writer_options options = {sizeof options, .source = recording};
    sgm_writer *writer = NULL;
    STEP(sgm_writer_open("out.dat", result, sgm_signal_length(result), &options, &writer));
    if (with_pyramid)
        STEP(sgm_writer_add_pyramid(writer, NULL));
    LAST_CHANCE(sgm_job_write(recording, pipeline, &in_chunks, writer));
    LAST_CHANCE(sgm_writer_finish(writer));
    sgm_writer_close(writer);

    const sgm_array stored = with_zeros(sgm_planar(NULL, SGM_I16, CHANNELS, SAMPLES));
    const int file = open("out.dat", O_RDONLY);
    if ((file >= 0) != is_going())
        complain("the output is %s", file >= 0 ? "there after a failure" : "missing");
    if (file >= 0)
        witness(stored.data, (size_t)read(file, stored.data, sizeof(int16_t[CHANNELS][SAMPLES])));
    close(file);
    remove_all("out.dat");
}

static void write_file(sgm_recording *recording, sgm_pipeline *pipeline)
{
    write_result(recording, pipeline, true);
}

static void write_from_a_pipe(sgm_recording *recording, sgm_pipeline *like)
{
    (void)recording;
    const int file = open("in.wav", O_RDONLY);
    sgm_recording *piped = NULL;
    sgm_pipeline *pipeline = NULL;
    LAST_CHANCE(sgm_recording_open_pipe(file, "-", NULL, &piped));
    STEP(sgm_pipeline_create(sgm_pipeline_device(like), sgm_recording_signal(piped), "", NULL,
                             &pipeline));
    if (is_going())
        write_result(piped, pipeline, false);
    sgm_pipeline_free(pipeline);
    sgm_recording_close(piped);
    close(file);
}

static void envelope(sgm_recording *recording, sgm_pipeline *pipeline)
{
    const sgm_array output = room(COLUMNS, 2);
    STEP(sgm_job_envelope(recording, pipeline, &in_chunks, &output));
    witness_array(&output);
}

static void spectra(sgm_recording *recording, sgm_pipeline *pipeline)
{
    sgm_spectrum_options options = SGM_SPECTRUM_DEFAULTS;
    const sgm_array columns = room(COLUMNS, 129);
    STEP(sgm_job_spectrogram(recording, pipeline, &in_chunks, &options, &columns));
    witness_array(&columns);
    for (int median = 0; median < 2; median++) {
        const sgm_array bins = with_zeros(sgm_planar(NULL, SGM_F32, CHANNELS, 129));
        options.average = median ? SGM_AVERAGE_MEDIAN : SGM_AVERAGE_MEAN;
        STEP(sgm_job_welch(recording, pipeline, &in_chunks, &options, &bins));
        witness_array(&bins);
    }
}

static void statistics(sgm_recording *recording, sgm_pipeline *pipeline)
{
    struct {
        sgm_moments moments[CHANNELS];
        double levels[4][CHANNELS];
        int64_t counts[CHANNELS * 10];
    } found = {0};
    sgm_statistics wanted = SGM_STATISTICS_DEFAULTS;
    wanted.moments = found.moments;
    wanted.medians = found.levels[0];
    wanted.mads = found.levels[1];
    wanted.quantiles = found.levels[2];
    wanted.shares = &(double){0.25};
    wanted.share_count = 1;
    wanted.counts = found.counts;
    STEP(sgm_job_statistics(recording, pipeline, &in_chunks, &wanted));
    wanted = (sgm_statistics)SGM_STATISTICS_DEFAULTS;
    wanted.noise = found.levels[3];
    STEP(sgm_job_statistics(recording, pipeline, &in_chunks, &wanted));
    witness(&found, sizeof found);
}

static void of_channels(sgm_recording *recording, sgm_pipeline *pipeline)
{
    double matrix[CHANNELS * CHANNELS] = {0};
    const sgm_channel_health health = {sizeof health, NULL, (double[CHANNELS]){0},
                                       (double[CHANNELS]){0}};
    STEP(sgm_job_covariance(recording, pipeline, &in_chunks, 1, matrix, NULL));
    witness(matrix, sizeof matrix);
    STEP(sgm_job_judge_channels(recording, pipeline, &in_chunks, NULL, &health));
    witness(&health.levels[1], sizeof(double));
    if (has_lapacke)
        STEP(sgm_job_fit_matrix(recording, pipeline, &in_chunks, "whiten", matrix, &(int64_t){0}));
    witness(matrix, sizeof matrix);
}

static sgm_status take_events(void *user, const double *rows, int64_t count)
{
    (void)user;
    witness(rows, (size_t)count * 3 * sizeof *rows);
    return SGM_OK;
}

static void events(sgm_recording *recording, sgm_pipeline *pipeline)
{
    sgm_crossing_options crossings = SGM_CROSSING_DEFAULTS;
    crossings.fields = 3;
    sgm_peak_options peaks = SGM_PEAK_DEFAULTS;
    peaks.height.least = 0.9;
    peaks.distance = 5;
    peaks.exclusion = 3;
    peaks.neighbours = 1;
    LAST_CHANCE(sgm_job_crossings(recording, pipeline, &in_chunks, &crossings, take_events, NULL));
    LAST_CHANCE(sgm_job_peaks(recording, pipeline, &in_chunks, &peaks, take_events, NULL));
    peaks.prominence.least = 1;
    LAST_CHANCE(sgm_job_peaks(recording, pipeline, &in_chunks, &peaks, take_events, NULL));
}

/* Before it is built, and after. Closes it. */
static void query_pyramid(sgm_pyramid *pyramid)
{
    sgm_query query = SGM_QUERY_DEFAULTS;
    query.exact = true;
    for (int built = 0; built < 2; built++) {
        const sgm_array output = room(COLUMNS, 2);
        query.count = built ? -1 : SAMPLES / 3;
        if (built)
            STEP(sgm_pyramid_build(pyramid, NULL, NULL));
        STEP(sgm_pyramid_query(pyramid, &query, &output, NULL));
        witness_array(&output);
    }
    sgm_pyramid_close(pyramid);
}

static void pyramids(sgm_recording *recording, sgm_pipeline *pipeline)
{
    sgm_source source = SGM_SOURCE_DEFAULTS;
    sgm_recording_source(recording, &source);
    for (int i = 0; i < 3; i++) {
        sgm_pyramid *pyramid = NULL;
        STEP(i < 2 ? sgm_pyramid_open(recording, pipeline, NULL, &pyramid)
                   : sgm_pyramid_open_source(&source, pipeline, NULL, &pyramid));
        query_pyramid(pyramid);
    }
}

static void run_job(sgm_device *device, const void *subject)
{
    sgm_recording *recording = NULL;
    sgm_pipeline *pipeline = NULL;
    remove_all("cache/sigmill/pyramids");
    STEP(sgm_recording_open("in.wav", NULL, &recording));
    STEP(sgm_pipeline_create(device, sgm_recording_signal(recording), "", NULL, &pipeline));
    if (is_going())
        ((const job *)subject)->run(recording, pipeline);
    sgm_pipeline_free(pipeline);
    sgm_recording_close(recording);
}

static void each_job(void **state)
{
    static const job all[] = {
        {"a file", write_file},     {"a pipe", write_from_a_pipe},
        {"an envelope", envelope},  {"spectra", spectra},
        {"statistics", statistics}, {"covariance and health", of_channels},
        {"events", events},         {"pyramids", pyramids},
    };
    has_lapacke = sgm_symmetric_eigen(&(double){1}, 1, &(double){0}, &(double){0}) == SGM_OK;
    enter_scratch_folder();
    put_noise("in.wav", SGM_I16, CHANNELS, SAMPLES);
    for (int i = 0; i < SGM_COUNT_OF(all) && is_affordable(*state, i == 0); i++)
        sweep(*state, run_job, &all[i], "%s", all[i].name);
    leave_scratch_folder();
    finish_sweeps();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_job)};
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
