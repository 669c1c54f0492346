#include "bench/rows.h"

const row covariance_rows[] = {{0}};
