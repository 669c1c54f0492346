#include "support/fft_case.h"

#include "base/view.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The input or the output. */
typedef struct side {
    bool is_real, is_split;
    int64_t size[FFT_CASE_AXES], count;
    int parts;
    sgm_array arrays[2];
} side;

typedef struct trial {
    const fft_case *own;
    side input, output;
    guarded memory[2][2]; /* for the parts of each */
    exact *x;
    fft_judge judge;
    const void *user;
} trial;

fft_case fft_rows(sgm_device *device, int64_t rows, int64_t length)
{
    return (fft_case){device, SGM_F32, .rank = 2, .size = {rows, length}};
}

static int listed_axis(const fft_case *own, int index)
{
    return own->axis_count > 0 ? (own->axes[index] + own->rank) % own->rank : own->rank - 1;
}

static int last_listed(const fft_case *own)
{
    return own->axis_count > 0 ? own->axis_count - 1 : 0;
}

static int64_t product(const int64_t *size, int begin, int end)
{
    return begin < end ? size[begin] * product(size, begin + 1, end) : 1;
}

static side side_of(const fft_case *own, bool is_output)
{
    side made = {.is_real = own->kind == (is_output ? SGM_FFT_TO_REAL : SGM_FFT_FROM_REAL)};
    made.is_split = !made.is_real && (is_output ? own->split_output : own->split_input);
    made.parts = 1 + made.is_split;
    memcpy(made.size, own->size, sizeof made.size);
    const int halved = listed_axis(own, last_listed(own));
    if (own->kind != SGM_FFT_COMPLEX && !made.is_real && !own->all_bins)
        made.size[halved] = made.size[halved] / 2 + 1;
    made.count = product(made.size, 0, own->rank);
    return made;
}

int64_t fft_input_count(const fft_case *own)
{
    return side_of(own, false).count;
}

double fft_accuracy(const fft_case *own)
{
    if (own->precision == SGM_F64 || own->analytic)
        return accuracy_of(own->precision);
    for (int i = 0; i <= last_listed(own); i++) {
        int64_t rest = own->size[listed_axis(own, i)];
        for (int factor = 2; factor <= 13; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest > 1)
            return 1e-6;
    }
    return 5e-7;
}

static exact *zeros(int64_t count)
{
    exact *values = calloc(2 * (size_t)count + 1, sizeof *values);
    assert_non_null(values);
    return values;
}

/* Cuts the middle axis of [outer, from, inner] short, or extends a half spectrum along it. */
static exact *resized(exact *values, int64_t outer, int64_t from, int64_t to, int64_t inner)
{
    exact *made = zeros(outer * to * inner);
    for (int64_t i = 0; i < outer * to * inner; i++) {
        const int64_t k = i / inner % to;
        const exact *value =
            values + 2 * ((i / inner / to * from + (k < from ? k : to - k)) * inner + i % inner);
        made[2 * i] = value[0];
        made[2 * i + 1] = k < from ? value[1] : -value[1];
    }
    free(values);
    return made;
}

/* `size` is that of the values, before and after. */
static exact *reference_axis(const fft_case *own, exact *values, int64_t *size, int axis,
                             int64_t outputs)
{
    const int64_t outer = product(size, 0, axis);
    const int64_t inner = product(size, axis + 1, own->rank);
    const int64_t length = own->size[axis];
    values = resized(values, outer, size[axis], length, inner);
    reference_dft(values, outer, length, inner, own->inverse);
    const bool divided = own->norm == (own->inverse ? SGM_NORM_BACKWARD : SGM_NORM_FORWARD);
    const exact divisor = own->norm == SGM_NORM_ORTHO ? sqrtl(length) : divided ? length : 1;
    for (int64_t i = 0; i < 2 * outer * length * inner; i++)
        values[i] /= divisor;
    size[axis] = outputs;
    return resized(values, outer, length, outputs, inner);
}

static void make_analytic(exact *spectra, int64_t count, int64_t length)
{
    for (int64_t i = 0; i < 2 * count; i++) {
        const int64_t k = i / 2 % length;
        spectra[i] *= (k == 0 || 2 * k == length ? 1 : 2 * k < length ? 2 : 0) / (exact)length;
    }
    reference_dft(spectra, count / length, length, 1, true);
}

static exact *reference(const trial *run)
{
    const fft_case *own = run->own;
    side now = run->input;
    exact *values = zeros(now.count);
    memcpy(values, run->x, (size_t)now.count * 2 * sizeof *values);
    for (int i = 0; i <= last_listed(own); i++) {
        const int axis = listed_axis(own, i);
        values = reference_axis(own, values, now.size, axis, run->output.size[axis]);
    }
    if (own->analytic)
        make_analytic(values, now.count, own->size[own->rank - 1]);
    for (int64_t i = 0; run->output.is_real && i < run->output.count; i++)
        values[2 * i + 1] = 0;
    return values;
}

/* Which part of a value a NaN reaches depends on the algorithm. */
static void spoil_whole_values(exact *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[2 * i]) || !isfinite(values[2 * i + 1]))
            values[2 * i] = values[2 * i + 1] = NAN;
}

/* Gives a side the arrays in `memory`, whose channels stand for all axes but the last. A real side
 * may lie in a complex array. */
static void lay_out(const fft_case *own, side *values, const guarded *memory)
{
    for (int part = 0; part < values->parts; part++) {
        sgm_array rows = memory[part].array;
        if (values->is_real && sgm_type_is_complex(rows.type)) {
            rows.type = own->precision;
            rows.offset *= 2;
            rows.stride[0] *= 2;
        }
        sgm_array *array = &values->arrays[part];
        *array = rows;
        array->axes = own->rank;
        for (int axis = 0; axis < own->rank; axis++) {
            array->size[axis] = values->size[axis];
            array->stride[axis] = rows.stride[0] * product(values->size, axis + 1, own->rank - 1);
        }
        array->stride[own->rank - 1] = rows.stride[1];
    }
}

