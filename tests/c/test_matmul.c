#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How a batch of matrices lies in a guarded array. */
typedef enum order {
    ROW_MAJOR,    /* the array's rows are the matrices' rows */
    COLUMN_MAJOR, /* they are the matrices' columns */
    SIDE_BY_SIDE, /* each holds one row of every matrix */
    ONE_A_ROW,    /* each holds a whole matrix */
} order;

typedef struct operand {
    int64_t batch, rows, columns; /* a batch of 0 is one matrix without that axis */
    order order;
    placement where;
    guarded stored;
    exact *values; /* as the guarded array holds them */
} operand;

typedef struct matmul_case {
    sgm_device *device;
    sgm_type type;
    int64_t batch, m, n, k;
    sgm_matmul_options options;
    operand operands[3];
    exact *wanted;
} matmul_case;

static int parts_of(const matmul_case *own)
{
    return 1 + sgm_type_is_complex(own->type);
}

static int64_t count_of(const operand *own)
{
    return sgm_max(own->batch, 1) * own->rows * own->columns;
}

static int64_t place_of(const operand *own, int64_t index, int64_t row, int64_t column)
{
    const int64_t batch = sgm_max(own->batch, 1);
    index %= batch;
    if (own->order == SIDE_BY_SIDE)
        return (row * batch + index) * own->columns + column;
    return index * own->rows * own->columns +
           (own->order != COLUMN_MAJOR ? row * own->columns + column : column * own->rows + row);
}

static sgm_array make_array(const matmul_case *test, operand *own)
{
    const int64_t batch = sgm_max(own->batch, 1);
    const int64_t shapes[][2] = {{batch * own->rows, own->columns},
                                 {batch * own->columns, own->rows},
                                 {own->rows, batch * own->columns},
                                 {batch, own->rows * own->columns}};
    own->stored = guarded_make(test->device, test->type, shapes[own->order][0],
                               shapes[own->order][1], 1, own->where);
    sgm_array array = own->stored.array;
    const int64_t down = array.stride[0];
    const int64_t along = array.stride[1];
    const int64_t strides[][3] = {{own->rows * down, down, along},
                                  {own->columns * down, along, down},
                                  {own->columns * along, down, along},
                                  {down, own->columns * along, along}};
    const int64_t sizes[] = {batch, own->rows, own->columns};
    array.axes = own->batch > 0 ? 3 : 2;
    memcpy(array.size, sizes + 3 - array.axes, (size_t)array.axes * sizeof(int64_t));
    memcpy(array.stride, strides[own->order] + 3 - array.axes,
           (size_t)array.axes * sizeof(int64_t));
    return array;
}

static void entry(const matmul_case *own, int which, int64_t index, int64_t row, int64_t column,
                  double *number)
{
    const sgm_matrix_use use = which ? own->options.b : own->options.a;
    const operand *matrix = &own->operands[which];
    const int64_t place = use == SGM_MATRIX_TRANSPOSED || use == SGM_MATRIX_ADJOINT
                              ? place_of(matrix, index, column, row)
                              : place_of(matrix, index, row, column);
    number[0] = (double)matrix->values[parts_of(own) * place];
    number[1] = parts_of(own) == 2 ? (double)matrix->values[2 * place + 1] : 0;
    if (use == SGM_MATRIX_CONJUGATED || use == SGM_MATRIX_ADJOINT)
        number[1] = -number[1];
}

