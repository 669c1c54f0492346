/* Listing the kernels. */
#include "base/memory.h"
#include "catalogue/survey.h"

#include <ctype.h>
#include <string.h>

#define SUMMARY_BYTES 256

/* A kernel opens with a comment, whose first sentence says what it is for. */
static void summarise(const char *text, char summary[SUMMARY_BYTES])
{
    int length = 0;
    for (const char *c = text + strspn(text, "/* "); *c && length < SUMMARY_BYTES - 1; c++) {
        if (*c == '\n') {
            summary[length++] = ' ';
            c += strspn(c + 1, " *");
            continue;
        }
        summary[length++] = *c;
        if (*c == '.' && isspace((unsigned char)c[1]))
            break;
    }
    summary[length] = '\0';
}

/* By trying each. */
static sgm_status find_types(const sgm_survey *survey, const sgm_sighting *first, sgm_type *types,
                             int *count)
{
    sgm_kernel_options asked = SGM_KERNEL_DEFAULTS;
    asked.shared_limit = first->problem.shared_limit;
    for (asked.type = SGM_I8; asked.type <= SGM_C128; asked.type++) {
        sgm_trace trace;
        const sgm_status status =
            sgm_survey_match(survey, survey->recorder, first->name, &asked, &trace);
        if (status == SGM_ERROR_MEMORY)
            return status;
        if (status == SGM_OK)
            types[(*count)++] = asked.type;
    }
    return SGM_OK;
}

static sgm_status visit_kernel(const sgm_survey *survey, const sgm_sighting *first,
                               void (*visit)(void *, const sgm_kernel_info *), void *user)
{
    char summary[SUMMARY_BYTES];
    sgm_type types[SGM_C128];
    sgm_kernel_info info = {.name = first->name, .summary = summary, .types = types};
    summarise(first->text, summary);
    SGM_TRY(find_types(survey, first, types, &info.type_count));

    const sgm_kernel_form **forms =
        (const sgm_kernel_form **)sgm_allocate(survey->count, sizeof(void *));
    if (!forms)
        return SGM_ERROR_MEMORY;
    for (const sgm_sighting *one = first; one; one = one->next)
        if (strcmp(one->name, first->name) == 0)
            forms[info.form_count++] = &one->form;
    info.forms = forms;
    visit(user, &info);
    free((void *)forms);
    return SGM_OK;
}

sgm_status sgm_kernel_list(void (*visit)(void *user, const sgm_kernel_info *info), void *user)
{
    SGM_REQUIRE(visit);
    sgm_survey survey;
    sgm_status status = sgm_survey_take(&survey);
    for (const sgm_sighting *one = survey.sightings; one && status == SGM_OK; one = one->next)
        if (sgm_survey_is_first(&survey, one))
            status = visit_kernel(&survey, one, visit, user);
    sgm_survey_release(&survey);
    return status;
}
