/* EDF's numbers, which are decimal text: of 8 characters in a header, and of any length in an
 * annotation. No locale has a say in them. */
#ifndef SGM_IO_EDF_NUMBER_H
#define SGM_IO_EDF_NUMBER_H

#include "sigmill/status.h"

/* Physical values beyond this count as infinite, so that no difference of two overflows. */
#define SGM_EDF_LARGEST 1e100

/* The number that is all of these bytes, with a decimal point or comma; else NaN. */
double sgm_edf_parse(const char *text, size_t length);

/* The nearest number that 8 characters can state, in the direction that `rounding` takes: floor,
 * ceil or round. Without an exponent that is NaN if the value has too many digits. */
double sgm_edf_round(double value, double (*rounding)(double), bool with_exponent);

typedef struct sgm_edf_number {
    char text[32];
} sgm_edf_number;

/* The value in 8 characters, with an exponent only if it needs one; "" if it does not fit. */
sgm_edf_number sgm_edf_print(double value);

/* The nearest value that does fit, for people to read. */
sgm_edf_number sgm_edf_print_roughly(double value);

/* digits / 10^places, without needless zeros, for 0 to 18 places. */
sgm_edf_number sgm_edf_print_decimal(int64_t digits, int places);

#endif
