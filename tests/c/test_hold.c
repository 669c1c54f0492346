/* A digital channel at another rate, where pipelines seldom take it: far positions, ratios of huge
 * terms, and calls that are split. */
#include "ops/hold/hold.h"
#include "support/guarded.h"

#include <stdlib.h>

typedef struct hold_case {
    int64_t up, down, position, inputs, first, outputs;
} hold_case;

static int64_t begin_of(const hold_case *own, int64_t output)
{
    __extension__ typedef __int128 wide;
    return (int64_t)((wide)(own->first + output) * own->down / own->up) - own->position;
}

static exact wanted_at(const hold_case *own, const exact *x, int64_t output)
{
    for (int64_t t = begin_of(own, output); t < begin_of(own, output + 1) && t < own->inputs; t++)
        if (t > 0 && x[t] != x[t - 1])
            return x[t];
    return x[begin_of(own, output)];
}

static void try_case(sgm_device *device, hold_case own)
{
    own.position = begin_of(&own, 0) - (own.first > 0 && own.down > own.up);
    own.inputs =
        random_between(begin_of(&own, own.outputs - 1) + 1, begin_of(&own, own.outputs) + 1);
    describe_case("%ld/%ld from %ld", (long)own.up, (long)own.down, (long)own.first);
    exact *x = noise_values(own.inputs, 0);
    for (int64_t t = 0; t < own.inputs; t++)
        x[t] = t == 0 || one_in(4) ? (exact)random_between(0, 3) : x[t - 1];
    guarded input = guarded_make(device, SGM_F32, 1, own.inputs, 1, random_placement());
    guarded output = guarded_make(device, SGM_F32, 1, own.outputs, 1, random_placement());
    guarded_put(&input, x);

    sgm_plan *plan = NULL;
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input.array;
    call.outputs = &output.array;
    call.input_position = own.position;
    call.output_position = own.first;
    assert_ok(sgm_hold_plan(device, SGM_F32, SGM_F32, own.up, own.down, &plan));
    assert_ok(sgm_submit(plan, &call));
    exact *y = guarded_take(&output);
    for (int64_t j = 0; j < own.outputs; j++)
        check(y[j] == wanted_at(&own, x, j), "output %ld is wrong", (long)j);
    sgm_plan_free(plan);
    guarded_free(&input);
    free(x);
    free(y);
}

static void each_output_is_its_spans_first_change(void **state)
{
    static const int64_t ratios[][2] = {{1, 12}, {160, 147},          {147, 160},
                                        {7, 1},  {5000001, 14999999}, {16000001, 15999999}};
    for (int i = 0; i < case_count(24); i++) {
        const int64_t *ratio = ratios[i % SGM_COUNT_OF(ratios)];
        set_cramped(*state, one_in(2));
        try_case(*state, (hold_case){ratio[0], ratio[1],
                                     .first = one_in(3) ? 0 : random_between(1, INT64_C(1) << 45),
                                     .outputs = random_between(1, 6000)});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_output_is_its_spans_first_change)};
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