static exact *reference_product(const matmul_case *own)
{
    const int64_t count = count_of(&own->operands[2]);
    exact *c = noise_values(2 * count, 0);
    for (int64_t i = 0; i < count; i++) {
        const int64_t index = i / own->n / own->m;
        const int64_t row = i / own->n % own->m;
        double sum[2] = {0, 0};
        for (int64_t k = 0; k < own->k; k++) {
            double a[2];
            double b[2];
            entry(own, 0, index, row, k, a);
            entry(own, 1, index, k, i % own->n, b);
            sum[0] += a[0] * b[0] - a[1] * b[1];
            sum[1] += a[0] * b[1] + a[1] * b[0];
        }
        for (int part = 0; part < parts_of(own); part++)
            c[parts_of(own) * place_of(&own->operands[2], index, row, i % own->n) + part] =
                sum[part];
    }
    return c;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    matmul_case *own = data;
    sgm_array arrays[3];
    for (int i = 0; i < 3; i++) {
        arrays[i] = make_array(own, &own->operands[i]);
        arrays[i].buffer = NULL;
        guarded_free(&own->operands[i].stored);
    }
    own->options.candidate = candidate;
    return sgm_matmul_plan(own->device, &arrays[0], &arrays[1], &arrays[2], &own->options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    matmul_case *own = data;
    sgm_array arrays[3];
    for (int i = 0; i < 3; i++)
        arrays[i] = make_array(own, &own->operands[i]);
    for (int i = 0; i < 2; i++)
        guarded_put(&own->operands[i].stored, own->operands[i].values);
    const sgm_call call = {sizeof call, arrays, &arrays[2], 2, .output_count = 1};
    assert_ok(sgm_submit(plan, &call));
    if (!own->wanted)
        own->wanted = reference_product(own);
    exact *got = guarded_take(&own->operands[2].stored);
    check_close(got, own->wanted, parts_of(own) * count_of(&own->operands[2]),
                accuracy_of(own->type), sqrt((double)own->k) / 3);
    free(got);
    guarded_free(&own->operands[0].stored);
    guarded_free(&own->operands[1].stored);
}

static void run_case(matmul_case own, bool with_nan)
{
    const int64_t sizes[3][2] = {{own.m, own.k}, {own.k, own.n}, {own.m, own.n}};
    const sgm_matrix_use uses[3] = {own.options.a, own.options.b, SGM_MATRIX_PLAIN};
    operand *all = own.operands;
    for (int i = 0; i < 3; i++) {
        const bool flipped = uses[i] == SGM_MATRIX_TRANSPOSED || uses[i] == SGM_MATRIX_ADJOINT;
        all[i].rows = sizes[i][flipped];
        all[i].columns = sizes[i][!flipped];
        all[i].values = noise_values(2 * count_of(&all[i]), 1);
    }
    if (with_nan && count_of(&all[0]) > 0)
        all[0].values[random_between(0, count_of(&all[0]) - 1)] = NAN;
    describe_case(
        "%s %ld x (%ld %ld %ld), uses %d %d, batches %ld %ld, orders %d %d %d, at %d %d %d",
        sgm_type_name(own.type), (long)own.batch, (long)own.m, (long)own.n, (long)own.k, uses[0],
        uses[1], (long)all[0].batch, (long)all[1].batch, all[0].order, all[1].order, all[2].order,
        all[0].where.arrangement, all[1].where.arrangement, all[2].where.arrangement);
    for_each_candidate(&own, make_plan, try_plan);
    for (int i = 0; i < 3; i++)
        free(all[i].values);
    free(own.wanted);
}

static matmul_case plain_case(sgm_device *device, sgm_type type, int64_t batch,
                              const int64_t *sizes)
{
    matmul_case own = {
        device, type, batch, sizes[0], sizes[1], sizes[2], .options = SGM_MATMUL_DEFAULTS};
    for (int i = 0; i < 3; i++)
        own.operands[i] = (operand){.batch = batch, .where = {PLANAR, true}};
    return own;
}

static matmul_case random_case(sgm_device *device, int64_t batch, const int64_t *sizes)
{
    const sgm_type precision = random_precision(device);
    const sgm_type type = one_in(3) ? precision : precision == SGM_F32 ? SGM_C64 : SGM_C128;
    matmul_case own = plain_case(device, type, batch, sizes);
    own.options.a = (sgm_matrix_use)random_between(SGM_MATRIX_PLAIN, SGM_MATRIX_ADJOINT);
    own.options.b = (sgm_matrix_use)random_between(SGM_MATRIX_PLAIN, SGM_MATRIX_ADJOINT);
    for (int i = 0; i < 3; i++) {
        own.operands[i].order =
            (order)random_between(ROW_MAJOR, one_in(2) ? ONE_A_ROW : COLUMN_MAJOR);
        own.operands[i].where = one_in(2) ? random_placement() : (placement){PLANAR, one_in(2)};
        if (i < 2 && one_in(4))
            own.operands[i].batch = random_between(0, 1);
    }
    set_cramped(device, one_in(2));
    return own;
}

/* Most cases cost a GPU several compiles. */
static int cases_for(const sgm_device *device, int on_cpu)
{
    return is_cpu(device) ? case_count(on_cpu) : on_cpu / (is_full_run() ? 5 : 20);
}

static void small_products_match_the_reference(void **state)
{
    static const int64_t batches[] = {1, 3, 16, 37, 301};
    for (int i = 0; i < cases_for(*state, 200); i++) {
        const int64_t sizes[3] = {random_between(1, 16), random_between(1, 16),
                                  random_between(1, 16)};
        run_case(random_case(*state, random_of(batches), sizes), one_in(4));
    }
}

static void gates_match_the_reference(void **state)
{
    for (int64_t n = 2; n <= 16; n *= 2)
        for (sgm_type type = SGM_F32; type <= SGM_C128; type++) {
            matmul_case own =
                plain_case(*state, type, 4100 / n / n + 3, (const int64_t[]){n, n, n});
            own.options.a = one_in(2) ? SGM_MATRIX_CONJUGATED : SGM_MATRIX_PLAIN;
            own.options.b = one_in(2) ? SGM_MATRIX_CONJUGATED : SGM_MATRIX_PLAIN;
            if (type == SGM_C64 || is_cpu(*state))
                run_case(own, one_in(2));
        }
}

static void larger_products_match_the_reference(void **state)
{
    static const int64_t sides[] = {0, 1, 4, 17, 32, 33, 65, 130};
    for (int i = 0; i < cases_for(*state, 100); i++) {
        const int64_t sizes[3] = {random_of(sides), random_of(sides), random_of(sides)};
        run_case(random_case(*state, random_between(1, 3), sizes), one_in(4));
    }
}

static void awkward_products_match_the_reference(void **state)
{
    /* Wide, tall, empty, long sums, and large enough for every tile and for CBLAS. */
    static const int64_t sizes[][3] = {
        {4, 3001, 4}, {2003, 2, 2}, {3, 5, 0}, {3, 2, 70001}, {200, 131, 129}};
    for (int i = 0; i < 2 * SGM_COUNT_OF(sizes); i++) {
        matmul_case own = plain_case(*state, i % 2 ? SGM_C64 : SGM_F32, 1, sizes[i / 2]);
        own.options.b = i % 2 ? SGM_MATRIX_ADJOINT : SGM_MATRIX_PLAIN;
        for (int j = 0; j < 3; j++)
            own.operands[j].where = (placement){PLANAR_WITH_GAPS, i % 2 == 0};
        set_cramped(*state, i % 2);
        run_case(own, false);
    }
}

static bool count_piece(void *pieces, double fraction)
{
    (void)fraction;
    return ++*(int *)pieces < 100;
}

static void check_few_pieces(sgm_device *device, const sgm_array *planned, sgm_array *arrays)
{
    sgm_plan *plan = NULL;
    assert_ok(sgm_matmul_plan(device, &planned[0], &planned[1], &planned[2], NULL, &plan));
    for (int i = 0; i < 3; i++)
        assert_ok(sgm_buffer_create(device, 1 << 21, &arrays[i].buffer));
    int pieces = 0;
    const sgm_call call = {sizeof call,    arrays, &arrays[2], 2, 1, .progress = count_piece,
                           .user = &pieces};
    assert_ok(sgm_submit(plan, &call));
    for (int i = 0; i < 3; i++)
        sgm_buffer_free(arrays[i].buffer);
    sgm_plan_free(plan);
}

static void work_is_not_cut_into_crumbs(void **state)
{
    set_cramped(*state, true);
    const sgm_array gate = sgm_planar(NULL, SGM_C64, 4, 4);
    const sgm_array wide = sgm_planar(NULL, SGM_C64, 4, 60000);
    check_few_pieces(*state, (sgm_array[]){gate, wide, wide}, (sgm_array[]){gate, wide, wide});

    const sgm_array batch = sgm_dense(NULL, SGM_C64, 3, (const int64_t[]){2000, 4, 4});
    sgm_array spaced = batch;
    spaced.stride[0] = 17;
    check_few_pieces(*state, (sgm_array[]){gate, gate, gate}, (sgm_array[]){spaced, batch, spaced});
    check_few_pieces(*state, (sgm_array[]){batch, batch, batch}, (sgm_array[]){gate, batch, batch});
}

static void a_plan_takes_other_batches_and_widths(void **state)
{
    static float swap[2][2] = {{0, 1}, {1, 0}};
    static float b[3][2][40];
    static float c[3][2][40];
    for (int i = 0; i < 3 * 2 * 40; i++)
        ((float *)b)[i] = (float)i;
    sgm_array arrays[3] = {sgm_planar(swap, SGM_F32, 2, 2),
                           sgm_dense(b, SGM_F32, 3, (const int64_t[]){1, 2, 20}),
                           sgm_dense(c, SGM_F32, 3, (const int64_t[]){1, 2, 20})};
    sgm_plan *plan = NULL;
    assert_ok(sgm_matmul_plan(*state, &arrays[0], &arrays[1], &arrays[2], NULL, &plan));
    arrays[1] = sgm_dense(b, SGM_F32, 3, (const int64_t[]){3, 2, 40});
    arrays[2] = sgm_dense(c, SGM_F32, 3, (const int64_t[]){3, 2, 40});
    const sgm_call call = {sizeof call, arrays, &arrays[2], 2, .output_count = 1};
    assert_ok(sgm_submit(plan, &call));
    for (int i = 0; i < 6; i++)
        assert_memory_equal(c[i / 2][i % 2], b[i / 2][1 - i % 2], sizeof b[0][0]);

    arrays[2].data = b;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "c overlaps b");
    arrays[0].size[0] = arrays[2].size[1] = 1;
    assert_refused(sgm_submit(plan, &call), SGM_ERROR_ARGUMENT, "M is 1; the plan is for 2");
    sgm_plan_free(plan);
}

