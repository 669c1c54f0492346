/* Pyramids in memory, against plain loops. tests/python has their files. */
#include "support/harness.h"
#include "view/pyramid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct rig {
    sgm_signal *signal;
    sgm_array stored;
    int64_t rows, length;
    double *wanted; /* [rows, length] of the pipeline's output */
    sgm_type result_type;
    sgm_pipeline *pipeline;
    sgm_pyramid *pyramid;
    int64_t samples_read;
} rig;

static sgm_status read_rig(void *user, int64_t first, const sgm_array *block)
{
    rig *own = user;
    const sgm_array part = sgm_slice(own->stored, 1, first, block->size[1]);
    sgm_view from;
    sgm_view to;
    SGM_TRY(sgm_block_view(&part, "the part", part.type, part.size[0], &from));
    SGM_TRY(sgm_block_view(block, "the block", part.type, part.size[0], &to));
    sgm_view_copy(&from, &to);
    own->samples_read += block->size[1];
    return SGM_OK;
}

static sgm_source source_of(rig *own)
{
    return (sgm_source){sizeof(sgm_source), read_rig, own,
                        own->stored.stride[1] == 1 ? SGM_PLANAR : SGM_INTERLEAVED};
}

static double value_at(const void *values, sgm_type type, int64_t index)
{
    return type == SGM_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

/* Integers are any bits at all, and floats have stretches of NaN and some infinities. */
static void fill_with_noise(const sgm_array *stored)
{
    const sgm_type part = sgm_real_type(stored->type);
    const int64_t count = stored->size[0] * stored->size[1] * sgm_part_count(stored->type);
    const int64_t gap = random_between(0, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t bits = random_between(INT32_MIN, INT32_MAX) * (INT64_C(1) << 32) +
                             random_between(0, UINT32_MAX);
        const double value = i >= gap && i < gap + 900 ? NAN
                             : one_in(5000)            ? -INFINITY
                                                       : random_noise();
        if (part == SGM_F32)
            ((float *)stored->data)[i] = (float)value;
        else if (part == SGM_F64)
            ((double *)stored->data)[i] = value;
        else if (part == SGM_I24)
            ((int32_t *)stored->data)[i] = (int32_t)(bits >> 40);
        else
            memcpy((char *)stored->data + i * sgm_type_size(part), &bits, sgm_type_size(part));
    }
}

static rig describe(sgm_type type, int64_t channels, int64_t length)
{
    rig own = {0};
    own.stored = (one_in(2) ? sgm_planar : sgm_interleaved)(NULL, type, channels, length);
    own.stored.data = calloc((size_t)(channels * length) + 1, sgm_type_size(type));
    assert_ok(sgm_signal_create(type, channels, length, 1000, &own.signal));
    return own;
}

/* The samples that are wanted come from a stream, which other tests hold against SciPy. */
static void start(rig *own, sgm_device *device, const char *stages)
{
    assert_ok(sgm_pipeline_create(device, own->signal, stages, NULL, &own->pipeline));
    const sgm_signal *output = sgm_pipeline_output(own->pipeline);
    const int64_t parts = sgm_part_count(output->type);
    own->rows = output->channel_count * parts;
    own->length = output->length;
    own->result_type = sgm_real_type(output->type);
    const size_t count = (size_t)(own->rows * own->length);
    void *values = calloc(count + 1, sizeof(double));
    own->wanted = calloc(count + 1, sizeof(double));
    const sgm_array all = sgm_planar(values, output->type, output->channel_count, own->length);
    const sgm_source source = source_of(own);
    sgm_stream *stream = NULL;
    assert_ok(sgm_stream_create(own->pipeline, NULL, &stream));
    assert_ok(sgm_stream_read(stream, &source, 0, &all));
    sgm_stream_free(stream);
    for (int64_t row = 0; row < own->rows; row++)
        for (int64_t t = 0; t < own->length; t++)
            own->wanted[row * own->length + t] = value_at(
                values, own->result_type, (row / parts * own->length + t) * parts + row % parts);
    free(values);
    assert_ok(sgm_pyramid_open_source(&source, own->pipeline, NULL, &own->pyramid));
    own->samples_read = 0;
}

static void finish(const rig *own)
{
    sgm_pyramid_close(own->pyramid);
    sgm_pipeline_free(own->pipeline);
    sgm_signal_free(own->signal);
    free(own->stored.data);
    free(own->wanted);
}

static sgm_array make_columns(const rig *own, int64_t rows, int64_t width)
{
    sgm_array columns = sgm_dense(NULL, own->result_type, 3, (const int64_t[]){rows, width, 2});
    columns.data = calloc((size_t)(2 * rows * width), sizeof(double));
    return columns;
}

static double end_of(const sgm_array *columns, int64_t row, int64_t column, int end)
{
    return value_at(columns->data, columns->type, 2 * (row * columns->size[1] + column) + end);
}

static void check_column(const rig *own, const sgm_array *columns, int64_t row, int64_t wanted_row,
                         int64_t column, sgm_range samples, double tolerance)
{
    double ends[] = {NAN, NAN};
    for (int64_t t = samples.begin; t < samples.end; t++) {
        ends[0] = fmin(ends[0], own->wanted[wanted_row * own->length + t]);
        ends[1] = fmax(ends[1], own->wanted[wanted_row * own->length + t]);
    }
    for (int end = 0; end < 2; end++) {
        const double got = end_of(columns, row, column, end);
        check(got == ends[end] || fabs(got - ends[end]) <= tolerance ||
                  (isnan(got) && isnan(ends[end])),
              "row %ld, column %ld has %.17g, not %.17g", (long)row, (long)column, got, ends[end]);
    }
}

static int64_t log_uniform(int64_t most)
{
    return random_between(1, sgm_max(most >> random_between(0, sgm_log2_up(most)), 1));
}

static sgm_query random_query(const rig *own, int64_t *width)
{
    sgm_query query = SGM_QUERY_DEFAULTS;
    query.count = one_in(4) ? own->length : log_uniform(own->length);
    query.first =
        one_in(4) ? own->length - query.count : random_between(0, own->length - query.count);
    *width = log_uniform(1500);
    describe_case("%s %ld x %ld, %ld from %ld in %ld columns", sgm_type_name(own->stored.type),
                  (long)own->stored.size[0], (long)own->length, (long)query.count,
                  (long)query.first, (long)*width);
    return query;
}

static sgm_range true_column(const sgm_query *query, int64_t width, int64_t column)
{
    if (query->count < width)
        return (sgm_range){query->first + column, query->first + sgm_min(column + 1, query->count)};
    return (sgm_range){query->first + column * query->count / width,
                       query->first + (column + 1) * query->count / width};
}

static void check_exact_query(rig *own, double tolerance)
{
    int64_t width = 0;
    sgm_query query = random_query(own, &width);
    const int64_t channels = sgm_pipeline_output(own->pipeline)->channel_count;
    const int64_t parts = own->rows / channels;
    const int64_t some[] = {random_between(0, channels - 1), random_between(0, channels - 1)};
    query.exact = true;
    query.channels = one_in(2) ? some : NULL;
    query.channel_count = SGM_COUNT_OF(some);
    const int64_t rows = query.channels ? SGM_COUNT_OF(some) * parts : own->rows;
    const sgm_array columns = make_columns(own, rows, width);
    int64_t finished = 0;
    assert_ok(sgm_pyramid_query(own->pyramid, &query, &columns, &finished));
    assert_int_equal(finished, width);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < width; column++)
            check_column(own, &columns, row,
                         query.channels ? some[row / parts % 2] * parts + row % parts : row, column,
                         true_column(&query, width, column), tolerance);
    free(columns.data);
}

