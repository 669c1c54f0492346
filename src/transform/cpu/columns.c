#include "transform/cpu/columns.h"

#include "base/memory.h"
#include "base/sizes.h"

bool sgm_is_smooth(int64_t length)
{
    for (int64_t factor = 2; factor <= SGM_LARGEST_RADIX && length > 1; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

/* Odd radices go first, so that the last pass, which has no twiddles, is a large one. Only that
 * one has the registers for a radix of 16. */
static int64_t next_radix(int64_t length)
{
    const int64_t odd = length >> __builtin_ctzll((uint64_t)length);
    for (int64_t factor = 3; factor <= odd; factor += 2)
        if (odd % factor == 0)
            return factor;
    if (length <= 16)
        return length;
    return length == 32 ? 4 : 8;
}

static double pass_cost(int64_t radix)
{
    if (radix % 2 == 0)
        return radix == 16 ? 3.2 : radix == 8 ? 2.7 : 2.2;
    return radix <= 7 ? 1.5 + 0.25 * (double)radix : 2 + 0.6 * (double)radix;
}

double sgm_columns_cost(int64_t length)
{
    double cost = 0;
    for (; length > 1; length /= next_radix(length))
        cost += pass_cost(next_radix(length));
    return cost;
}

/* Returns how many complex numbers the passes need. */
static int64_t list_passes(sgm_columns *columns)
{
    int64_t numbers = 0;
    for (int64_t span = columns->length; span > 1;) {
        const int64_t radix = next_radix(span);
        span /= radix;
        columns->passes[columns->pass_count++] = (sgm_pass){.radix = radix, .span = span};
        numbers += radix + (radix - 1) * span;
    }
    return numbers;
}

static void fill_passes(sgm_columns *columns, sgm_type precision)
{
    char *numbers = columns->numbers;
    const int64_t size = (int64_t)sgm_type_size(precision);
    int64_t at = 0;
    for (int i = 0; i < columns->pass_count; i++) {
        sgm_pass *pass = &columns->passes[i];
        pass->roots = numbers + at * size;
        for (int64_t q = 0; q < pass->radix; q++, at += 2)
            sgm_set_number(numbers, precision, at, 1, sgm_root(q, pass->radix));
        pass->twiddles = numbers + at * size;
        for (int64_t j = 0; j < pass->span; j++)
            for (int64_t q = 1; q < pass->radix; q++, at += 2)
                sgm_set_number(numbers, precision, at, 1,
                               sgm_root(j * q, pass->radix * pass->span));
    }
}

static void fill_places(sgm_columns *columns)
{
    for (int32_t bin = 0; bin < columns->length; bin++) {
        int64_t place = 0;
        int64_t digits = bin;
        for (int i = 0; i < columns->pass_count; i++) {
            place += digits % columns->passes[i].radix * columns->passes[i].span;
            digits /= columns->passes[i].radix;
        }
        columns->places[bin] = (int32_t)place;
    }
}

sgm_status sgm_columns_init(sgm_columns *columns, int64_t length, int64_t lanes, sgm_type precision)
{
    *columns = (sgm_columns){.length = length};
    const int64_t padded = sgm_round_up(length, lanes);
    columns->numbers = sgm_allocate(2 * list_passes(columns) + 1, sgm_type_size(precision));
    columns->places = sgm_allocate(padded, sizeof *columns->places);
    if (!columns->numbers || !columns->places)
        return SGM_ERROR_MEMORY;
    fill_passes(columns, precision);
    fill_places(columns);
    return SGM_OK;
}

void sgm_columns_release(sgm_columns *columns)
{
    free(columns->numbers);
    free(columns->places);
}
