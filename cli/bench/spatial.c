#include "bench/rows.h"

const row spatial_rows[] = {{0}};
