#include "catalogue/examples/arrays.h"

const sgm_examples sgm_spatial_examples[] = {{0}};