static void exact_views_are_the_envelope_in_every_type(void **state)
{
    static const int64_t channel_counts[] = {1, 2, 5, 70};
    const bool has_float64 = sgm_device_describe(*state)->has_float64;
    for (int i = 0; i < case_count(is_cpu(*state) ? 26 : 6); i++) {
        const sgm_type type = SGM_I8 + (is_cpu(*state) ? i : 2 * i + 2 * (i % 2)) % SGM_C128;
        if (!has_float64 && sgm_real_type(sgm_compute_type(type)) == SGM_F64)
            continue;
        const int64_t channels = random_of(channel_counts);
        rig own = describe(type, channels, log_uniform(600000 / channels));
        fill_with_noise(&own.stored);
        for (int64_t c = 0; c < channels; c++) {
            sgm_channel channel = SGM_CHANNEL_DEFAULTS;
            channel.kind = one_in(5) ? SGM_CHANNEL_DIGITAL : SGM_CHANNEL_SIGNAL;
            /* Devices round a product and a sum in different ways. */
            channel.gain = is_cpu(*state) ? 3 * random_noise() : -2;
            channel.offset = is_cpu(*state) ? random_noise() : 0;
            assert_ok(sgm_signal_set_channel(own.signal, c, &channel));
        }
        start(&own, *state, "");
        if (one_in(2))
            assert_ok(sgm_pyramid_build(own.pyramid, NULL, NULL));
        for (int j = 0; j < (is_cpu(*state) ? 8 : 2); j++)
            check_exact_query(&own, 0);
        finish(&own);
    }
}

