#include "io/moment.h"

#include "base/text.h"

#include <string.h>

/* Returns the count of digits, of which it takes up to `most`. */
static int take_integer(const char **at, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && sgm_is_digit(**at); count++)
        *value = *value * 10 + *(*at)++ - '0';
    return count;
}

static bool take(const char **at, char wanted)
{
    const bool found = **at == wanted;
    *at += found;
    return found;
}

static bool take_word(const char **at, const char *word)
{
    const bool found = sgm_starts_as(*at, word);
    *at += found ? strlen(word) : 0;
    return found;
}

/* An English month's name, whole or in three letters; 0 for none. */
static int take_month(const char **at)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    size_t length = 0;
    while (sgm_is_letter((*at)[length]))
        length++;
    for (int i = 0; length >= 3 && i < 12; i++) {
        if (sgm_compare_folded(*at, names[i], length) == 0) {
            *at += length;
            return i + 1;
        }
    }
    return 0;
}

/* timegm() would take longer than all else in a row. */
static bool count_days(int year, int month, int day, int64_t *days)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (is_leap && month == 2))
        return false;
    const int past = year - 1;
    const int days_to_1970 = 719162;
    *days = past * 365 + past / 4 - past / 100 + past / 400 + before[month - 1] +
            (is_leap && month > 2) + day - 1 - days_to_1970;
    return true;
}

static bool take_date(const char **at, sgm_date_order order, sgm_moment *moment)
{
    int parts[3] = {0};
    int digits[3] = {0}; /* 0 for a month's name */
    char between = 0;
    for (int i = 0; i < 3; i++) {
        digits[i] = take_integer(at, 4, &parts[i]);
        if (digits[i] == 0 && (i == 2 || (parts[i] = take_month(at)) == 0))
            return false;
        if (i == 2)
            break;
        if (digits[0] == 0) /* as in Jan 31, 2024 */
            take(at, ',');
        if (!**at || !strchr("-/. ", **at) || (i == 1 && **at != between))
            return false;
        between = *(*at)++;
    }
    const bool is_named = digits[0] == 0 || digits[1] == 0;
    if (between == ' ' && !is_named)
        return false;
    if (digits[0] == 4)
        return digits[2] <= 2 && count_days(parts[0], parts[1], parts[2], &moment->days);
    if (digits[2] != 2 && digits[2] != 4)
        return false;
    const int year = parts[2] + (digits[2] == 4 ? 0 : parts[2] < 69 ? 2000 : 1900);
    if (is_named)
        order = digits[0] == 0 ? SGM_MONTH_FIRST : SGM_DAY_FIRST;
    else if (parts[0] > 12 || parts[1] > 12)
        order = moment->shown = parts[0] > 12 ? SGM_DAY_FIRST : SGM_MONTH_FIRST;
    else if (between == '.' && order == SGM_EITHER_FIRST)
        order = moment->shown = SGM_DAY_FIRST;
    moment->is_doubtful = order == SGM_EITHER_FIRST && parts[0] != parts[1];
    const int month = order == SGM_MONTH_FIRST ? 0 : 1;
    return count_days(year, parts[month], parts[1 - month], &moment->days);
}

/* To a nanosecond. */
static double take_fraction(const char **at)
{
    double digits = 0;
    double scale = 1;
    for (; sgm_is_digit(**at); ++*at) {
        if (scale < 1e9) {
            digits = digits * 10 + (**at - '0');
            scale *= 10;
        }
    }
    return digits / scale;
}

/* As Z, +01:00, -0130 or GMT+1; or none. */
static bool take_zone(const char **at, sgm_moment *moment)
{
    moment->has_zone = take_word(at, "Z") || take_word(at, "UTC") || take_word(at, "GMT");
    const int sign = take(at, '+') ? 1 : take(at, '-') ? -1 : 0;
    if (sign == 0)
        return true;
    int hours = 0;
    int minutes = 0;
    const int digits = take_integer(at, 2, &hours);
    take(at, ':');
    take_integer(at, 2, &minutes);
    const bool is_offset = digits >= (moment->has_zone ? 1 : 2) && hours < 24 && minutes < 60;
    moment->has_zone = true;
    moment->seconds -= sign * (hours * 3600 + minutes * 60);
    return is_offset;
}

/* H:MM, H:MM:SS.F, or M:SS.F as spreadsheets shorten it. Hours may count on past a day. */
static bool take_clock(const char **at, sgm_moment *moment)
{
    int hours = 0;
    int minutes = 0;
    int seconds = 0;
    if (!take_integer(at, 6, &hours) || !take(at, ':') || !take_integer(at, 2, &minutes))
        return false;
    const bool has_seconds = take(at, ':');
    if ((has_seconds && !take_integer(at, 2, &seconds)) || minutes > 59 || seconds > 60)
        return false;
    /* Keysight's loggers put a colon before their milliseconds. */
    const bool has_fraction = take(at, '.') || take(at, ',') ||
                              (**at == ':' && strspn(*at + 1, "0123456789") == 3 && take(at, ':'));
    const double fraction = has_fraction ? take_fraction(at) : 0;
    if (has_fraction && !sgm_is_digit((*at)[-1]))
        return false;
    while (take(at, ' ') || take_word(at, "\u202f"))
        continue;
    if (take_word(at, "am"))
        hours %= 12;
    else if (take_word(at, "pm"))
        hours = hours % 12 + 12;
    moment->has_two_parts = !has_seconds && !has_fraction;
    const double leading = hours * 60.0 + minutes;
    moment->seconds = (has_fraction && !has_seconds ? leading : leading * 60 + seconds) + fraction;
    take(at, ' ');
    return take_zone(at, moment);
}

/* The start of a duration as pandas writes it, "2 days 10:00:00"; else 0, and nothing is taken. */
static int take_whole_days(const char **at)
{
    const char *rest = *at;
    int days = 0;
    if (!take_integer(&rest, 6, &days) || *rest != ' ' || !take_word(&rest, " days "))
        return 0;
    *at = rest;
    return days;
}

bool sgm_read_moment(const char *text, sgm_date_order order, sgm_moment *moment)
{
    *moment = (sgm_moment){.shown = SGM_EITHER_FIRST};
    const int days = take_whole_days(&text);
    if (text[strspn(text, "0123456789")] != ':') {
        moment->has_date = take_date(&text, order, moment);
        if (!moment->has_date || !*text)
            return moment->has_date;
        const size_t gap = strspn(text, "Tt ,_");
        if (gap == 0)
            return false;
        text += gap;
    }
    moment->has_clock = take_clock(&text, moment);
    moment->seconds += (double)days * SGM_DAY;
    return moment->has_clock && !*text;
}
