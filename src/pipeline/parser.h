/* Reading a stage's text, name:number,number,key=value, against a table of stages. */
#ifndef SGM_PIPELINE_PARSER_H
#define SGM_PIPELINE_PARSER_H

#include "pipeline/stage.h"

/* Cuts `text` up in place, and the arguments point into it. Free their `numbers` even if this
 * fails. */
sgm_status sgm_parse_stage(const sgm_stage_class *const *classes, char *text,
                           sgm_arguments *arguments);

bool sgm_option_is_given(const sgm_arguments *arguments, const sgm_stage_option *option);

/* Refuses an option that is given where it would do nothing. `purpose` is what it is for. */
sgm_status sgm_option_forbid(const sgm_arguments *arguments, const sgm_stage_option *option,
                             const char *purpose);

/* Each takes one of the class's own options, and uses its default if it was not given. */

/* NULL if it has no default either. */
const char *sgm_option_text(const sgm_arguments *arguments, const sgm_stage_option *option);

sgm_status sgm_option_number(const sgm_arguments *arguments, const sgm_stage_option *option,
                             double *value);

/* A whole number from `least`, or from 1, to `most`. */
sgm_status sgm_option_whole(const sgm_arguments *arguments, const sgm_stage_option *option,
                            int64_t least, int64_t most, int64_t *value);
sgm_status sgm_option_count(const sgm_arguments *arguments, const sgm_stage_option *option,
                            int64_t most, int64_t *value);

/* The value's place among the option's choices. */
sgm_status sgm_option_choice(const sgm_arguments *arguments, const sgm_stage_option *option,
                             int *index);

#endif
