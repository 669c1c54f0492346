#include "bench/rows.h"

const row peaks_rows[] = {{0}};
