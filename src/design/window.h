/* What the rest of the library needs to know about windows. */
#ifndef SGM_DESIGN_WINDOW_H
#define SGM_DESIGN_WINDOW_H

#include "sigmill/design.h"

/* True for kaiser, gaussian and tukey. */
bool sgm_window_takes_parameter(sgm_window_kind kind);

#endif
