#include "bench/rows.h"

const row statistics_rows[] = {{0}};
