/* References: what the operation's files share. */
#ifndef SGM_REFERENCE_REFERENCE_H
#define SGM_REFERENCE_REFERENCE_H

#include "plan/operation.h"
#include "sigmill/reference.h"

/* One reference: the mean or median of the members, which is subtracted from the targets. Each is
 * a run of row numbers in the table. A group's members are also its first targets. */
typedef struct sgm_reference_set {
    uint32_t members_at, members, targets_at, targets;
} sgm_reference_set;

#define SGM_REFERENCE_SET_WORDS 4

typedef struct sgm_reference {
    bool median, rings;
    int64_t sets, most_members, all_members;
    int64_t copied_at, copied; /* the rows that stay as they are */
    int64_t words;
    uint32_t table[]; /* the sets, and then the row numbers */
} sgm_reference;

static inline sgm_reference_set sgm_reference_set_at(const sgm_reference *reference, int64_t index)
{
    const uint32_t *words = reference->table + index * SGM_REFERENCE_SET_WORDS;
    return (sgm_reference_set){words[0], words[1], words[2], words[3]};
}

/* Checks the input of an operation across channels. `what` is for the message. */
sgm_status sgm_check_across_channels(const sgm_array *input, const char *what);

/* Checks the options, and works out their sets in one allocation. */
sgm_status sgm_reference_create(const sgm_reference_options *options, int64_t channels,
                                sgm_reference **reference);

/* The operations for each sample, roughly. */
double sgm_reference_operations(const sgm_reference *reference, int64_t channels);

/* Describes the problem for a checked input. The problem takes over the reference. */
sgm_problem sgm_reference_problem(const sgm_array *input, sgm_reference *reference);

extern const sgm_candidate *const sgm_reference_cpu_candidates[];
extern const sgm_candidate *const sgm_reference_gpu_candidates[];
extern const char sgm_reference_lists_kernel[];
extern const char sgm_reference_single_kernel[];

#endif
