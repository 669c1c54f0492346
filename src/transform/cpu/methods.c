#include "transform/candidates.h"

const sgm_candidate *const sgm_transform_cpu_candidates[] = {NULL};
