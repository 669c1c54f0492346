#include "catalogue/examples/arrays.h"

const sgm_examples sgm_peaks_examples[] = {{0}};
