/* Exporting a kernel's source. */
#include "backends/webgpu/spirv.h"
#include "base/memory.h"
#include "catalogue/heading.h"
#include "catalogue/recorder.h"
#include "catalogue/survey.h"
#include "device/program.h"

#include <string.h>

/* Of channels and of sizes. Plans allocate tables in proportion to these. */
#define MOST_COUNT (1 << 24)

/* A uniform block's members start at multiples of 16 bytes after a struct. */
#define BLOCK_WORDS 4

/* A source, with what it points to. */
typedef struct exported {
    sgm_kernel_source source;
    sgm_kernel_form form;
    sgm_kernel_options problem;
    sgm_kernel_buffer buffers[SGM_MAX_BINDINGS];
} exported;

static sgm_status check_count(const char *name, int64_t value, int64_t most)
{
    if (value < 0 || value > most)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s is %" PRId64 "; it must be 1 to %" PRId64 ", or 0 for the usual", name,
                        value, most);
    return SGM_OK;
}

static sgm_status check_options(const sgm_kernel_options *asked)
{
    if ((unsigned)asked->layout > SGM_INTERLEAVED ||
        (unsigned)asked->output_layout > SGM_INTERLEAVED)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the layouts are %d and %d; each must be an sgm_layout",
                        (int)asked->layout, (int)asked->output_layout);
    SGM_TRY(check_count("channels", asked->channels, MOST_COUNT));
    SGM_TRY(check_count("samples", asked->samples, SGM_MAX_BINDING_ELEMENTS));
    for (int i = 0; i < SGM_KERNEL_SIZES; i++)
        SGM_TRY(check_count("a size", asked->sizes[i], MOST_COUNT));
    return check_count("shared_limit", asked->shared_limit, SGM_GIB);
}

static sgm_status trace_for(const char *name, const sgm_target *target,
                            const sgm_kernel_options *asked, sgm_trace *trace)
{
    sgm_survey survey;
    sgm_device *recorder = NULL;
    sgm_status status = sgm_survey_take(&survey);
    if (status == SGM_OK)
        status = sgm_recorder_open(target->name, target->language, target->has_float64, &recorder);
    if (status == SGM_OK)
        status = sgm_survey_match(&survey, recorder, name, asked, trace);
    sgm_device_close(recorder);
    sgm_survey_release(&survey);
    return status;
}

static sgm_status set_launch(exported *own, const sgm_target *target, const sgm_traced *traced)
{
    own->problem = traced->problem;
    own->form = traced->form;
    own->form.options = &own->problem;
    sgm_kernel_source *source = &own->source;
    source->entry = target->is_shader ? "main" : traced->kernel.name;
    source->form = &own->form;
    source->buffers = own->buffers;
    source->groups = traced->groups;
    source->buffer_count = traced->buffer_count;
    for (int slot = 0; slot < traced->buffer_count; slot++) {
        own->buffers[slot] = traced->buffers[slot];
        own->buffers[slot].by_value &= target->passes_constants;
    }

    const int padded = (int)sgm_round_up(traced->argument_words, BLOCK_WORDS);
    source->argument_words = target->is_shader ? padded + BLOCK_WORDS : traced->argument_words;
    source->arguments = sgm_allocate(source->argument_words, sizeof(uint32_t));
    if (!source->arguments)
        return SGM_ERROR_MEMORY;
    memcpy(source->arguments, traced->arguments, (size_t)traced->argument_words * sizeof(uint32_t));
    if (target->is_shader)
        source->arguments[padded] = (uint32_t)traced->groups;
    return SGM_OK;
}

static sgm_status set_text(sgm_kernel_source *source, const sgm_target *target,
                           const sgm_kernel *kernel)
{
    char *heading = NULL;
    char *body = NULL;
    sgm_status status = sgm_heading_write(kernel->name, target, source, &heading);
    if (status == SGM_OK)
        status = sgm_program_source(target->prelude, kernel, &body);
    if (status == SGM_OK) {
        source->text = sgm_format("%s%s%s", heading, target->includes, body);
        status = source->text ? SGM_OK : SGM_ERROR_MEMORY;
    }
    free(heading);
    free(body);
    return status;
}

static sgm_status fill(exported *own, const sgm_target *target, const sgm_traced *traced)
{
    sgm_kernel_source *source = &own->source;
    SGM_TRY(set_launch(own, target, traced));
    SGM_TRY(set_text(source, target, &traced->kernel));
    if (!target->is_spirv)
        return SGM_OK;
    sgm_blob binary = {0};
    SGM_TRY(sgm_spirv_compile(source->text, traced->kernel.name, &binary));
    source->spirv = binary.data;
    source->spirv_words = binary.size / sizeof(uint32_t);
    return SGM_OK;
}

sgm_status sgm_kernel_export(const char *name, const char *target,
                             const sgm_kernel_options *options, sgm_kernel_source **source)
{
    SGM_REQUIRE(source);
    *source = NULL;
    SGM_REQUIRE(name);
    SGM_REQUIRE(target);
    const sgm_target *language = NULL;
    SGM_TRY(sgm_target_find(target, &language));
    sgm_kernel_options asked = SGM_KERNEL_DEFAULTS;
    SGM_TRY(sgm_read_options(&asked, sizeof asked, options));
    SGM_TRY(check_options(&asked));
    asked.size = sizeof asked;
    if (asked.shared_limit == 0)
        asked.shared_limit = language->shared_bytes;

    sgm_trace trace;
    SGM_TRY(trace_for(name, language, &asked, &trace));
    exported *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    made->source.launches = trace.launches;
    const sgm_status status = fill(made, language, sgm_trace_find(&trace, name));
    if (status == SGM_OK)
        *source = &made->source;
    else
        sgm_kernel_source_free(&made->source);
    return status;
}

void sgm_kernel_source_free(sgm_kernel_source *source)
{
    if (!source)
        return;
    free(source->text);
    free(source->spirv);
    free(source->arguments);
    free(source);
}
