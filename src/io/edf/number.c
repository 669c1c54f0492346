#include "io/edf/number.h"

#include "base/error.h"
#include "base/sizes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define FIELD_SIZE 8
#define MOST_PLACES (FIELD_SIZE - 2)
#define LEAST_EXPONENT (-110)
#define LONGEST_NUMBER 400

/* digits * 10^exponent; the digits are NaN if there is no such number. */
typedef struct decimal {
    double digits;
    int exponent;
} decimal;

/* Powers of ten up to 10^22 are exact and their inverses are not, so this rounds once. */
static double shifted(double value, int exponent)
{
    return exponent < 0 ? value / pow(10, -exponent) : value * pow(10, exponent);
}

double sgm_edf_parse(const char *text, size_t length)
{
    char plain[LONGEST_NUMBER + 1];
    if (length == 0 || length > LONGEST_NUMBER)
        return NAN;
    memcpy(plain, text, length);
    plain[length] = '\0';
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    double value = NAN;
    const bool is_decimal = strspn(plain, "0123456789+-.eE") == length;
    return is_decimal && sgm_parse_number(plain, &value) == SGM_OK ? value : NAN;
}

static int count_digits(double whole)
{
    int count = 1;
    for (int64_t limit = 10; count <= FIELD_SIZE && fabs(whole) >= (double)limit; limit *= 10)
        count++;
    return count;
}

static int64_t printed_length(decimal number, bool with_exponent)
{
    const int64_t sign = number.digits < 0;
    const int digits = count_digits(number.digits);
    if (with_exponent)
        return sign + digits + 1 + (number.exponent < 0) + count_digits(number.exponent);
    return sign + sgm_max(digits, 1 - number.exponent) + (number.exponent < 0);
}

static decimal finest(double value, double (*rounding)(double), bool with_exponent)
{
    if (!(fabs(value) <= 10 * SGM_EDF_LARGEST))
        return (decimal){NAN, 0};
    const int first =
        with_exponent ? (int)fmax(log10(fabs(value)) - FIELD_SIZE, LEAST_EXPONENT) : -MOST_PLACES;
    for (int exponent = first; with_exponent || exponent <= 0; exponent++) {
        const decimal number = {rounding(shifted(value, -exponent)), exponent};
        if (printed_length(number, with_exponent) <= FIELD_SIZE)
            return number;
    }
    return (decimal){NAN, 0};
}

double sgm_edf_round(double value, double (*rounding)(double), bool with_exponent)
{
    const decimal number = finest(value, rounding, with_exponent);
    return shifted(number.digits, number.exponent);
}

sgm_edf_number sgm_edf_print_decimal(int64_t digits, int places)
{
    int64_t unit = 1;
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    for (int i = 0; i < places; i++)
        unit *= 10;
    sgm_edf_number number;
    const int length = snprintf(number.text, sizeof number.text, "%s%" PRId64,
                                digits < 0 ? "-" : "", sgm_abs(digits) / unit);
    if (places > 0) {
        /* A 1 before the fraction keeps its zeros, and makes way for the point. */
        snprintf(number.text + length, sizeof number.text - (size_t)length, "%" PRId64,
                 unit + sgm_abs(digits) % unit);
        number.text[length] = '.';
    }
    return number;
}

static bool states(decimal number, double value)
{
    return fabs(shifted(number.digits, number.exponent) - value) <= 1e-14 * fabs(value);
}

sgm_edf_number sgm_edf_print(double value)
{
    const decimal plain = finest(value, round, false);
    if (states(plain, value))
        return sgm_edf_print_decimal((int64_t)plain.digits, -plain.exponent);
    const decimal other = finest(value, round, true);
    sgm_edf_number number = {""};
    if (states(other, value))
        snprintf(number.text, sizeof number.text, "%dE%d", (int)other.digits, other.exponent);
    return number;
}

sgm_edf_number sgm_edf_print_roughly(double value)
{
    const double plain = sgm_edf_round(value, round, false);
    return sgm_edf_print(isnan(plain) ? sgm_edf_round(value, round, true) : plain);
}
