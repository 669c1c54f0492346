/* Preparing events, in every arrangement. tests/python/test_py_cytometry.py checks the numbers. */
#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHANNELS = 3,
    MOST_EVENTS = 700,
};

typedef struct run {
    guarded events;
    int64_t count;
    exact *x; /* [channels, count] */
} run;

/* Values from 100 to 120, in a host array of any arrangement. */
static run random_run(sgm_device *device, sgm_type type)
{
    run own = {.count = random_between(20, MOST_EVENTS)};
    const placement where = {random_placement().arrangement, false};
    describe_case("%d events of %s, arrangement %d", (int)own.count, sgm_type_name(type),
                  (int)where.arrangement);
    own.events = guarded_make(device, type, CHANNELS, own.count, 1, where);
    own.x = noise_values(CHANNELS * own.count, 10);
    for (int64_t i = 0; i < CHANNELS * own.count; i++)
        own.x[i] = roundl(own.x[i] + 110);
    guarded_put(&own.events, own.x);
    return own;
}

/* The events must now be `x`. */
static void finish(run *own, double bound)
{
    exact *got = guarded_take(&own->events);
    check_close(got, own->x, CHANNELS * own->count, bound, 0);
    free(got);
    free(own->x);
}

static sgm_type random_type(void)
{
    static const sgm_type types[] = {SGM_I8,  SGM_U8,  SGM_I16, SGM_U16, SGM_I32,
                                     SGM_U32, SGM_I64, SGM_U64, SGM_F32, SGM_F64};
    return random_of(types);
}

static void margins_are_removed(void **state)
{
    for (int i = 0; i < case_count(30); i++) {
        run own = random_run(*state, random_type());
        exact *last = own.x + (CHANNELS - 1) * own.count;
        last[0] = 100;
        last[1] = 120;
        guarded_put(&own.events, own.x);
        const sgm_margin_options options = {sizeof options, &(int64_t){CHANNELS - 1}, 1, NULL,
                                            &(double){115}};
        uint8_t good[MOST_EVENTS];
        assert_ok(sgm_remove_margins(&own.events.array, &options, good));
        for (int64_t t = 0; t < own.count; t++)
            assert_int_equal(good[t], last[t] > 100 && last[t] < 115);
        finish(&own, 0);
    }
}

static void doublets_are_removed(void **state)
{
    for (int i = 0; i < case_count(30); i++) {
        run own = random_run(*state, random_type());
        for (int64_t t = 0; t < own.count; t++) {
            own.x[t] = t % 9 ? 100 + t % 5 : 50;
            own.x[own.count + t] = 100;
        }
        guarded_put(&own.events, own.x);
        uint8_t good[MOST_EVENTS];
        assert_ok(sgm_remove_doublets(&own.events.array, 1, 0, NULL, good));
        for (int64_t t = 0; t < own.count; t++)
            assert_int_equal(good[t], t % 9 != 0);
        finish(&own, 0);
    }
}

static void kept_events_move_to_the_front(void **state)
{
    for (int i = 0; i < case_count(30); i++) {
        run own = random_run(*state, random_type());
        const int rarity = (int)random_between(1, 9);
        uint8_t good[MOST_EVENTS];
        int64_t kept = 0;
        for (int64_t t = 0; t < own.count; t++) {
            good[t] = !one_in(rarity);
            for (int c = 0; good[t] && c < CHANNELS; c++)
                own.x[c * own.count + kept] = own.x[c * own.count + t];
            kept += good[t];
        }
        sgm_array events = own.events.array;
        assert_ok(sgm_keep_events(&events, good));
        assert_int_equal(events.size[1], kept);
        finish(&own, 0);
    }
}

static void compensation_undoes_a_spillover(void **state)
{
    static const double spillover[] = {1, 0.25, 0.5, 1};
    for (int i = 0; i < case_count(20); i++) {
        const sgm_type type = i % 2 ? SGM_F32 : SGM_F64;
        run own = random_run(*state, type);
        exact seen[CHANNELS * MOST_EVENTS];
        memcpy(seen, own.x, (size_t)(CHANNELS * own.count) * sizeof *seen);
        for (int64_t t = 0; t < own.count; t++) {
            seen[2 * own.count + t] += spillover[2] * own.x[t];
            seen[t] += spillover[1] * own.x[2 * own.count + t];
        }
        guarded_put(&own.events, seen);
        assert_ok(sgm_compensate(*state, &own.events.array, (int64_t[]){2, 0}, 2, spillover));
        finish(&own, accuracy_of(type));
    }
}

static void scales_change_only_their_channels(void **state)
{
    for (int i = 0; i < case_count(20); i++) {
        const sgm_type type = i % 2 ? SGM_F32 : SGM_F64;
        run own = random_run(*state, type);
        const sgm_array *events = &own.events.array;
        assert_ok(sgm_arcsinh(*state, events, &(int64_t){0}, 1, 5));
        /* Without a linear part, the logicle scale is an arcsinh. */
        sgm_logicle_options options = {sizeof options, 1000, 0, 4, 0, false};
        assert_ok(sgm_logicle(*state, events, &(int64_t){2}, 1, &options));
        const exact top = 4 * logl(10);
        for (int64_t t = 0; t < own.count; t++) {
            own.x[t] = asinhl(own.x[t] / 5);
            own.x[2 * own.count + t] = asinhl(own.x[2 * own.count + t] / 1000 * sinhl(top)) / top;
        }
        options = (sgm_logicle_options)SGM_LOGICLE_DEFAULTS;
        assert_ok(sgm_logicle(*state, events, &(int64_t){1}, 1, &options));
        options.inverse = true;
        assert_ok(sgm_logicle(*state, events, &(int64_t){1}, 1, &options));
        finish(&own, accuracy_of(type));
    }
}

static void bad_requests_are_refused(void **state)
{
    double x[4] = {0};
    uint8_t good[2];
    sgm_array events = sgm_interleaved(x, SGM_F64, 2, 2);
    assert_refused(sgm_compensate(*state, &events, NULL, 0, x), SGM_ERROR_ARGUMENT, "no inverse");
    assert_refused(sgm_remove_doublets(&events, 0, 2, NULL, good), SGM_ERROR_ARGUMENT, "channel 2");
    assert_refused(sgm_remove_margins(&events, NULL, NULL), SGM_ERROR_ARGUMENT, "good");
    events.type = SGM_I16;
    assert_refused(sgm_arcsinh(*state, &events, NULL, 0, 5), SGM_ERROR_ARGUMENT, "int16");
    guarded held = guarded_make(*state, SGM_F32, 2, 2, 1, (placement){PLANAR, true});
    if (!is_cpu(*state))
        assert_refused(sgm_logicle(*state, &held.array, NULL, 0, NULL), SGM_ERROR_UNSUPPORTED,
                       "host memory");
    guarded_free(&held);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(margins_are_removed),
        cmocka_unit_test(doublets_are_removed),
        cmocka_unit_test(kept_events_move_to_the_front),
        cmocka_unit_test(compensation_undoes_a_spillover),
        cmocka_unit_test(scales_change_only_their_channels),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
