/* The lengths that transform fastest. */
#include "base/sizes.h"
#include "sigmill/fft.h"

int64_t sgm_fft_fast_length(int64_t length)
{
    if (length < 1 || length > SGM_MAX_POSITION)
        return 0;
    int64_t best = (int64_t)1 << sgm_log2_up(length);
    for (int64_t sevens = 1; sevens < best; sevens *= 7)
        for (int64_t fives = sevens; fives < best; fives *= 5)
            for (int64_t odd = fives; odd < best; odd *= 3)
                best = sgm_min(best, odd << sgm_log2_up(sgm_divide_up(length, odd)));
    return best;
}
