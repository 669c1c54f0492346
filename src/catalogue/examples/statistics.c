#include "catalogue/examples/arrays.h"

const sgm_examples sgm_statistics_examples[] = {{0}};