static rig noisy_rig(int64_t channels, int64_t length)
{
    const rig own = describe(SGM_F32, channels, length);
    for (int64_t i = 0; i < channels * length; i++)
        ((float *)own.stored.data)[i] = (float)random_noise();
    return own;
}

static void exact_views_follow_the_stages(void **state)
{
    static const char *const menu[] = {"highpass:20", "lowpass:50,phase=causal resample:300",
                                       "mix:100 gain:-2", "median:5 reference:mean"};
    for (int i = 0; i < case_count(SGM_COUNT_OF(menu)); i++) {
        rig own = noisy_rig(3, random_between(100000, 300000));
        start(&own, *state, menu[i % SGM_COUNT_OF(menu)]);
        for (int j = 0; j < (is_cpu(*state) ? 6 : 2); j++)
            check_exact_query(&own, 2e-5);
        finish(&own);
    }
}

/* Channel 0 counts the samples, so its columns tell where their edges have moved to. */
static rig counting_rig(int64_t channels, int64_t length)
{
    rig own = noisy_rig(channels, length);
    for (int64_t t = 0; t < length; t++)
        ((float *)own.stored.data)[t * own.stored.stride[1]] = (float)t;
    return own;
}

static void check_moved_columns(const rig *own, const sgm_query *query, const sgm_array *columns)
{
    const int64_t width = columns->size[1];
    const double quarter = (double)query->count / (double)width / 4;
    int64_t edge = (int64_t)end_of(columns, 0, 0, 0);
    check(edge <= query->first && (double)(query->first - edge) < quarter, "the start moved");
    for (int64_t column = 0; column < sgm_min(width, query->count); column++) {
        const sgm_range moved = {edge, (int64_t)end_of(columns, 0, column, 1) + 1};
        check((double)sgm_abs(moved.end - true_column(query, width, column).end) < quarter,
              "column %ld ends at %ld", (long)column, (long)moved.end);
        for (int64_t row = 0; row < own->rows; row++)
            check_column(own, columns, row, row, column, moved, 0);
        edge = moved.end;
    }
    check(edge >= query->first + query->count, "the end is lost");
}

static void usual_views_lose_no_sample_and_read_few(void **state)
{
    if (!is_cpu(*state))
        skip();
    for (int i = 0; i < case_count(3); i++) {
        rig own = counting_rig(i % 2 ? 40 : 2, i % 2 ? 50001 : 1000003);
        start(&own, *state, "");
        assert_ok(sgm_pyramid_build(own.pyramid, NULL, NULL));
        assert_int_equal(own.samples_read, own.length);
        for (int j = 0; j < 25; j++) {
            int64_t width = 0;
            const sgm_query query = random_query(&own, &width);
            const sgm_array columns = make_columns(&own, own.rows, width);
            own.samples_read = 0;
            assert_ok(sgm_pyramid_query(own.pyramid, &query, &columns, NULL));
            check_moved_columns(&own, &query, &columns);
            check(own.samples_read <= 45 * width + 3 * SGM_LEAST_BUCKET, "it read %ld samples",
                  (long)own.samples_read);
            free(columns.data);
        }
        finish(&own);
    }
}

static void impatient_queries_add_up_to_the_whole(void **state)
{
    if (!is_cpu(*state))
        skip();
    int repeats = 0;
    for (int i = 0; i < case_count(8); i++) {
        rig own = counting_rig(4, 400000);
        start(&own, *state, i % 2 ? "median:1" : "");
        int64_t width = 0;
        sgm_query query = random_query(&own, &width);
        if (i < 2) { /* long enough for several stops, in the pages and in the samples */
            query = (sgm_query)SGM_QUERY_DEFAULTS;
            query.count = own.length;
            width = own.length / 80;
        }
        const sgm_array columns = make_columns(&own, own.rows, width);
        const sgm_array draft = make_columns(&own, own.rows, width);
        query.patience = 0;
        int64_t finished = 0;
        assert_ok(sgm_pyramid_query(own.pyramid, &query, &draft, &finished));
        assert_int_equal(own.samples_read + finished, 0);
        for (query.patience = 1e-9; finished < width; query.first_column = finished, repeats++) {
            assert_ok(sgm_pyramid_query(own.pyramid, &query, &draft, &finished));
            for (int64_t row = 0; row < own.rows; row++) {
                const int64_t at = 2 * (row * width + query.first_column);
                memcpy((float *)columns.data + at, (float *)draft.data + at,
                       2 * sizeof(float) * (size_t)(finished - query.first_column));
            }
        }
        check_moved_columns(&own, &query, &columns);
        free(columns.data);
        free(draft.data);
        finish(&own);
    }
    assert_true(repeats > case_count(8) + 4);
}

