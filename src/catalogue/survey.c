#include "catalogue/survey.h"

#include "base/library.h"
#include "base/memory.h"
#include "catalogue/call.h"
#include "catalogue/recorder.h"

#include <stdio.h>
#include <string.h>

/* What AMD's GPUs have, and NVIDIA's at least since 2017. */
#define SHARED_BYTES (64 * SGM_KIB)

static sgm_status add(sgm_survey *survey, const sgm_examples *examples, const sgm_traced *traced)
{
    sgm_sighting **link = &survey->sightings;
    for (; *link; link = &(*link)->next)
        if ((*link)->program == traced->program && (*link)->examples == examples)
            return SGM_OK;
    *link = sgm_allocate(1, sizeof **link);
    if (!*link)
        return SGM_ERROR_MEMORY;
    **link = (sgm_sighting){traced->kernel.name,
                            traced->kernel.text,
                            traced->program,
                            examples,
                            traced->problem,
                            traced->form,
                            NULL};
    (*link)->form.options = &(*link)->problem;
    survey->count++;
    return SGM_OK;
}

static sgm_status add_launched(sgm_survey *survey, const sgm_examples *examples,
                               const sgm_kernel_options *problem, sgm_trace *trace)
{
    SGM_TRY(sgm_trace_problem(survey->recorder, examples, problem, trace));
    for (int i = 0; i < trace->kernel_count; i++)
        SGM_TRY(add(survey, examples, &trace->kernels[i]));
    return SGM_OK;
}

static sgm_status add_problem(sgm_survey *survey, const sgm_examples *examples, int index)
{
    sgm_kernel_options problem = sgm_example_problem(examples, index);
    problem.shared_limit = SHARED_BYTES;
    sgm_trace usual;
    sgm_trace other;
    SGM_TRY(add_launched(survey, examples, &problem, &usual));
    for (int i = 0; i < usual.other_count; i++) {
        problem.candidate = usual.others[i];
        SGM_TRY(add_launched(survey, examples, &problem, &other));
    }
    return SGM_OK;
}

sgm_status sgm_survey_take(sgm_survey *survey)
{
    *survey = (sgm_survey){0};
    SGM_TRY(sgm_recorder_open("the catalogue", "any GPU", true, &survey->recorder));
    for (int index = 0; sgm_examples_at(index); index++) {
        const sgm_examples *examples = sgm_examples_at(index);
        for (int i = 0; examples->problems[i].type != SGM_NO_TYPE; i++)
            SGM_TRY(add_problem(survey, examples, i));
    }
    return SGM_OK;
}

void sgm_survey_release(sgm_survey *survey)
{
    while (survey->sightings) {
        sgm_sighting *next = survey->sightings->next;
        free(survey->sightings);
        survey->sightings = next;
    }
    sgm_device_close(survey->recorder);
}

bool sgm_survey_is_first(const sgm_survey *survey, const sgm_sighting *sighting)
{
    const sgm_sighting *first = survey->sightings;
    while (strcmp(first->name, sighting->name) != 0)
        first = first->next;
    return first == sighting;
}

static sgm_status check_applicable(const sgm_examples *examples, const sgm_kernel_options *asked)
{
    if (!examples->converts && (asked->output_type || asked->output_layout != SGM_PLANAR))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s settles its output's type and layout itself; leave them out",
                        examples->operation);
    if (!examples->sizes_are && asked->sizes[0])
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s has no sizes; leave them out", examples->operation);
    if (!examples->samples && (asked->samples || asked->layout != SGM_PLANAR))
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s takes sizes (%s) in place of samples and a layout",
                        examples->operation, examples->sizes_are);
    return SGM_OK;
}

static sgm_kernel_options completed(sgm_kernel_options asked, const sgm_kernel_options *usual)
{
    asked.operation = usual->operation;
    asked.type = asked.type ? asked.type : usual->type;
    asked.output_type = asked.output_type ? asked.output_type : usual->output_type;
    asked.channels = asked.channels ? asked.channels : usual->channels;
    asked.samples = asked.samples ? asked.samples : usual->samples;
    for (int i = 0; i < SGM_KERNEL_SIZES && !asked.sizes[i]; i++)
        asked.sizes[i] = usual->sizes[i];
    return asked;
}

/* Tries the candidate that was asked for; or else the rule of thumb's, and then the sighting's. */
static sgm_status try_like(const sgm_sighting *sighting, sgm_device *recorder,
                           const sgm_kernel_options *asked, sgm_trace *trace)
{
    SGM_TRY(check_applicable(sighting->examples, asked));
    sgm_kernel_options problem = completed(*asked, &sighting->problem);
    SGM_TRY(sgm_trace_problem(recorder, sighting->examples, &problem, trace));
    if (!sgm_trace_find(trace, sighting->name) && !asked->candidate) {
        problem.candidate = sighting->problem.candidate;
        SGM_TRY(sgm_trace_problem(recorder, sighting->examples, &problem, trace));
    }
    if (!sgm_trace_find(trace, sighting->name))
        return sgm_fail(SGM_ERROR_UNSUPPORTED, "for this problem, %s launches %s, not %s",
                        problem.candidate ? problem.candidate : problem.operation,
                        trace->kernel_count ? trace->kernels[0].kernel.name : "nothing",
                        sighting->name);
    return SGM_OK;
}

static void append_once(char *list, size_t size, const char *word)
{
    char item[64];
    snprintf(item, sizeof item, " %s,", word);
    if (!strstr(list, item))
        snprintf(list + strlen(list), size - strlen(list), "%s", item);
}

static sgm_status refuse_names(const sgm_survey *survey, const char *name, const char *operation)
{
    char kernels[SGM_MESSAGE_SIZE / 2] = "";
    char operations[SGM_MESSAGE_SIZE / 2] = "";
    for (const sgm_sighting *one = survey->sightings; one; one = one->next) {
        append_once(kernels, sizeof kernels, one->name);
        if (strcmp(one->name, name) == 0)
            append_once(operations, sizeof operations, one->examples->operation);
    }
    if (*operations)
        return sgm_fail(SGM_ERROR_SYNTAX, "'%.40s' is not an operation of %s; it has%.*s",
                        operation, name, (int)strlen(operations) - 1, operations);
    return sgm_fail(SGM_ERROR_SYNTAX, "'%.40s' is not a kernel; there are%.*s", name,
                    (int)strlen(kernels) - 1, kernels);
}

sgm_status sgm_survey_match(const sgm_survey *survey, sgm_device *recorder, const char *name,
                            const sgm_kernel_options *asked, sgm_trace *trace)
{
    sgm_outcome first_refusal = {0};
    for (const sgm_sighting *one = survey->sightings; one; one = one->next) {
        if (strcmp(one->name, name) != 0 ||
            (asked->operation && strcmp(one->examples->operation, asked->operation) != 0))
            continue;
        const sgm_status status = try_like(one, recorder, asked, trace);
        if (status == SGM_OK || status == SGM_ERROR_MEMORY)
            return status;
        if (first_refusal.status == SGM_OK)
            sgm_outcome_keep(&first_refusal, status);
    }
    if (first_refusal.status == SGM_OK)
        return refuse_names(survey, name, asked->operation);
    return sgm_outcome_repeat(&first_refusal);
}
