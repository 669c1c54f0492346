/* Cascades of second-order sections. */
#ifndef SGM_DESIGN_SOS_H
#define SGM_DESIGN_SOS_H

#include "sigmill/design.h"

/* b0 b1 b2 a0 a1 a2 */
#define SGM_SECTION_SIZE 6

/* Refuses a count outside 1 ... SGM_MAX_SECTIONS, numbers that are not finite and an a0 of 0. */
sgm_status sgm_sos_check_numbers(const double *sections, int count);

/* Refuses those, and poles on or outside the unit circle. */
sgm_status sgm_sos_check(const double *sections, int count);

/* Whether both poles of a section with sound numbers lie inside the unit circle. */
bool sgm_section_is_stable(const double *section);

#endif
