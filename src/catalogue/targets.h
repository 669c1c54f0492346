/* The languages that a kernel is exported in. */
#ifndef SGM_CATALOGUE_TARGETS_H
#define SGM_CATALOGUE_TARGETS_H

#include "sigmill/status.h"

typedef struct sgm_target {
    const char *name, *language;
    /* Headers, which come before the kernel's #defines so that those cannot disturb them. */
    const char *includes;
    const char *prelude;
    const char *launching; /* lines of a comment, on what is peculiar to it */
    int64_t shared_bytes;  /* that a group can count on */
    bool has_float64;
    bool passes_constants; /* by value */
    bool is_shader;        /* it starts at main(), and the number of groups follows its arguments */
    bool is_spirv;
} sgm_target;

sgm_status sgm_target_find(const char *name, const sgm_target **target);

#endif
