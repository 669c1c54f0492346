/* Statistics of files, against plain loops over all of the part. */
#include "io_files.h"
#include "support/reference_statistics.h"

enum {
    MOST_ROWS = 6,
    SHARES = 3,
    BINS = 7
};

typedef struct subject {
    sgm_type type; /* of its rows */
    int64_t rows, samples;
    exact *values;
    sgm_recording *recording;
    sgm_pipeline *pipeline;
    FILE *file;
} subject;

static void write_samples(const subject *own)
{
    rewind(own->file);
    for (int64_t i = 0; i < own->rows * own->samples; i++) {
        exact *value = &own->values[i % own->rows * own->samples + i / own->rows];
        const float narrow = (float)*value;
        const double wide = (double)*value;
        *value = own->type == SGM_F32 ? narrow : wide;
        assert_int_equal(fwrite(own->type == SGM_F32 ? (const void *)&narrow : &wide,
                                sgm_type_size(own->type), 1, own->file),
                         1);
    }
    assert_int_equal(fflush(own->file), 0);
}

/* A raw file, which has lost its name by then. */
static subject make_subject(sgm_device *device, sgm_type stored, int64_t rows, int64_t samples,
                            int64_t memory_limit)
{
    subject own = {stored == SGM_F64 ? SGM_F64 : SGM_F32, rows, .samples = samples};
    own.values = awkward_rows(own.type, rows, samples);
    void *folder = NULL;
    assert_int_equal(enter_folder(&folder), 0);
    own.file = fopen("in.dat", "wb");
    assert_non_null(own.file);
    write_samples(&own);
    const sgm_recording_options raw =
        options_for("in.dat", stored, stored == SGM_C64 ? rows / 2 : rows);
    assert_ok(sgm_recording_open("in.dat", &raw, &own.recording));
    assert_int_equal(leave_folder(&folder), 0);
    sgm_pipeline_options options = SGM_PIPELINE_DEFAULTS;
    options.memory_limit = memory_limit;
    assert_ok(sgm_pipeline_create(device, sgm_recording_signal(own.recording), "", &options,
                                  &own.pipeline));
    return own;
}

static void free_subject(const subject *own)
{
    free(own->values);
    assert_int_equal(fclose(own->file), 0);
    sgm_pipeline_free(own->pipeline);
    sgm_recording_close(own->recording);
}

static void check_everything(const subject *own, const sgm_job_options *job, bool has_range)
{
    static const double shares[SHARES] = {0.9, 0, 1.0 / 3};
    sgm_moments moments[MOST_ROWS];
    double levels[3][MOST_ROWS];
    double quantiles[MOST_ROWS][SHARES];
    int64_t counts[MOST_ROWS][BINS];
    const sgm_statistics wanted = {
        .size = sizeof wanted,
        .moments = moments,
        .medians = levels[SGM_QUANTILES],
        .mads = levels[SGM_MAD],
        .noise = levels[SGM_NOISE],
        .shares = shares,
        .share_count = SHARES,
        .quantiles = quantiles[0],
        .bins = BINS,
        .low = has_range ? -0.5 : NAN,
        .high = has_range ? 2 : NAN,
        .counts = counts[0],
    };
    assert_ok(sgm_job_statistics(own->recording, own->pipeline, job, &wanted));

    for (int64_t i = 0; i < own->rows; i++) {
        const test_row row = {own->type, own->values + i * own->samples + job->first, job->count};
        check_moments(row, moments[i]);
        for (int kind = SGM_QUANTILES; kind <= SGM_NOISE; kind++)
            check_quantiles(row, (sgm_quantile_kind)kind, NULL, 0, &(exact){levels[kind][i]});
        check_quantiles(row, SGM_QUANTILES, shares, SHARES,
                        (const exact[]){quantiles[i][0], quantiles[i][1], quantiles[i][2]});
        exact found[BINS];
        for (int bin = 0; bin < BINS; bin++)
            found[bin] = (exact)counts[i][bin];
        check_histogram(row, has_range ? wanted.low : moments[i].min,
                        has_range ? wanted.high : moments[i].max, BINS, found);
    }
}

