/* Finding the catalogue's example problems. */
#ifndef TESTS_EXAMPLES_H
#define TESTS_EXAMPLES_H

#include "catalogue/examples.h"

#include <string.h>

static inline const sgm_examples *examples_of(const char *operation)
{
    int index = 0;
    while (strcmp(sgm_examples_at(index)->operation, operation) != 0)
        index++;
    return sgm_examples_at(index);
}

#endif
