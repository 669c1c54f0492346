#include "files/columns.h"

#include "files/values.h"
#include "sigmill/pyramid.h"

/* Asks the pyramid of a pipeline, if the cache has one. `channels` may be NULL. */
static outcome ask_pyramid(input *source, sgm_pipeline *pipeline, const int64_t *channels,
                           const sgm_array *envelope, bool *answered)
{
    sgm_pyramid_options options = SGM_PYRAMID_DEFAULTS;
    options.place = SGM_PYRAMID_IF_CACHED;
    options.chunk = source->job.chunk;
    sgm_pyramid *pyramid = NULL;
    TRY(check(sgm_pyramid_open(source->recording, pipeline, &options, &pyramid)));
    *answered = pyramid != NULL;
    if (!pyramid)
        return DONE;
    sgm_query query = SGM_QUERY_DEFAULTS;
    query.first = source->job.first;
    query.count = source->job.count;
    query.channels = channels;
    query.channel_count = sgm_signal_channels(source->signal);
    query.exact = true;
    query.progress = source->job.progress;
    query.user = source->job.user;
    const sgm_status status = sgm_pyramid_query(pyramid, &query, envelope, NULL);
    sgm_pyramid_close(pyramid);
    /* The cache's disk may be full. If it is the recording that fails, a plain pass says so. */
    *answered = status != SGM_ERROR_FILE;
    return *answered ? check(status) : DONE;
}

/* Without stages, the pyramid of all channels serves for any of them. */
static outcome ask_whole_pyramid(input *source, const sgm_array *envelope, bool *answered)
{
    TRY(check(sgm_recording_select(source->recording, NULL, 0)));
    sgm_pipeline *whole = NULL;
    outcome result =
        check(sgm_pipeline_create(sgm_pipeline_device(source->pipeline),
                                  sgm_recording_signal(source->recording), "", NULL, &whole));
    if (result == DONE)
        result = ask_pyramid(source, whole, source->positions, envelope, answered);
    sgm_pipeline_free(whole);
    TRY(result);
    return check(sgm_recording_select(source->recording, source->positions,
                                      sgm_signal_channels(source->signal)));
}

outcome compute_columns(input *source, int64_t columns, sgm_array *envelope)
{
    const sgm_type type = value_type(source->signal);
    const int64_t size[] = {value_rows(source->signal), columns, 2};
    *envelope = sgm_dense(allocate(size[0] * columns * 2, sgm_type_size(type)), type, 3, size);
    if (!envelope->data)
        return FAILED;
    bool answered = false;
    if (columns < source->job.count) {
        TRY(ask_pyramid(source, source->pipeline, NULL, envelope, &answered));
        if (!answered && source->positions && !source->has_stages)
            TRY(ask_whole_pyramid(source, envelope, &answered));
    }
    if (answered)
        return DONE;
    return check(sgm_job_envelope(source->recording, source->pipeline, &source->job, envelope));
}
