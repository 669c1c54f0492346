/* Dates, and the annotations, gaps and start time that an output gets. */
#include "io_files.h"

#include "base/sizes.h"
#include "io/format.h"

#include <math.h>

static void assert_time(sgm_datetime time, const char *wanted)
{
    char text[SGM_DATETIME_SIZE];
    sgm_datetime_text(time, text);
    assert_string_equal(text, wanted);
}

static void dates_are_read_or_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"2024-02-29 23:59:50", "2024-02-29T23:59:50"},
        {"2024-03-09T14:05:00.2500Z", "2024-03-09T14:05:00.25Z"},
        {"2024-01-01T00:30:00+01:00", "2023-12-31T23:30:00Z"},
        {"1969-12-31T23:00:00.5-0130", "1970-01-01T00:30:00.5Z"},
        {"9999-12-31T23:59:59.9999999999z", "9999-12-31T23:59:59.999999999Z"},
        {"2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"},
        {"2023-02-29T00:00:00", ""},
        {"2024-03-09T24:00:00", ""},
        {"2024-03-09T14:05:61", ""},
        {"0000-12-31T00:00:00", ""},
        {"2024-03-09T14:05:00.", ""},
        {"2024-03-09T14:05:00+1", ""},
        {"2024-03-09T14:05:00+24:00", ""},
        {"03/09/2024 14:05:00", ""},
        {"2024-03-09T14:05:00Z ", ""},
        {"2024-03-09", ""},
        {"", ""},
    };
    for (int i = 0; i < SGM_COUNT_OF(cases); i++)
        assert_time(sgm_datetime_parse(cases[i][0]), cases[i][1]);
    const sgm_datetime time = sgm_datetime_parse("2024-03-01T00:00:00.75");
    assert_time(sgm_datetime_shift(time, -1), "2024-02-29T23:59:59.75");
    assert_time(sgm_datetime_shift(time, 0.25), "2024-03-01T00:00:01");
    assert_time(sgm_datetime_shift(time, 3e11), "");
    assert_time(sgm_datetime_shift(time, NAN), "");
}

/* Of seconds 2 to 5 of a signal. */
static sgm_status timeline_of(sgm_writer_options options, int64_t length, sgm_timeline *timeline)
{
    const sgm_signal signal = {.length = length, .rate = 10};
    options.first = 20;
    *timeline = (sgm_timeline){0};
    return sgm_timeline_of_output(&signal, &options, timeline);
}

static void assert_annotations(const sgm_timeline *timeline, const sgm_annotation *wanted,
                               int count)
{
    assert_int_equal(timeline->annotation_count, count);
    for (int i = 0; i < count; i++) {
        const sgm_annotation *own = &timeline->annotations[i];
        assert_string_equal(own->text, wanted[i].text);
        assert_true(own->onset == wanted[i].onset && own->duration == wanted[i].duration);
    }
}

static void an_output_gets_what_touches_its_part(void **state)
{
    (void)state;
    const sgm_annotation given[] = {
        {4, 9, "past the end"}, {3, 0, "b"},        {3, 0, "a"},      {1, 1, "up to the start"},
        {0, 9, "around"},       {2, 0, "at start"}, {5.5, 0, "late"}, {1.5, 1, "into"},
    };
    const sgm_annotation wanted[] = {{0, 3, "around"}, {0, 0.5, "into"}, {0, 0, "at start"},
                                     {1, 0, "b"},      {1, 0, "a"},      {2, 1, "past the end"}};
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.annotations = given;
    options.annotation_count = SGM_COUNT_OF(given);
    options.start_time = "2024-12-31T23:59:59Z";
    for (int is_endless = 0; is_endless < 2; is_endless++) {
        sgm_timeline timeline;
        assert_int_equal(timeline_of(options, is_endless ? SGM_UNKNOWN_LENGTH : 30, &timeline),
                         SGM_OK);
        sgm_timeline_end_with(&timeline, &(sgm_signal){.length = 30, .rate = 10});
        assert_annotations(&timeline, wanted, SGM_COUNT_OF(wanted));
        assert_time(timeline.start, "2025-01-01T00:00:01Z");
        sgm_timeline_release(&timeline);
    }
}

static void the_source_gives_what_the_options_do_not(void **state)
{
    (void)state;
    put_noise("a.wav", SGM_I16, 1, 10);
    sgm_recording *source = open_file("a.wav", SGM_I16, 1);
    source->timeline.start = sgm_datetime_parse("2024-03-09T14:05:00");
    assert_int_equal(sgm_timeline_annotate(&source->timeline, 3, 0, "cue!", 3), SGM_OK);
    for (int onset = 5; onset > 0; onset--)
        assert_int_equal(sgm_timeline_add_gap(&source->timeline, onset, 60 * onset), SGM_OK);
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.source = source;
    sgm_timeline timeline;
    assert_int_equal(timeline_of(options, 30, &timeline), SGM_OK);
    assert_annotations(&timeline, &(sgm_annotation){1, 0, "cue"}, 1);
    assert_time(timeline.start, "2024-03-09T14:08:02");
    assert_int_equal(timeline.gap_count, 2);
    assert_true(timeline.gaps[0].onset == 1 && timeline.gaps[1].duration == 240);
    sgm_timeline_release(&timeline);

    options.annotations = &(sgm_annotation){0};
    options.start_time = "";
    assert_int_equal(timeline_of(options, 30, &timeline), SGM_OK);
    assert_annotations(&timeline, NULL, 0);
    assert_time(timeline.start, "");
    sgm_timeline_release(&timeline);
    sgm_recording_close(source);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    const sgm_annotation bad[] = {{NAN, 0, "x"}, {0, -1, "x"}, {0, INFINITY, "x"}, {0, 0, NULL}};
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    sgm_timeline timeline;
    options.start_time = "yesterday";
    assert_refused(timeline_of(options, 30, &timeline), SGM_ERROR_ARGUMENT, "'yesterday'");
    options.annotation_count = 1;
    assert_refused(timeline_of(options, 30, &timeline), SGM_ERROR_ARGUMENT, "annotation_count");
    for (int i = 0; i < SGM_COUNT_OF(bad); i++) {
        options.annotations = &bad[i];
        assert_refused(timeline_of(options, 30, &timeline), SGM_ERROR_ARGUMENT, "annotation 0");
    }
    timeline.text_bytes = SGM_MAX_METADATA;
    assert_refused(sgm_timeline_annotate(&timeline, 0, 0, "x", 1), SGM_ERROR_LIMIT, "16 MiB");
    timeline.gap_count = SGM_MAX_ANNOTATIONS;
    assert_refused(sgm_timeline_add_gap(&timeline, 0, 1), SGM_ERROR_LIMIT, "more gaps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_are_read_or_refused),
        cmocka_unit_test(an_output_gets_what_touches_its_part),
        file_test(the_source_gives_what_the_options_do_not),
        cmocka_unit_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
