/* The routes that answer with an array. */
#include "files/columns.h"
#include "files/values.h"
#include "view/routes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_WIDTH = 1000,
    MOST_CELLS = 1 << 22, /* rows times columns, or channels times bins */
    LONGEST_WAIT = 60000,
    USUAL_SEGMENT = 256,
    LONGEST_SEGMENT = 1 << 20
};

/* Of all channels: what a view may have to read unless it asks for a wait, and a spectrum at all.
 */
#define MOST_VIEW_VALUES (INT64_C(1) << 30)
#define MOST_SPECTRUM_VALUES (INT64_C(1) << 27)

static const sgm_signal *signal_of(const exchange *own)
{
    return sgm_pipeline_output(own->scene->pipeline);
}

static bool check_cells(exchange *own, int64_t rows, int64_t columns, const char *remedy)
{
    if (rows * columns <= MOST_CELLS)
        return true;
    return refuse(own, MHD_HTTP_BAD_REQUEST,
                  "%" PRId64 " rows of %" PRId64 " pass the limit of %d in all; %s", rows, columns,
                  MOST_CELLS, remedy);
}

static bool make_array(exchange *own, int axes, const int64_t *size, sgm_array *array)
{
    *array = sgm_dense(NULL, value_type(signal_of(own)), axes, size);
    array->data = malloc((size_t)(size[0] * array->stride[0]) * sgm_type_size(array->type));
    return array->data || refuse(own, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory for the reply");
}

static bool read_query(exchange *own, sgm_query *query, int64_t *width)
{
    int64_t exact = 0;
    int64_t wait = -1;
    *width = USUAL_WIDTH;
    if (!read_integer(own, "width", 1, MAX_COLUMNS, width) ||
        !read_integer(own, "exact", 0, 1, &exact) ||
        !read_integer(own, "wait", 0, LONGEST_WAIT, &wait) || !read_scene(own) ||
        !read_channels(own) || !read_samples(own, &query->first, &query->count))
        return false;
    *width = *width < query->count ? *width : query->count;
    query->channels = own->channels;
    query->channel_count = own->channel_count;
    query->exact = exact;
    query->patience = wait < 0 ? -1 : (double)wait / 1000;
    query->progress = is_wanted;
    query->user = own;
    return read_integer(own, "column", 0, *width, &query->first_column);
}

/* A request that sets no wait gets its final answer, so it must not be a long job. */
static bool check_cost(exchange *own, const sgm_query *query, int64_t width)
{
    if (query->patience >= 0)
        return true;
    const double values = sgm_pyramid_cost(own->scene->pyramid, query, width);
    if (values <= (double)MOST_VIEW_VALUES)
        return true;
    return refuse(own, MHD_HTTP_BAD_REQUEST,
                  "this view would read %.3g values, and the limit is 2^30; add wait=MILLISECONDS "
                  "and repeat it until it is finished",
                  values);
}

static sgm_status ask_pyramid(exchange *own, const sgm_query *query, const sgm_array *columns,
                              int64_t *finished)
{
    for (;;) {
        sgm_pyramid *used = own->scene->pyramid;
        const sgm_status status = sgm_pyramid_query(used, query, columns, finished);
        if (!leave_cache(own->shown, own->scene, used, status))
            return status;
    }
}

static sgm_status run_query(exchange *own, const sgm_query *query, const sgm_array *columns,
                            int64_t *finished)
{
    if (query->patience == 0)
        return ask_pyramid(own, query, columns, finished);
    if (!begin_work(own->shown, own->scene, is_wanted, own))
        return SGM_ERROR_CANCELLED;
    const sgm_status status = ask_pyramid(own, query, columns, finished);
    end_work(own->shown, own->scene);
    return status;
}

void answer_view(exchange *own)
{
    sgm_query query = SGM_QUERY_DEFAULTS;
    int64_t width = 0;
    if (!read_query(own, &query, &width))
        return;
    const int64_t parts = sgm_type_is_complex(sgm_signal_type(signal_of(own))) ? 2 : 1;
    const int64_t size[] = {own->channel_count * parts, width, 2};
    sgm_array columns;
    if (!check_cells(own, size[0], width, "ask for fewer channels, or a smaller width") ||
        !check_cost(own, &query, width) || !make_array(own, 3, size, &columns))
        return;
    int64_t finished = 0;
    if (!succeeds(own, run_query(own, &query, &columns, &finished))) {
        free(columns.data);
        return;
    }
    reply_array(own, &columns);
    add_header(own, "Sigmill-Finished", phrase_of("%" PRId64, finished));
}

static bool read_spectrum(exchange *own, sgm_job_options *job, sgm_spectrum_options *spectrum)
{
    spectrum->segment = USUAL_SEGMENT;
    if (!read_integer(own, "segment", 1, LONGEST_SEGMENT, &spectrum->segment) || !read_scene(own) ||
        !read_channels(own) || !read_samples(own, &job->first, &job->count))
        return false;
    job->progress = is_wanted;
    job->user = own;
    /* A tone leaks into a segment's mean, and taking that out would show a false carrier. */
    if (sgm_type_is_complex(sgm_signal_type(signal_of(own))))
        spectrum->detrend = SGM_DETREND_NONE;
    const int64_t most = MOST_SPECTRUM_VALUES / sgm_signal_channels(signal_of(own));
    if (job->count > most)
        return refuse(own, MHD_HTTP_BAD_REQUEST,
                      "count is %" PRId64
                      ", and the limit for a spectrum of this signal is %" PRId64
                      "; average those of several ranges",
                      job->count, most);
    return true;
}

static sgm_status run_welch(exchange *own, const sgm_job_options *job,
                            const sgm_spectrum_options *spectrum, const sgm_array *all)
{
    if (!begin_work(own->shown, own->scene, is_wanted, own))
        return SGM_ERROR_CANCELLED;
    const sgm_status status =
        sgm_job_welch(own->shown->source->recording, own->scene->pipeline, job, spectrum, all);
    end_work(own->shown, own->scene);
    return status;
}

static void reply_channels(exchange *own, const sgm_array *all)
{
    const size_t row_bytes = (size_t)all->size[1] * sgm_type_size(all->type);
    sgm_array some;
    if (!make_array(own, 2, (const int64_t[]){own->channel_count, all->size[1]}, &some))
        return;
    for (int64_t i = 0; i < own->channel_count; i++)
        memcpy((char *)some.data + (size_t)i * row_bytes,
               (const char *)all->data + (size_t)own->channels[i] * row_bytes, row_bytes);
    reply_array(own, &some);
}

void answer_spectrum(exchange *own)
{
    sgm_job_options job = SGM_JOB_DEFAULTS;
    job.chunk = own->shown->asked->chunk;
    sgm_spectrum_options spectrum = SGM_SPECTRUM_DEFAULTS;
    if (!read_spectrum(own, &job, &spectrum))
        return;
    const sgm_array shape = sgm_planar(NULL, sgm_signal_type(signal_of(own)), 1, job.count);
    int64_t segments = 0;
    int64_t size[] = {sgm_signal_channels(signal_of(own)), 0};
    const int64_t rows = size[0] > own->channel_count ? size[0] : own->channel_count;
    sgm_array all;
    if (!succeeds(own, sgm_spectrum_shape(&shape, &spectrum, &segments, &size[1])) ||
        !check_cells(own, rows, size[1], "ask for a shorter segment") ||
        !make_array(own, 2, size, &all))
        return;
    if (succeeds(own, run_welch(own, &job, &spectrum, &all))) {
        reply_channels(own, &all);
        add_header(own, "Sigmill-Segments", phrase_of("%" PRId64, segments));
    }
    free(all.data);
}
