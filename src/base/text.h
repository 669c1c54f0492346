/* Reading words and numbers. */
#ifndef SGM_BASE_TEXT_H
#define SGM_BASE_TEXT_H

#include "sigmill/status.h"

/* Whether `text` is one of the |-separated `choices`: its index, or -1. */
int sgm_choice_index(const char *choices, const char *text);

#endif
