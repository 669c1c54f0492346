#include "view/subject.h"

#include "base/cache.h"
#include "base/memory.h"
#include "io/flat.h"
#include "io/output.h"
#include "view/buckets.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

/* How much of the stages is spelled out, for people. A hash stands for all of them. */
#define SPELLED_OUT 400

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

sgm_stamp sgm_stamp_of(const struct stat *facts)
{
    return (sgm_stamp){(uint64_t)facts->st_size, facts->st_ino, nanoseconds(facts->st_mtim),
                       nanoseconds(facts->st_ctim)};
}

static sgm_subject unnamed(const sgm_signal *kept, const sgm_signal *stored)
{
    return (sgm_subject){
        .type = sgm_bucket_type(kept->type),
        .rows = kept->channel_count * sgm_part_count(kept->type),
        .length = kept->length,
        .source_bytes =
            (double)stored->channel_count * (double)stored->length * sgm_packed_size(stored->type),
    };
}

/* All that decides which stored values a file gives. `slots` is NULL for all channels in order. */
static char *describe_samples(const char *path, const sgm_file_format *format, sgm_layout layout,
                              const sgm_signal *whole, const int64_t *slots, int64_t count)
{
    uint64_t hash = SGM_HASH_START;
    for (int64_t i = 0; i < count; i++)
        hash = sgm_hash(hash, slots ? &slots[i] : &i, sizeof i);
    const bool is_planar = layout == SGM_PLANAR && whole->channel_count > 1;
    return sgm_format("source: %s\nsamples: %" PRId64 " x %" PRId64 " %s%s%s\n"
                      "channels: %" PRId64 " %016" PRIx64 "\n",
                      path, whole->channel_count, whole->length, sgm_type_name(whole->type),
                      is_planar ? " planar" : "", format == &sgm_raw_format ? " raw" : "", count,
                      hash);
}

/* Adds a line, if there is a value. */
static sgm_status add_line(const char *key, const char *value, char **text)
{
    if (*text && value) {
        char *before = *text;
        *text = sgm_format("%s%s: %.*s %016" PRIx64 "\n", before, key, SPELLED_OUT, value,
                           sgm_hash(SGM_HASH_START, value, strlen(value)));
        free(before);
    }
    return *text ? SGM_OK : SGM_ERROR_MEMORY;
}

static uint64_t hash_text(uint64_t hash, const char *text, size_t length)
{
    return sgm_hash(sgm_hash(hash, text, length), " ", 1);
}

/* All that the stages may go by, then the stages, however they are spaced, and fits that they
 * were given. */
static uint64_t hash_stages(const sgm_pipeline *pipeline)
{
    const sgm_signal *input = pipeline->input;
    const char *history = sgm_signal_history(input);
    uint64_t hash = hash_text(SGM_HASH_START, history, strlen(history));
    hash = sgm_hash(hash, &input->rate, sizeof input->rate);
    for (int64_t i = 0; i < input->channel_count; i++) {
        const sgm_channel *own = &input->channels[i];
        const double numbers[] = {own->gain,        own->offset,        own->kind,
                                  own->skew,        (double)own->shank, own->has_position,
                                  own->position[0], own->position[1],   own->position[2]};
        hash = sgm_hash(hash, numbers, sizeof numbers);
        hash = hash_text(hash, own->name, strlen(own->name));
        hash = hash_text(hash, own->unit, strlen(own->unit));
    }
    const char *text = pipeline->text;
    for (size_t length = sgm_next_stage(&text); length > 0; length = sgm_next_stage(&text)) {
        hash = hash_text(hash, text, length);
        text += length;
    }
    for (int i = 0; pipeline->has_given_fit && i < pipeline->prepared; i++) {
        const sgm_stage *stage = &pipeline->stages[i];
        if (stage->fit)
            hash = sgm_hash(hash, stage->fit,
                            (size_t)(stage->fit_rows * stage->fit_columns) * sizeof *stage->fit);
    }
    return hash;
}

/* Another version of the library may have corrected a stage. */
static sgm_status add_stages(const sgm_pipeline *pipeline, char **text)
{
    const char *history = sgm_signal_history(sgm_pipeline_output(pipeline));
    const char *own = history + strlen(sgm_signal_history(pipeline->input));
    char *samples = *text;
    *text = sgm_format("%sstages: %.*s\nstage hash: %016" PRIx64 "\nversion: %s\n", samples,
                       SPELLED_OUT, own + (*own == ' '), hash_stages(pipeline), SGM_VERSION);
    free(samples);
    return *text ? SGM_OK : SGM_ERROR_MEMORY;
}

sgm_status sgm_subject_of_reading(const sgm_recording *recording, const sgm_pipeline *pipeline,
                                  sgm_subject *subject)
{
    const sgm_signal *input = pipeline->input;
    *subject = unnamed(pipeline->stage_count > 0 ? sgm_pipeline_output(pipeline) : input, input);
    struct stat facts;
    if (!recording || recording->format == &sgm_pipe_format ||
        fstat(recording->file.descriptor, &facts) != 0)
        return SGM_OK;
    char *path = realpath(recording->file.path, NULL);
    if (!path)
        return SGM_OK;
    const double share = (double)input->channel_count / (double)recording->whole->channel_count;
    subject->source_bytes = fmin(subject->source_bytes, share * (double)facts.st_size);
    subject->stamp = sgm_stamp_of(&facts);
    subject->text = describe_samples(path, recording->format, recording->layout, recording->whole,
                                     recording->selected_slots, input->channel_count);
    free(path);
    char stream[16];
    snprintf(stream, sizeof stream, "%d", recording->stream);
    SGM_TRY(add_line("stream", recording->stream_count > 1 ? stream : NULL, &subject->text));
    SGM_TRY(add_line("variant", recording->variant, &subject->text));
    return pipeline->stage_count > 0 ? add_stages(pipeline, &subject->text) : SGM_OK;
}

sgm_status sgm_subject_of_writing(const sgm_writer *writer, sgm_subject *subject)
{
    const sgm_signal *stored = writer->signal;
    *subject = unnamed(stored, stored);
    subject->text = describe_samples(writer->output->target, writer->format, writer->layout, stored,
                                     NULL, stored->channel_count);
    return add_line("variant", writer->variant, &subject->text);
}