static bool stop_halfway(void *user, double fraction)
{
    (void)user;
    return fraction < 0.5;
}

static void a_cancelled_build_keeps_its_work(void **state)
{
    rig own = counting_rig(1, 1 << (is_cpu(*state) ? 21 : 10));
    start(&own, *state, "");
    if (is_cpu(*state)) {
        assert_refused(sgm_pyramid_build(own.pyramid, stop_halfway, NULL), SGM_ERROR_CANCELLED, "");
        assert_true(fabs(sgm_pyramid_built(own.pyramid) - 0.5) < 0.1);
    }
    assert_ok(sgm_pyramid_build(own.pyramid, NULL, NULL));
    assert_true(sgm_pyramid_built(own.pyramid) == 1 && !sgm_pyramid_path(own.pyramid));
    assert_int_equal(own.samples_read, own.length);
    finish(&own);
}

static void every_level_keeps_the_last_sample_and_skips_nan(void **state)
{
    rig own = describe(SGM_F32, 1, 64 * 1024 * 16 + 1);
    float *x = own.stored.data;
    for (int64_t t = 0; t < own.stored.size[1]; t++)
        x[t] = NAN;
    x[3] = -4;
    x[own.stored.size[1] - 1] = 7;
    start(&own, *state, "");
    for (int64_t width = 1; width < 5000; width *= 3) {
        const sgm_array columns = make_columns(&own, 1, width);
        assert_ok(sgm_pyramid_query(own.pyramid, NULL, &columns, NULL));
        assert_true(end_of(&columns, 0, 0, 0) == -4 && end_of(&columns, 0, width - 1, 1) == 7);
        assert_true(width == 1 || isnan(end_of(&columns, 0, width / 2, 0)));
        free(columns.data);
    }
    assert_true((double)sgm_pyramid_bytes(own.pyramid) <= 0.07 * 4 * (double)own.length);
    finish(&own);
}

/* A file's header may give any span up to the longest signal's. */
static void a_page_spans_little_more_than_the_signal(void **state)
{
    (void)state;
    for (int64_t span = SGM_LEAST_BUCKET; span <= SGM_MAX_POSITION; span *= 2) {
        const sgm_levels levels = sgm_levels_of(SGM_I16, 3, 100000, span);
        assert_in_range(sgm_page_span(&levels), span, 100000 + span);
    }
}

static void bad_queries_are_refused(void **state)
{
    rig own = describe(SGM_I16, 2, 100);
    start(&own, *state, "");
    const sgm_array columns = make_columns(&own, 2, 10);
    const sgm_query usual = SGM_QUERY_DEFAULTS;
    sgm_query queries[] = {usual, usual, usual, usual, usual};
    static const char *const causes[] = {"within", "channel 2", "[1, columns", "first_column",
                                         "patience"};
    queries[0].count = 101;
    queries[1].channels = queries[2].channels = (const int64_t[]){0, 2};
    queries[1].channel_count = 2;
    queries[2].channel_count = 1;
    queries[3].first_column = 11;
    queries[4].patience = NAN;
    for (int i = 0; i < SGM_COUNT_OF(queries); i++)
        assert_refused(sgm_pyramid_query(own.pyramid, &queries[i], &columns, NULL),
                       SGM_ERROR_ARGUMENT, causes[i]);
    finish(&own);

    own = describe(SGM_I16, 2, 0);
    start(&own, *state, "");
    assert_ok(sgm_pyramid_build(own.pyramid, NULL, NULL));
    assert_ok(sgm_pyramid_query(own.pyramid, NULL, &columns, NULL));
    assert_true(isnan(end_of(&columns, 1, 9, 1)));
    finish(&own);
    free(columns.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_views_are_the_envelope_in_every_type),
        cmocka_unit_test(exact_views_follow_the_stages),
        cmocka_unit_test(usual_views_lose_no_sample_and_read_few),
        cmocka_unit_test(impatient_queries_add_up_to_the_whole),
        cmocka_unit_test(a_cancelled_build_keeps_its_work),
        cmocka_unit_test(every_level_keeps_the_last_sample_and_skips_nan),
        cmocka_unit_test(a_page_spans_little_more_than_the_signal),
        cmocka_unit_test(bad_queries_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
