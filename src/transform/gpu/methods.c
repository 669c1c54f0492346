#include "transform/candidates.h"

const sgm_candidate *const sgm_transform_gpu_candidates[] = {NULL};
const char sgm_fft_kernel[] = "";
