/* Opening a pyramid, and what can be asked about it. */
#include "view/pyramid.h"

#include "base/memory.h"
#include "pipeline/flow.h"
#include "view/file.h"

static sgm_status read_in_turn(void *user, int64_t first, const sgm_array *block)
{
    sgm_pyramid *pyramid = user;
    sgm_lock_take(&pyramid->lock);
    const sgm_status status = pyramid->given.read(pyramid->given.user, first, block);
    sgm_lock_release(&pyramid->lock);
    return status;
}

static sgm_status connect_source(sgm_pyramid *pyramid, sgm_recording *recording,
                                 const sgm_source *source)
{
    SGM_TRY(sgm_flow_check_source(pyramid->pipeline, source, &pyramid->given));
    pyramid->source = pyramid->given;
    if (recording) {
        pyramid->reads_in_parallel = sgm_recording_reads_in_parallel(recording);
    } else {
        pyramid->source.read = read_in_turn;
        pyramid->source.user = pyramid;
    }
    return SGM_OK;
}

/* Leaves the store unstarted if only a cached one is wanted, and there is none. */
static sgm_status find_place(sgm_pyramid *pyramid, const sgm_recording *recording,
                             const sgm_pyramid_options *options)
{
    sgm_subject subject;
    sgm_status status = sgm_subject_of_reading(recording, pyramid->pipeline, &subject);
    if (status == SGM_OK && options->place != SGM_PYRAMID_IN_MEMORY)
        (void)sgm_pyramid_file_open(&subject, options, &pyramid->store);
    if (status == SGM_OK && !pyramid->store.map && options->place != SGM_PYRAMID_IF_CACHED)
        status = sgm_pyramid_memory_open(&subject, options, &pyramid->store);
    free(subject.text);
    return status;
}

static sgm_status open_pyramid(sgm_recording *recording, const sgm_source *source,
                               sgm_pipeline *pipeline, const sgm_pyramid_options *options,
                               sgm_pyramid **pyramid)
{
    sgm_pyramid_options chosen;
    SGM_TRY(sgm_pyramid_read_options(options, &chosen));
    sgm_pyramid *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    made->pipeline = pipeline;
    sgm_status status = connect_source(made, recording, source);
    if (status == SGM_OK)
        status = find_place(made, recording, &chosen);
    if (status == SGM_OK && made->store.map)
        status = sgm_pipeline_fit(pipeline, &made->source);
    made->pace = pipeline->read;
    made->has_chunk = chosen.chunk > 0;
    if (status == SGM_OK)
        status = sgm_pace_with_chunk(pipeline, chosen.chunk, &made->pace);
    if (status == SGM_OK && made->has_chunk)
        status = sgm_pace_check(pipeline, &made->pace);
    if (status == SGM_OK && made->store.map)
        *pyramid = made;
    else
        sgm_pyramid_close(made);
    return status;
}

sgm_status sgm_pyramid_open(sgm_recording *recording, sgm_pipeline *pipeline,
                            const sgm_pyramid_options *options, sgm_pyramid **pyramid)
{
    SGM_REQUIRE(pyramid);
    *pyramid = NULL;
    SGM_REQUIRE(recording);
    SGM_REQUIRE(pipeline);
    SGM_TRY(sgm_pipeline_check_input(pipeline, sgm_recording_signal(recording)));
    sgm_source source = SGM_SOURCE_DEFAULTS;
    sgm_recording_source(recording, &source);
    return open_pyramid(recording, &source, pipeline, options, pyramid);
}

sgm_status sgm_pyramid_open_source(const sgm_source *source, sgm_pipeline *pipeline,
                                   const sgm_pyramid_options *options, sgm_pyramid **pyramid)
{
    SGM_REQUIRE(pyramid);
    *pyramid = NULL;
    SGM_REQUIRE(pipeline);
    return open_pyramid(NULL, source, pipeline, options, pyramid);
}

void sgm_pyramid_close(sgm_pyramid *pyramid)
{
    if (!pyramid)
        return;
    sgm_store_release(&pyramid->store);
    free(pyramid);
}

double sgm_pyramid_built(sgm_pyramid *pyramid)
{
    const int64_t pages = pyramid->store.levels.at[0].pages;
    if (sgm_store_mend(&pyramid->store) != SGM_OK)
        return 0;
    const int64_t missing = sgm_store_count_missing(&pyramid->store, (sgm_range){0, pages});
    if (missing > 0)
        return 1 - (double)missing / (double)pages;
    /* Whoever wrote the last page holds the lock until the levels above it are written too. */
    sgm_lock_take(&pyramid->store.lock);
    sgm_lock_release(&pyramid->store.lock);
    return 1;
}

const char *sgm_pyramid_path(const sgm_pyramid *pyramid)
{
    return pyramid->store.path;
}

int64_t sgm_pyramid_bytes(const sgm_pyramid *pyramid)
{
    return pyramid->store.bytes;
}
