#include "io/datetime.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define BILLION 1000000000

/* The start of the year 1, and of the year 10000. */
#define EARLIEST (-62135596800.0)
#define TOO_LATE 253402300800.0

static const sgm_datetime unknown = {0};

sgm_datetime sgm_datetime_shift(sgm_datetime time, double seconds)
{
    if (!time.is_known || !(fabs(seconds) < TOO_LATE - EARLIEST))
        return unknown;
    const double whole = floor(seconds);
    const int64_t nanoseconds = time.nanoseconds + llround((seconds - whole) * BILLION);
    time.seconds += (int64_t)whole + nanoseconds / BILLION;
    time.nanoseconds = (int)(nanoseconds % BILLION);
    return (double)time.seconds >= EARLIEST && (double)time.seconds < TOO_LATE ? time : unknown;
}

sgm_datetime sgm_datetime_of(struct tm fields, bool is_utc)
{
    /* timegm() carries what is out of range into the next field, which shows that it was. */
    const int leap = fields.tm_sec == 60;
    fields.tm_sec -= leap;
    struct tm carried = fields;
    const sgm_datetime time = {true, is_utc, timegm(&carried), 0};
    const bool exists = carried.tm_year == fields.tm_year && carried.tm_mon == fields.tm_mon &&
                        carried.tm_mday == fields.tm_mday && carried.tm_hour == fields.tm_hour &&
                        carried.tm_min == fields.tm_min;
    return exists ? sgm_datetime_shift(time, leap) : unknown;
}

struct tm sgm_datetime_fields(sgm_datetime time)
{
    const time_t seconds = (time_t)time.seconds;
    struct tm fields = {0};
    gmtime_r(&seconds, &fields);
    return fields;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Takes one of the characters in `before`, if there are any, and then `digits` digits. */
static bool take(const char **text, const char *before, int digits, int *value)
{
    if (*before && (!**text || !strchr(before, *(*text)++)))
        return false;
    for (*value = 0; digits > 0 && is_digit(**text); digits--)
        *value = 10 * *value + *(*text)++ - '0';
    return digits == 0;
}

static int take_nanoseconds(const char **text)
{
    int nanoseconds = 0;
    if (**text == '.' && is_digit((*text)[1]))
        for (int worth = BILLION / 10; is_digit(*++*text); worth /= 10)
            nanoseconds += worth * (**text - '0');
    return nanoseconds;
}

/* The seconds by which a zone is ahead of UTC, or NaN if the text is not one. */
static double zone_offset(const char *text)
{
    if (!*text || strcmp(text, "Z") == 0 || strcmp(text, "z") == 0)
        return 0;
    const double sign = *text == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!take(&text, "+-", 2, &hours) ||
        (*text && !take(&text, *text == ':' ? ":" : "", 2, &minutes)))
        return NAN;
    return *text || hours > 23 || minutes > 59 ? NAN : sign * 60 * (60 * hours + minutes);
}

sgm_datetime sgm_datetime_parse(const char *text)
{
    struct tm fields = {0};
    if (!take(&text, "", 4, &fields.tm_year) || !take(&text, "-", 2, &fields.tm_mon) ||
        !take(&text, "-", 2, &fields.tm_mday) || !take(&text, "Tt ", 2, &fields.tm_hour) ||
        !take(&text, ":", 2, &fields.tm_min) || !take(&text, ":", 2, &fields.tm_sec))
        return unknown;
    fields.tm_year -= 1900;
    fields.tm_mon -= 1;
    const int nanoseconds = take_nanoseconds(&text);
    sgm_datetime time = sgm_datetime_of(fields, *text != '\0');
    time.nanoseconds = nanoseconds;
    return sgm_datetime_shift(time, -zone_offset(text));
}

void sgm_datetime_text(sgm_datetime time, char text[SGM_DATETIME_SIZE])
{
    *text = '\0';
    if (!time.is_known)
        return;
    const struct tm fields = sgm_datetime_fields(time);
    int length = snprintf(text, SGM_DATETIME_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d.%09d",
                          fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday, fields.tm_hour,
                          fields.tm_min, fields.tm_sec, time.nanoseconds);
    while (text[length - 1] == '0')
        length--;
    length -= text[length - 1] == '.';
    if (time.is_utc)
        text[length++] = 'Z';
    text[length] = '\0';
}
