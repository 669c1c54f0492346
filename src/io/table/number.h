/* Decimal numbers in cells. Reading rounds correctly, and what is printed reads back exactly. The
 * rare slow cases go to the C library, so the calling thread must be in the C locale. */
#ifndef SGM_IO_TABLE_NUMBER_H
#define SGM_IO_TABLE_NUMBER_H

#include "sigmill/status.h"

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* For this thread, whatever the program has set. */
sgm_status sgm_enter_c_locale(locale_t *before);
void sgm_leave_c_locale(locale_t before);

/* Room for a printed number. */
#define SGM_NUMBER_SIZE 32

/* The usual form, as in -12.5e3, with `mark` for the point and a NUL after it. False leaves the
 * text to the next function. */
bool sgm_read_plain_number(const char *text, size_t length, char mark, double *value);

typedef enum sgm_number_form {
    SGM_NOT_A_NUMBER,
    SGM_UNGROUPED,
    SGM_GROUPED,  /* in thousands, as 1,234.5 and 1 234 are */
    SGM_DOUBTFUL, /* as 1,234 is, which the other decimal mark makes a fraction */
} sgm_number_form;

/* Also takes thousands, the typographic minus, infinities, and any count of digits. */
sgm_number_form sgm_read_number(const char *text, char mark, double *value);

/* These return the length, and add no NUL. */
size_t sgm_print_float(float value, char *text);
size_t sgm_print_double(double value, char *text);

#endif
