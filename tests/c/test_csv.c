/* The program's CSV fields. */
#include "shell/csv.h"
#include "support/unit.h"

#include <math.h>
#include <stdlib.h>

static void assert_field(const char *name, double value, const char *wanted)
{
    draft rows = {0};
    if (name)
        add_csv_text(&rows, name);
    else
        add_csv_number(&rows, value, 9);
    char *text = take_text(&rows);
    assert_non_null(text);
    assert_string_equal(text, wanted);
    free(text);
}

static void names_stay_text(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"Fp1-A2", "Fp1-A2"},  {"", ""},
        {"a,b", "\"a,b\""},    {"5\" x", "\"5\"\" x\""},
        {"a\nb", "\"a\nb\""},  {"a;=1", "\"a;=1\""},
        {"=1+1", "'=1+1"},     {"+5V", "'+5V"},
        {" -x", "' -x"},       {"@SUM(A1,A2)", "\"'@SUM(A1,A2)\""},
        {"\t=1", "\"'\t=1\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        assert_field(cases[i][0], 0, cases[i][1]);
}

static void numbers_stay_numbers(void **state)
{
    (void)state;
    assert_field(NULL, -0.1F, "-0.100000001");
    assert_field(NULL, -NAN, "nan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_stay_text),
                                       cmocka_unit_test(numbers_stay_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
