#include "io/datetime.h"

#include "base/text.h"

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

sgm_datetime sgm_datetime_on(const sgm_moment *day, double seconds)
{
    const sgm_datetime midnight = {day->has_date, day->has_zone, day->days * SGM_DAY, 0};
    return sgm_datetime_shift(midnight, seconds);
}

/* A moment has many other forms, and its hours may count on past a day. */
static bool starts_as_iso(const char *text)
{
    static const char form[] = "0000-00-00T00:00:00";
    for (int i = 0; form[i]; i++) {
        const bool fits = form[i] == '0'
                              ? sgm_is_digit(text[i])
                              : sgm_upper(text[i]) == form[i] || (form[i] == 'T' && text[i] == ' ');
        if (!fits)
            return false;
    }
    return strncmp(text + strlen("0000-00-00T"), "24", 2) < 0;
}

sgm_datetime sgm_datetime_parse(const char *text)
{
    sgm_moment moment;
    if (!starts_as_iso(text) || !sgm_read_moment(text, SGM_EITHER_FIRST, &moment))
        return unknown;
    return sgm_datetime_on(&moment, moment.seconds);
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
