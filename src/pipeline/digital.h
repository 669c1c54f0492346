/* Digital channels go around each stage. What the stage makes of them is overwritten. A matrix,
 * which may move them, carries them itself. */
#ifndef SGM_PIPELINE_DIGITAL_H
#define SGM_PIPELINE_DIGITAL_H

#include "pipeline/stage.h"

/* Sets a configured stage's `needs`, or refuses a stage that they cannot go around. */
sgm_status sgm_digital_configure(sgm_stage *stage, const sgm_signal *input);

sgm_status sgm_digital_prepare(sgm_stage *stage, const sgm_signal *input, sgm_device *device);

/* Follows the stage's own step, with the window of its `needs` as the input. */
sgm_status sgm_digital_run(const sgm_stage *stage, const sgm_step *step);

#endif
