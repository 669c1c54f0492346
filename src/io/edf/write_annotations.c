/* Writing annotations. All records have the same room for them, so one goes into the record of its
 * onset only as far as that allows; readers go by the onset. */
#include "base/memory.h"
#include "io/edf/annotations.h"
#include "io/edf/number.h"
#include "io/edf/writer.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Room for a list's onset, duration and marks. */
#define FRAME_BYTES (2 * (int64_t)sizeof(sgm_edf_number) + 8)

static sgm_edf_number print_ticks(int64_t ticks)
{
    return sgm_edf_print_decimal(ticks, SGM_EDF_TICK_DIGITS);
}

static int64_t ticks_of(double seconds)
{
    return llround(fmin(seconds * SGM_EDF_TICKS, 0x1p62));
}

/* A control character would end the list, or hide it from MNE, which also refuses a file with any
 * text that is not UTF-8. An empty text would be a record's time. */
static int64_t put_text(const char *text, char *to)
{
    json_t *checked = json_string(text);
    int64_t length = 0;
    for (; text[length]; length++) {
        const unsigned char byte = (unsigned char)text[length];
        to[length] = (char)(byte < ' ' ? ' ' : byte > '~' && !checked ? '?' : byte);
    }
    json_decref(checked);
    if (length == 0)
        to[length++] = ' ';
    return length;
}

static void add_list(const sgm_annotation *annotation, sgm_edf_lists *lists)
{
    char *list = lists->text + lists->size;
    int64_t length = snprintf(list, FRAME_BYTES, "+%s",
                              print_ticks(lists->first_tick + ticks_of(annotation->onset)).text);
    if (annotation->duration > 0)
        length += snprintf(list + length, (size_t)(FRAME_BYTES - length), "%c%s",
                           SGM_EDF_DURATION_MARK, print_ticks(ticks_of(annotation->duration)).text);
    list[length++] = SGM_EDF_END_MARK;
    length += put_text(annotation->text, list + length);
    list[length++] = SGM_EDF_END_MARK;
    list[length++] = '\0';
    lists->size += length;
    lists->longest = sgm_max(lists->longest, length);
}

sgm_status sgm_edf_make_lists(const sgm_timeline *timeline, sgm_edf_lists *lists)
{
    free(lists->text);
    *lists = (sgm_edf_lists){
        .text =
            sgm_allocate(timeline->text_bytes + FRAME_BYTES * timeline->annotation_count + 1, 1),
        .first_tick = timeline->start.nanoseconds / (1000000000 / SGM_EDF_TICKS),
    };
    if (!lists->text)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < timeline->annotation_count; i++)
        add_list(&timeline->annotations[i], lists);
    return SGM_OK;
}

/* What a record must take for the rest to fit into the others. */
static int64_t share_of(const sgm_edf_lists *lists, const sgm_edf_records *records)
{
    return sgm_divide_up(lists->size, sgm_max(records->count, 1));
}

int64_t sgm_edf_text_room(const sgm_edf_lists *lists, const sgm_edf_records *records)
{
    int64_t time_bytes = sizeof "+0.1234567\x14\x14";
    for (int64_t tick = 1; tick < SGM_EDF_TICKS; tick *= 10)
        time_bytes -= lists->first_tick % (10 * tick) == 0 && records->ticks % (10 * tick) == 0;
    for (int64_t seconds = (lists->first_tick + records->count * records->ticks) / SGM_EDF_TICKS;
         seconds >= 10; seconds /= 10)
        time_bytes++;
    return time_bytes + sgm_min(share_of(lists, records) + lists->longest, lists->size);
}

static double onset_of(const char *list)
{
    return sgm_edf_parse(list, strspn(list, "+.0123456789"));
}

void sgm_edf_put_lists(sgm_edf_lists *lists, const sgm_edf_records *records, int64_t record,
                       char *text)
{
    const int64_t tick = lists->first_tick + record * records->ticks;
    const double end = (double)(tick + records->ticks) / SGM_EDF_TICKS;
    const int64_t later_room = (records->count - 1 - record) * share_of(lists, records);
    memset(text, 0, (size_t)records->text_bytes);
    int64_t used = 1 + snprintf(text, (size_t)records->text_bytes, "+%s%c%c",
                                print_ticks(tick).text, SGM_EDF_END_MARK, SGM_EDF_END_MARK);
    while (lists->placed < lists->size) {
        const char *list = lists->text + lists->placed;
        if (lists->size - lists->placed <= later_room && onset_of(list) >= end)
            return;
        const int64_t length = (int64_t)strlen(list) + 1;
        if (used + length > records->text_bytes)
            return;
        memcpy(text + used, list, (size_t)length);
        used += length;
        lists->placed += length;
    }
}