static void mismatches_are_refused(void **state)
{
    const sgm_array a = sgm_planar(NULL, SGM_C64, 2, 3);
    const sgm_array c = sgm_planar(NULL, SGM_C64, 2, 2);
    const sgm_array real = sgm_planar(NULL, SGM_F32, 3, 2);
    const sgm_array batch = sgm_dense(NULL, SGM_C64, 3, (const int64_t[]){5, 3, 2});
    const sgm_array row = sgm_dense(NULL, SGM_C64, 1, (const int64_t[]){3});
    sgm_plan *plan = NULL;
    assert_refused(sgm_matmul_plan(*state, &a, &a, &c, NULL, &plan), SGM_ERROR_ARGUMENT,
                   "a is 2 x 3, b 2 x 3");
    assert_refused(sgm_matmul_plan(*state, &a, &real, &c, NULL, &plan), SGM_ERROR_ARGUMENT,
                   "b is float32");
    assert_refused(sgm_matmul_plan(*state, &a, &batch, &c, NULL, &plan), SGM_ERROR_ARGUMENT,
                   "b has 5 matrices");
    assert_refused(sgm_matmul_plan(*state, &a, &row, &c, NULL, &plan), SGM_ERROR_ARGUMENT,
                   "b has 1 axes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gates_match_the_reference),
        cmocka_unit_test(small_products_match_the_reference),
        cmocka_unit_test(larger_products_match_the_reference),
        cmocka_unit_test(awkward_products_match_the_reference),
        cmocka_unit_test(work_is_not_cut_into_crumbs),
        cmocka_unit_test(a_plan_takes_other_batches_and_widths),
        cmocka_unit_test(mismatches_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
