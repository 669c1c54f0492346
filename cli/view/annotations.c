/* The route for annotations and gaps. They are read at its first request, which may take long. */
#include "view/routes.h"

#include <math.h>

enum {
    USUAL_LIMIT = 4096,
    GREATEST_LIMIT = 1 << 16
};

static const time_marks *marks_of(viewer *shown)
{
    pthread_mutex_lock(&shown->marks_lock);
    if (!shown->has_marks)
        shown->marks = read_marks(shown->source, -INFINITY, INFINITY);
    shown->has_marks = true;
    pthread_mutex_unlock(&shown->marks_lock);
    return &shown->marks;
}

/* If there are more than `limit`, each of that many even parts of the range gives its first. */
static json_t *list_marks(const time_marks *marks, double from, double to, int64_t limit)
{
    int64_t total = 0;
    for (int64_t i = 0; i < marks->count; i++)
        total += is_mark_within(marks->list[i], from, to);
    json_t *list = json_array();
    double last_part = -1;
    for (int64_t i = 0; i < marks->count; i++) {
        const time_mark own = marks->list[i];
        const double along = fmax(0, (own.onset - from) / (to - from));
        const double part = fmin(floor(along * (double)limit), (double)limit - 1);
        if (!is_mark_within(own, from, to) || (total > limit && part == last_part))
            continue;
        last_part = part;
        json_array_append_new(list, json_pack("{s:f, s:f, s:o}", "onset", own.onset, "duration",
                                              own.duration, "text", json_text(own.text)));
    }
    return json_pack("{s:I, s:o}", "total", (json_int_t)total, "annotations", list);
}

void answer_annotations(exchange *own)
{
    int64_t first = 0;
    int64_t count = 0;
    int64_t limit = USUAL_LIMIT;
    if (!read_scene(own) || !read_samples(own, &first, &count) ||
        !read_integer(own, "limit", 1, GREATEST_LIMIT, &limit))
        return;
    const double rate = sgm_signal_rate(sgm_pipeline_output(own->scene->pipeline));
    const time_marks none = {0};
    reply_json(own, list_marks(rate > 0 ? marks_of(own->shown) : &none, (double)first / rate,
                               (double)(first + count) / rate, limit));
}
