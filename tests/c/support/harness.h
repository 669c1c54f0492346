/* Runs one list of tests on every device and instruction set, and one case on every candidate.
 *
 * SIGMILL_TEST_FULL=1      many more random cases
 * SIGMILL_TEST_BRIEF=1     fewer, and nothing that qemu cannot do; for slow builds
 * SIGMILL_TEST_SEED=N      other random cases
 * SIGMILL_TEST_ONLY=long*  only the tests whose names match
 * SIGMILL_TEST_DEVICES=A,B only the devices whose names start with one of these
 * SIGMILL_TEST_REQUIRE=A,B back ends (or nvrtc) whose absence is a failure, not a skip */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "base/sizes.h"
#include "support/unit.h"

/* Each test gets the device as its state. Returns the exit status. */
int run_on_devices(const struct CMUnitTest *tests, int count);

/* Skips the test, or fails it if `name` is required. */
void absent(const char *name, const char *why);

/* For main(): it tells CTest of a skip if all the program's tests found something absent. */
int exit_status(int failed, int test_count);

bool is_full_run(void);
bool is_brief_run(void);

/* Other devices compile kernels, so a test may give them fewer kinds of case. */
bool is_cpu(const sgm_device *device);

/* How many random cases to try: `usual`; many more in a full run, and fewer on a software driver.
 */
int case_count(int usual);

/* Random numbers, which start again with each test. */
int64_t random_between(int64_t lowest, int64_t highest);
bool one_in(int chances);
double random_noise(void); /* from -1 to 1 */

#define random_of(list) ((list)[random_between(0, SGM_COUNT_OF(list) - 1)])

/* float32, or sometimes float64 if the device has it. */
sgm_type random_precision(const sgm_device *device);

/* Says what is being tried; a failed check prints it. */
void describe_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define check(condition, ...) ((condition) ? (void)0 : fail_case(__FILE__, __LINE__, __VA_ARGS__))
void fail_case(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Shrinks the device's limits, so that small arrays are split as very large ones are, or restores
 * them. They are restored after each test. */
void set_cramped(sgm_device *device, bool cramped);

/* For a test that goes on to use its cases' results: none is passed over until it ends. */
void run_all_cases(void);

/* Makes the case's plan with that candidate, or with the tuner's choice for NULL. */
typedef sgm_status (*plan_maker)(void *test_case, const char *candidate, sgm_plan **plan);

/* Calls `try_plan` with the plan of each candidate that does not decline. On a software driver, the
 * usual run takes only a test's first cases, until they have compiled a few kernels; this
 * returns false for the others. */
bool for_each_candidate(void *test_case, plan_maker make,
                        void (*try_plan)(void *test_case, const sgm_plan *plan));

#endif
