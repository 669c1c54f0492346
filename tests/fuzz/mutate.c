/* Most faults of a parser wait behind a sound header with one extreme number, which changing bytes
 * at random seldom makes. So some mutations replace a whole number. */
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* clang-format off */
static const char *const extremes[] = {
    "0", "1", "-1", "0.5", "64", "9999", "65536", "99999999", "2147483647", "4294967296",
    "4611686018427387904", "9223372036854775807", "-9223372036854775808",
    "1e-9", "1e15", "1e39", "1e308", "-1e308", "1e-308", "1e-320", "nan", "inf",
};
/* clang-format on */

static size_t pass(const uint8_t *data, size_t at, size_t size, const char *characters)
{
    while (at < size && data[at] && strchr(characters, data[at]))
        at++;
    return at;
}

/* Where a number starts, each as likely as the others; `size` if there is none. */
static size_t pick_number(const uint8_t *data, size_t size, unsigned *seed)
{
    size_t picked = size;
    int count = 0;
    for (size_t at = 0; at < size; at++) {
        if (data[at] >= '0' && data[at] <= '9' && rand_r(seed) % ++count == 0)
            picked = at;
        if (data[at] >= '0' && data[at] <= '9')
            at = pass(data, at, size, "0123456789.");
    }
    return picked;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    const size_t begin = rand_r(&seed) % 3 == 0 ? pick_number(data, size, &seed) : size;
    const char *number = extremes[rand_r(&seed) % SGM_COUNT_OF(extremes)];
    const size_t length = strlen(number);
    if (begin == size || size + length > room)
        return LLVMFuzzerMutate(data, size, room);
    /* Where it fits the old number and the spaces after that, no offset in the file changes. */
    const size_t end = pass(data, begin, size, "0123456789.");
    const size_t field_end = pass(data, end, size, " ");
    if (field_end > end && begin + length <= field_end) {
        memset(data + begin, ' ', field_end - begin);
    } else {
        memmove(data + begin + length, data + end, size - end);
        size = begin + length + size - end;
    }
    for (size_t i = 0; i < length; i++)
        data[begin + i] = (uint8_t)number[i];
    return size;
}
