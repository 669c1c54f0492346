#include "io/table/number.h"

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DIGITS = 19,     /* that 64 bits hold */
    EXACT_IN_DOUBLE = 22, /* the greatest power of ten that is */
    EXACT_IN_64_BITS = 27,
    LONGEST_NUMBER = 400,
};

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

sgm_status sgm_enter_c_locale(locale_t *before)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not make a locale");
    *before = uselocale(plain);
    return SGM_OK;
}

void sgm_leave_c_locale(locale_t before)
{
    freelocale(uselocale(before));
}

static inline double times_power(double value, int exponent)
{
    return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

static inline long double times_long_power(long double value, int exponent)
{
    const int size = abs(exponent);
    const long double power = (long double)powers[size / 2] * powers[size - size / 2];
    return exponent < 0 ? value / power : value * power;
}

/* digits * 10^exponent, where one operation on exact operands gives it. Rounding a long double
 * again errs only if it lies halfway between two doubles. */
static inline bool compose(uint64_t digits, int exponent, double *value)
{
    if (digits <= (uint64_t)1 << DBL_MANT_DIG && abs(exponent) <= EXACT_IN_DOUBLE) {
        *value = times_power((double)(int64_t)digits, exponent);
        return true;
    }
    if (LDBL_MANT_DIG < 64 || abs(exponent) > EXACT_IN_64_BITS)
        return false;
    const long double wide = times_long_power((long double)digits, exponent);
    *value = (double)wide;
    const long double opposite = wide + (wide - *value);
    return wide == *value || (double)opposite != opposite;
}

static inline const char *take_digits(const char *at, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; sgm_is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

static int64_t count_leading_zeros(const char *at, char mark)
{
    int64_t count = 0;
    for (; *at == '0' || *at == mark; at++)
        count += *at == '0';
    return count;
}

bool sgm_read_plain_number(const char *text, size_t length, char mark, double *value)
{
    static const double signs[] = {1, -1}; /* a branch on noise would be guessed wrongly */
    const char *first = text + ((*text == '-') | (*text == '+'));
    uint64_t digits = 0;
    const char *at = take_digits(first, &digits);
    int64_t count = at - first;
    if (at == text + length && count > 0 && count <= DBL_DIG) {
        *value = (double)(int64_t)digits * signs[*text == '-'];
        return true;
    }
    int64_t exponent = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        at = take_digits(fraction, &digits);
        exponent = fraction - at;
        count -= exponent;
        if (mark == ',' && exponent == 0)
            return false;
    }
    if (*at == 'e' || *at == 'E') {
        const char *start = at + 1 + ((at[1] == '-') | (at[1] == '+'));
        uint64_t power = 0;
        const char *end = take_digits(start, &power);
        if (end == start || end - start > 4)
            return false;
        exponent += at[1] == '-' ? -(int64_t)power : (int64_t)power;
        at = end;
    }
    if (at != text + length || count == 0 ||
        (count > MOST_DIGITS && count - count_leading_zeros(first, mark) > MOST_DIGITS) ||
        !compose(digits, (int)exponent, value))
        return false;
    *value *= signs[*text == '-'];
    return true;
}

/* The length of the one of `choices` that the text starts with, or 0. */
static size_t starts_with(const char *text, const char *const *choices)
{
    for (; *choices; choices++)
        if (strncmp(text, *choices, strlen(*choices)) == 0)
            return strlen(*choices);
    return 0;
}

/* Copies the digits before the decimal mark, and counts the gaps between their thousands. */
static const char *copy_whole_part(const char *at, char mark, char **to, int *gaps)
{
    const char *const between[] = {mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", NULL};
    size_t count = strspn(at, "0123456789");
    const bool may_group = count >= 1 && count <= 3 && *at != '0';
    for (;; ++*gaps) {
        memcpy(*to, at, count);
        *to += count;
        at += count;
        const size_t gap = may_group ? starts_with(at, between) : 0;
        count = strspn(at + gap, "0123456789");
        if (gap == 0 || count != 3)
            return at;
        at += gap;
    }
}

sgm_number_form sgm_read_number(const char *text, char mark, double *value)
{
    if (sgm_read_plain_number(text, strlen(text), mark, value))
        return SGM_UNGROUPED;
    if (strlen(text) > LONGEST_NUMBER)
        return SGM_NOT_A_NUMBER;
    static const char *const minuses[] = {"-", "\u2212", NULL};
    char plain[LONGEST_NUMBER + 2];
    char *to = plain;
    const size_t minus = starts_with(text, minuses);
    *to++ = minus ? '-' : '+';
    const char *first = text + (minus ? minus : *text == '+');
    if (sgm_is_among(first, "inf|infinity|\u221e")) {
        *value = minus ? -INFINITY : INFINITY;
        return SGM_UNGROUPED;
    }
    int gaps = 0;
    const char *rest = copy_whole_part(first, mark, &to, &gaps);
    const bool has_mark = *rest == mark && (mark == '.' || sgm_is_digit(rest[1]));
    if (rest[has_mark + strspn(rest + has_mark, has_mark ? "0123456789eED+-" : "0123456789eE+-")])
        return SGM_NOT_A_NUMBER;
    memcpy(to, rest, strlen(rest) + 1);
    if (has_mark)
        *to = '.';
    char *fortran_exponent = strchr(to, 'D');
    if (fortran_exponent)
        *fortran_exponent = 'e';
    char *end = NULL;
    *value = strtod(plain, &end);
    if (end == plain || *end || isinf(*value))
        return SGM_NOT_A_NUMBER;
    if (gaps == 1 && !has_mark && strpbrk(first, ".,"))
        return SGM_DOUBTFUL;
    return gaps > 0 ? SGM_GROUPED : SGM_UNGROUPED;
}

/* Writes `count` digits backwards from `end`. */
static inline void put_digits(uint64_t digits, int count, char *end)
{
    for (; count >= 2; count -= 2, digits /= 100) {
        const unsigned pair = (unsigned)(digits % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    if (count > 0)
        end[-1] = (char)('0' + digits);
}

/* Prints digits * 10^exponent, without an exponent where that is easy to read. */
static size_t lay_out(bool negative, uint64_t digits, int exponent, char *text)
{
    char figures[MOST_DIGITS];
    int count = 1;
    for (uint64_t bound = 10; digits >= bound; bound *= 10)
        count++;
    put_digits(digits, count, figures + count);
    const int whole = count + exponent;
    while (count > 1 && figures[count - 1] == '0')
        count--;
    char *to = text;
    *to = '-';
    to += negative;
    const bool is_scientific = whole < -4 || whole > DBL_DIG + 1;
    const int point = is_scientific ? 1 : whole;
    if (point <= 0) {
        memcpy(to, "0.0000", 6); /* NOLINT(bugprone-not-null-terminated-result) */
        to += 2 - point;
    }
    for (int i = 0; i < count || i < point; i++) {
        if (i == point && i > 0)
            *to++ = '.';
        *to++ = (char)(i < count ? figures[i] : '0');
    }
    if (is_scientific) {
        *to++ = 'e';
        *to++ = whole > 0 ? '+' : '-';
        to += 2;
        put_digits((uint64_t)abs(whole - 1), 2, to);
    }
    return (size_t)(to - text);
}

/* The power of ten that gives a finite size above 0 so many digits before the point. */
static int shift_for(double size, int digits)
{
    const int low = (ilogb(size) * 78913) >> 18; /* times log10(2), rounded down */
    const bool is_next = abs(low + 1) <= EXACT_IN_DOUBLE && size >= times_power(1, low + 1);
    return digits - 1 - low - is_next;
}

static size_t print_slowly(double value, bool is_float, char *text)
{
    if (value == 0 && !signbit(value)) {
        *text = '0';
        return 1;
    }
    if (isnan(value))
        return (size_t)(stpcpy(text, "nan") - text);
    for (int digits = is_float ? FLT_DIG : DBL_DIG;; digits++) {
        const int length = snprintf(text, SGM_NUMBER_SIZE, "%.*g", digits, value);
        const double back = strtod(text, NULL);
        if ((is_float ? (float)back : back) == value || digits == DBL_DECIMAL_DIG)
            return (size_t)length;
    }
}

size_t sgm_print_float(float value, char *text)
{
    const double size = fabsf(value);
    if (!(size > 1e-14 && size < 1e21))
        return print_slowly(value, true, text);
    const int first = shift_for(size, FLT_DIG);
    for (int shift = first;; shift++) {
        const int64_t digits = (int64_t)(times_power(size, shift) + 0.5); /* NOLINT */
        if (shift == first + FLT_DECIMAL_DIG - FLT_DIG ||
            (float)times_power((double)digits, -shift) == size)
            return lay_out(value < 0, (uint64_t)digits, -shift, text);
    }
}

size_t sgm_print_double(double value, char *text)
{
    const double size = fabs(value);
    const int first = size > 1e-11 && size < 1e22 ? shift_for(size, DBL_DIG) : EXACT_IN_64_BITS;
    for (int shift = first; shift <= first + 2 && shift < EXACT_IN_64_BITS; shift++) {
        const uint64_t digits = (uint64_t)llrintl(times_long_power(size, shift));
        double back = 0;
        if (compose(digits, -shift, &back) && back == size)
            return lay_out(value < 0, digits, -shift, text);
    }
    return print_slowly(value, false, text);
}
