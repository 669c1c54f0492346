/* cmocka, with what it needs before it, and assertions on statuses. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include "sigmill/sigmill.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Fails the test with the library's message unless the call succeeds. */
#define assert_ok(call) check_status((call), SGM_OK, "", __FILE__, __LINE__)

/* Fails the test unless the call gives `status` and a message that contains `words`. */
#define assert_refused(call, status, words) check_status((call), status, words, __FILE__, __LINE__)

void check_status(sgm_status got, sgm_status wanted, const char *words, const char *file, int line);

#endif
