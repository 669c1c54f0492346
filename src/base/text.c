#include "base/text.h"

#include "base/error.h"
#include "base/sizes.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

int sgm_compare_folded(const char *a, const char *b, size_t most)
{
    for (size_t i = 0; i < most; i++) {
        const int order = (unsigned char)sgm_lower(a[i]) - (unsigned char)sgm_lower(b[i]);
        if (order != 0 || !a[i])
            return order;
    }
    return 0;
}

bool sgm_starts_as(const char *text, const char *start)
{
    return sgm_compare_folded(text, start, strlen(start)) == 0;
}

static int find_choice(const char *choices, const char *text,
                       int (*compare)(const char *, const char *, size_t))
{
    const size_t wanted = strlen(text);
    for (int index = 0; *choices; index++) {
        const size_t length = strcspn(choices, "|");
        if (length == wanted && compare(choices, text, length) == 0)
            return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

int sgm_choice_index(const char *choices, const char *text)
{
    return find_choice(choices, text, strncmp);
}

bool sgm_is_among(const char *text, const char *choices)
{
    return find_choice(choices, text, sgm_compare_folded) >= 0;
}

sgm_status sgm_parse_number(const char *text, double *value)
{
    SGM_REQUIRE(text);
    SGM_REQUIRE(value);
    /* The program's own locale may want a decimal comma, and commas separate arguments here. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not make a locale");
    char *end = NULL;
    double number = strtod_l(text, &end, plain);
    freelocale(plain);

    static const double multipliers[] = {1e3, 1e6, 1e9};
    const int suffix = sgm_choice_index("k|M|G", end);
    if (suffix >= 0 && suffix < SGM_COUNT_OF(multipliers))
        number *= multipliers[suffix];
    if (end == text || (*end && suffix < 0) || !isfinite(number))
        return sgm_fail(SGM_ERROR_SYNTAX,
                        "'%.40s' is not a finite number; write it like 0.5, 1e-3, 48k or 2.4M",
                        text);
    *value = number;
    return SGM_OK;
}
