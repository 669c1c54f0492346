/* What the stages that filter share. */
#ifndef SGM_PIPELINE_STAGES_FILTERS_H
#define SGM_PIPELINE_STAGES_FILTERS_H

#include "pipeline/parser.h"
#include "sigmill/iir.h"

/* Their choices are in the order of sgm_phase. */
extern const sgm_stage_option sgm_zero_phase_option, sgm_causal_phase_option;

/* For recursive filters: the first is for causal ones, and the second for zero phase. */
extern const sgm_stage_option sgm_start_option, sgm_padding_option;

/* Makes the stage a FIR, and gives the room for its taps. With no `phase` it is centred; with an
 * `edge` that has no default, that is zeros. */
sgm_status sgm_stage_become_fir(sgm_stage *stage, const sgm_arguments *arguments,
                                const sgm_stage_option *phase, const sgm_stage_option *edge,
                                int64_t tap_count, double **taps);

/* The `prepare` of such a stage, for one that has other methods besides. */
sgm_status sgm_stage_prepare_fir(sgm_stage *stage, const sgm_setting *setting);

/* Makes it a recursive filter. With no `phase` it is causal; an `edge` with no default is odd. */
sgm_status sgm_stage_become_iir(sgm_stage *stage, const sgm_arguments *arguments,
                                const sgm_stage_option *phase, const sgm_stage_option *edge,
                                const double *sections, int section_count);

#endif
