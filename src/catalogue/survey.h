/* The forms that the examples launch, and finding from them the one that a caller asks for. */
#ifndef SGM_CATALOGUE_SURVEY_H
#define SGM_CATALOGUE_SURVEY_H

#include "catalogue/trace.h"

typedef struct sgm_sighting {
    const char *name, *text; /* the kernel's */
    const void *program;
    const sgm_examples *examples;
    sgm_kernel_options problem;
    sgm_kernel_form form; /* whose options are that problem */
    struct sgm_sighting *next;
} sgm_sighting;

typedef struct sgm_survey {
    sgm_device *recorder;
    sgm_sighting *sightings; /* in the order of the examples; no specialisation comes twice */
    int count;
} sgm_survey;

/* Runs every example with every candidate. Release the survey even if this fails. */
sgm_status sgm_survey_take(sgm_survey *survey);
void sgm_survey_release(sgm_survey *survey);

/* Whether this is where its kernel first appears. */
bool sgm_survey_is_first(const sgm_survey *survey, const sgm_sighting *sighting);

/* Traces a problem that launches the kernel on `recorder`, and that is as `asked` says. */
sgm_status sgm_survey_match(const sgm_survey *survey, sgm_device *recorder, const char *name,
                            const sgm_kernel_options *asked, sgm_trace *trace);

#endif
