#include "base/memory.h"

#include "base/sizes.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * SGM_MIB)

static void *out_of_memory(int64_t count, size_t size)
{
    sgm_set_error("out of memory: could not get %.0f bytes", (double)count * (double)size);
    return NULL;
}

void *sgm_allocate(int64_t count, size_t size)
{
    void *memory = count < 0 ? NULL : calloc((size_t)sgm_max(count, 1), size);
    return memory ? memory : out_of_memory(count, size);
}

void *sgm_allocate_samples(int64_t count, size_t size)
{
    int64_t bytes = 0;
    if (count < 0 || !sgm_multiply(count, (int64_t)size, &bytes))
        return out_of_memory(count, size);
    const bool large = bytes >= 2 * HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, large ? HUGE_PAGE : SGM_ALIGNMENT, (size_t)sgm_max(bytes, 1)) != 0)
        return out_of_memory(count, size);
#ifdef MADV_HUGEPAGE
    /* Hundreds of channels are hundreds of small pages in use at once, more than the TLB holds. */
    if (large)
        madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void *sgm_reallocate(void *memory, int64_t count, size_t size)
{
    int64_t bytes = 0;
    if (count < 0 || !sgm_multiply(count, (int64_t)size, &bytes))
        return out_of_memory(count, size);
    void *moved = realloc(memory, (size_t)sgm_max(bytes, 1));
    return moved ? moved : out_of_memory(count, size);
}

char *sgm_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return text;
    sgm_set_error("out of memory: could not get room for a string");
    return NULL;
}
