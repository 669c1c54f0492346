#include "catalogue/examples/arrays.h"

const sgm_examples sgm_covariance_examples[] = {{0}};