static void parts_of_files_match_the_reference(void **state)
{
    static const int64_t lengths[] = {1, 6, 1000, 5000, 40000};
    for (int i = 0; i < case_count(16); i++) {
        const sgm_type type = i % 4 == 1 ? SGM_C64 : random_precision(*state);
        const int64_t samples = lengths[(i + 2) % SGM_COUNT_OF(lengths)];
        const int64_t rows = samples > 5000 ? 2 : 2 * random_between(1, MOST_ROWS / 2);
        set_cramped(*state, one_in(3));
        const subject own = make_subject(*state, type, rows, samples, one_in(3) ? 2 * SGM_MIB : 0);
        sgm_job_options job = SGM_JOB_DEFAULTS;
        job.first = one_in(2) ? random_between(0, samples / 8) : 0;
        job.count = i == 4 ? 0 : samples - job.first;
        job.chunk = one_in(4) ? 0 : random_between(samples / 4 + 1, samples);
        describe_case("%s, %ld rows, %ld from %ld, chunk %ld", sgm_type_name(type), (long)rows,
                      (long)job.count, (long)job.first, (long)job.chunk);
        check_everything(&own, &job, one_in(2));
        free_subject(&own);
    }
}

typedef struct watcher {
    subject *subject;
    double last;
    double stops_at;
    bool changes_file;
} watcher;

static bool watch(void *user, double fraction)
{
    watcher *own = user;
    check(fraction >= own->last && fraction <= 1, "%g came after %g", fraction, own->last);
    own->last = fraction;
    for (int64_t t = 0; own->changes_file && t < own->subject->samples; t++)
        own->subject->values[t] = 1e9 * (1 + fraction);
    write_samples(own->subject);
    return fraction < own->stops_at;
}

static void the_passes_report_and_can_fail_as_one(void **state)
{
    subject own = make_subject(*state, SGM_F32, 1, 100, 0);
    for (int64_t t = 0; t < own.samples; t++)
        own.values[t] = (exact)-t;
    write_samples(&own);
    watcher seen = {&own, 0, 2, false};
    const sgm_job_options job = {sizeof job, 0, -1, 0, watch, &seen};
    double noise = 0;
    sgm_statistics wanted = SGM_STATISTICS_DEFAULTS;
    wanted.noise = &noise;
    assert_ok(sgm_job_statistics(own.recording, own.pipeline, &job, &wanted));
    check_equal((const exact[]){noise, seen.last}, (const exact[]){49.5 / 0.6745, 1}, 2);
    seen = (watcher){&own, 0, 0.5, false};
    assert_refused(sgm_job_statistics(own.recording, own.pipeline, &job, &wanted),
                   SGM_ERROR_CANCELLED, "cancelled");
    seen = (watcher){&own, 0, 2, true};
    assert_refused(sgm_job_statistics(own.recording, own.pipeline, &job, &wanted), SGM_ERROR_FILE,
                   "changed");
    free_subject(&own);
}

static void too_many_bins_for_the_memory_are_refused(void **state)
{
    const subject own = make_subject(*state, SGM_F32, 6, 10, 2 * SGM_MIB);
    sgm_statistics wanted = SGM_STATISTICS_DEFAULTS;
    wanted.bins = SGM_MAX_BINS;
    wanted.counts = &(int64_t){0};
    assert_refused(sgm_job_statistics(own.recording, own.pipeline, NULL, &wanted), SGM_ERROR_LIMIT,
                   "memory limit");
    free_subject(&own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_of_files_match_the_reference),
        cmocka_unit_test(the_passes_report_and_can_fail_as_one),
        cmocka_unit_test(too_many_bins_for_the_memory_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