static void make_memory(const fft_case *own, const side *values, placement where, guarded *memory)
{
    const bool whole = !values->is_real && !values->is_split;
    for (int part = 0; part < values->parts; part++)
        memory[part] = guarded_make(
            own->device, whole ? sgm_complex_type(own->precision) : own->precision,
            product(values->size, 0, own->rank - 1), values->size[own->rank - 1], 1, where);
}

static void open_arrays(trial *run)
{
    const fft_case *own = run->own;
    const bool in_output = own->in_place && run->input.is_real;
    make_memory(own, in_output ? &run->output : &run->input, own->from, run->memory[0]);
    if (!own->in_place)
        make_memory(own, &run->output, own->to, run->memory[1]);
    lay_out(own, &run->input, run->memory[0]);
    lay_out(own, &run->output, run->memory[!own->in_place]);
}

/* Copies between a side's values and those of one part's guarded array. */
static void exchange(const side *shape, int part, const guarded *memory, exact *held, exact *values,
                     bool storing)
{
    const int64_t row = memory->samples * (1 + sgm_type_is_complex(memory->array.type));
    const int64_t step = shape->is_real || shape->is_split ? 2 : 1;
    const int64_t used = 2 * shape->count / sgm_max(memory->channels, 1) / step;
    for (int64_t c = 0; c < memory->channels; c++) {
        for (int64_t i = 0; i < used; i++) {
            exact *value = &values[(c * used + i) * step + part];
            *(storing ? &held[c * row + i] : value) = storing ? *value : held[c * row + i];
        }
    }
}

static void put(const side *shape, const guarded *memory, exact *values)
{
    for (int part = 0; part < shape->parts; part++) {
        exact *held = zeros(memory[part].channels * memory[part].samples);
        exchange(shape, part, &memory[part], held, values, true);
        guarded_put(&memory[part], held);
        free(held);
    }
}

static exact *take(const side *shape, guarded *memory)
{
    exact *values = zeros(shape->count);
    for (int part = 0; part < shape->parts; part++) {
        exact *held = guarded_take(&memory[part]);
        exchange(shape, part, &memory[part], held, values, false);
        free(held);
    }
    return values;
}

static sgm_status make_plan(void *data, const char *candidate, sgm_plan **plan)
{
    const trial *run = data;
    const fft_case *own = run->own;
    if (own->analytic) {
        sgm_analytic_options options = SGM_ANALYTIC_DEFAULTS;
        options.candidate = candidate;
        return sgm_analytic_plan(own->device, run->input.arrays, &options, plan);
    }
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    options.candidate = candidate;
    options.kind = own->kind;
    options.norm = own->norm;
    options.inverse = own->inverse;
    options.axes = own->axes;
    options.axis_count = own->axis_count;
    return sgm_fft_plan(own->device, run->input.arrays, run->output.arrays, &options, plan);
}

static void try_plan(void *data, const sgm_plan *plan)
{
    trial run = *(const trial *)data;
    open_arrays(&run);
    put(&run.input, run.memory[0], run.x);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = run.input.arrays;
    call.input_count = run.input.parts;
    call.outputs = run.output.arrays;
    call.output_count = run.output.parts;
    assert_ok(sgm_submit(plan, &call));

    exact *got = take(&run.output, run.memory[!run.own->in_place]);
    spoil_whole_values(got, run.output.count);
    run.judge(run.own, got, run.user);
    free(got);
    if (run.own->in_place)
        return;
    exact *left = take(&run.input, run.memory[0]);
    check_equal(left, run.x, 2 * run.input.count);
    free(left);
}

static void compare(const fft_case *own, const exact *got, const void *wanted)
{
    check_close(got, wanted, 2 * side_of(own, true).count, fft_accuracy(own), 0);
}

static void describe(const fft_case *own)
{
    static const char *const kinds[] = {"complex", "from real", "to real"};
    char shape[128] = "";
    for (int axis = 0; axis < own->rank; axis++)
        sprintf(shape + strlen(shape), axis ? " x %ld" : "%ld", (long)own->size[axis]);
    for (int i = 0; i < own->axis_count; i++)
        sprintf(shape + strlen(shape), i ? " %d" : ", axes %d", own->axes[i]);
    describe_case(
        "%s %s, %s%s%s, norm %d, from %d/%d%s to %d/%d%s%s", sgm_type_name(own->precision), shape,
        own->analytic ? "analytic" : kinds[own->kind], own->inverse ? ", inverse" : "",
        own->all_bins ? ", all bins" : "", own->norm, own->from.arrangement, own->from.on_device,
        own->split_input ? " split" : "", own->to.arrangement, own->to.on_device,
        own->split_output ? " split" : "", own->in_place ? ", in place" : "");
}

void run_fft_case(const fft_case *own, exact *x, fft_judge judge, const void *user)
{
    describe(own);
    trial run = {own, side_of(own, false), side_of(own, true), .x = x};
    for (int64_t i = 0; i < 2 * run.input.count; i++) {
        const exact rounded = own->precision == SGM_F32 ? (float)x[i] : (double)x[i];
        x[i] = run.input.is_real && i % 2 ? 0 : rounded;
    }
    exact *wanted = judge ? NULL : reference(&run);
    if (wanted)
        spoil_whole_values(wanted, run.output.count);
    run.judge = judge ? judge : compare;
    run.user = judge ? user : wanted;

    open_arrays(&run);
    for_each_candidate(&run, make_plan, try_plan);
    for (int i = 0; i < 4; i++)
        guarded_free(&run.memory[i / 2][i % 2]);
    free(wanted);
}
