#include "support/guarded.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define GUARD_BYTE 0x7e
#define GUARD_ELEMENTS 64

#define EACH_TYPE(X)     \
    X(SGM_I8, int8_t)    \
    X(SGM_U8, uint8_t)   \
    X(SGM_I16, int16_t)  \
    X(SGM_U16, uint16_t) \
    X(SGM_I24, int32_t)  \
    X(SGM_I32, int32_t)  \
    X(SGM_U32, uint32_t) \
    X(SGM_I64, int64_t)  \
    X(SGM_U64, uint64_t) \
    X(SGM_F32, float)    \
    X(SGM_F64, double)   \
    X(SGM_C64, float)    \
    X(SGM_C128, double)

#define EXCHANGE(name, stored)                      \
    if (type == (name) && storing)                  \
        ((stored *)element)[part] = (stored)*value; \
    if (type == (name))                             \
        *value = ((stored *)element)[part];

/* NOLINTNEXTLINE(readability-function-cognitive-complexity) */
static void exchange(sgm_type type, void *element, int part, exact *value,
                     bool storing){EACH_TYPE(EXCHANGE)}

placement random_placement(void)
{
    const int64_t kind = one_in(2) ? random_between(0, 1) : random_between(0, ARRANGEMENTS - 1);
    return (placement){(arrangement)kind, one_in(2)};
}

static sgm_array arranged(const guarded *own, sgm_type type, arrangement kind)
{
    const int64_t width = own->width;
    const int64_t row = own->samples * width;
    const int64_t instant = own->channels * width;
    const int64_t strides[ARRANGEMENTS][2] = {
        [PLANAR] = {row, width},
        [INTERLEAVED] = {width, instant},
        [PLANAR_WITH_GAPS] = {row + 3, width},
        [INTERLEAVED_WITH_GAPS] = {width, instant + 3},
        [SCATTERED] = {3 * row + 1, 2 * width},
        [BACKWARDS] = {-row, -width},
        [PLANAR_LAST_ROW_FIRST] = {-row, width},
        [INTERLEAVED_LAST_INSTANT_FIRST] = {width, -instant},
    };
    sgm_array array = {
        .type = type,
        .axes = width > 1 ? 3 : 2,
        .size = {own->channels, own->samples, width},
        .stride = {strides[kind][0], strides[kind][1], 1},
        .offset = GUARD_ELEMENTS + (kind > INTERLEAVED),
    };
    for (int axis = 0; axis < 2; axis++)
        if (array.stride[axis] < 0 && array.size[axis] > 0)
            array.offset -= (array.size[axis] - 1) * array.stride[axis];
    return array;
}

static void transfer(const guarded *own, bool up)
{
    if (!own->array.buffer)
        return;
    const sgm_array host = sgm_planar(own->memory, own->array.type, 1, own->elements);
    const sgm_array device = sgm_in_buffer(host, own->array.buffer);
    assert_ok(sgm_copy(own->device, NULL, up ? &host : &device, up ? &device : &host));
}

guarded guarded_make(sgm_device *device, sgm_type type, int64_t channels, int64_t samples,
                     int64_t width, placement where)
{
    guarded own = {.device = device, .channels = channels, .samples = samples, .width = width};
    own.array = arranged(&own, type, where.arrangement);
    own.elements =
        2 * GUARD_ELEMENTS + 1 +
        sgm_max(channels * llabs(own.array.stride[0]), samples * llabs(own.array.stride[1])) +
        width;
    const size_t bytes = (size_t)own.elements * sgm_type_size(type);
    own.memory = malloc(bytes);
    assert_non_null(own.memory);
    memset(own.memory, GUARD_BYTE, bytes);
    if (where.on_device)
        assert_ok(sgm_buffer_create(device, bytes, &own.array.buffer));
    else
        own.array.data = own.memory;
    transfer(&own, true);
    return own;
}

/* Fetching an element also turns it into a guard. */
static void exchange_all(const guarded *own, exact *values, bool storing)
{
    const sgm_array *array = &own->array;
    const int64_t size = (int64_t)sgm_type_size(array->type);
    for (int64_t c = 0; c < own->channels; c++) {
        for (int64_t i = 0; i < own->samples * own->width; i++) {
            char *element =
                (char *)own->memory + size * (array->offset + c * array->stride[0] +
                                              i / own->width * array->stride[1] + i % own->width);
            for (int part = 0; part <= sgm_type_is_complex(array->type); part++)
                exchange(array->type, element, part, values++, storing);
            if (!storing)
                memset(element, GUARD_BYTE, (size_t)size);
        }
    }
}

void guarded_put(const guarded *array, exact *values)
{
    exchange_all(array, values, true);
    transfer(array, true);
}

exact *guarded_take(guarded *array)
{
    exact *values =
        calloc((size_t)(2 * array->channels * array->samples * array->width + 1), sizeof *values);
    assert_non_null(values);
    transfer(array, false);
    exchange_all(array, values, false);
    const int64_t size = (int64_t)sgm_type_size(array->array.type);
    for (int64_t i = 0; i < array->elements * size; i++)
        check(((unsigned char *)array->memory)[i] == GUARD_BYTE,
              "the guard at element %ld was overwritten", (long)(i / size - array->array.offset));
    guarded_free(array);
    return values;
}

void guarded_free(guarded *array)
{
    sgm_buffer_free(array->array.buffer);
    free(array->memory);
}

exact *noise_values(int64_t count, double scale)
{
    exact *values = calloc((size_t)count + 1, sizeof *values);
    assert_non_null(values);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_noise() * scale;
    return values;
}

void check_close(const exact *got, const exact *wanted, int64_t count, double bound, double floor)
{
    double error = 0;
    double norm = 0;
    int64_t worst = 0;
    for (int64_t i = 0; i < count; i++) {
        check(!isfinite(got[i]) == !isfinite(wanted[i]), "value %ld is %Lg; it should be %Lg",
              (long)i, got[i], wanted[i]);
        if (!isfinite(wanted[i]))
            continue;
        error += pow((double)(got[i] - wanted[i]), 2);
        norm += pow((double)wanted[i], 2);
        if (!(fabsl(got[i] - wanted[i]) <= fabsl(got[worst] - wanted[worst])))
            worst = i;
    }
    check(sqrt(error) <= bound * fmax(sqrt(norm), floor),
          "the relative error is %g; value %ld is %.9Lg, and should be %.9Lg", sqrt(error / norm),
          (long)worst, got[worst], wanted[worst]);
}

void check_equal(const exact *got, const exact *wanted, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        check(got[i] == wanted[i] || (isnan(got[i]) && isnan(wanted[i])),
              "value %ld is %.20Lg; it should be %.20Lg", (long)i, got[i], wanted[i]);
}

double accuracy_of(sgm_type type)
{
    return type == SGM_F32 || type == SGM_C64 ? 2e-6 : 1e-13;
}
