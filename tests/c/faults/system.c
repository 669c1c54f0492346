/* Stand-ins for what allocates in the C library. One that is missing here shows as a negative leak,
 * when its memory is freed. newlocale() is not among them, since the "C" locale is static. */
#include "faults/inject.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

WRAP_MAKER(void *, malloc, (size_t size), (size))
WRAP_MAKER(void *, calloc, (size_t count, size_t size), (count, size))
WRAP_MAKER(char *, strdup, (const char *text), (text))
WRAP_MAKER(char *, strndup, (const char *text, size_t size), (text, size))
WRAP_MAKER(FILE *, fopen64, (const char *path, const char *mode), (path, mode))
WRAP_MAKER(FILE *, fopencookie, (void *cookie, const char *mode, cookie_io_functions_t calls),
           (cookie, mode, calls))

WRAP(void, free, (void *memory))
{
    count_live(MEMORY, -(memory != NULL));
    __real_free(memory);
}

WRAP(int, fclose, (FILE * file))
{
    count_live(MEMORY, -1);
    return __real_fclose(file);
}

WRAP(void *, realloc, (void *memory, size_t size))
{
    if (must_fail(MEMORY, "realloc"))
        return NULL;
    return memory ? __real_realloc(memory, size) : counted(__real_realloc(NULL, size));
}

WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size))
{
    const int error = must_fail(MEMORY, "posix_memalign")
                          ? ENOMEM
                          : __real_posix_memalign(memory, alignment, size);
    count_live(MEMORY, error == 0);
    return error;
}

WRAP(int, vasprintf, (char **text, const char *format, va_list arguments))
{
    const int length =
        must_fail(MEMORY, "vasprintf") ? -1 : __real_vasprintf(text, format, arguments);
    count_live(MEMORY, length >= 0);
    return length;
}

WRAP(char *, realpath, (const char *path, char *room))
{
    if (must_fail(MEMORY, "realpath"))
        return NULL;
    return room ? __real_realpath(path, room) : counted(__real_realpath(path, NULL));
}

WRAP(int, scandir64, (const char *path, struct dirent ***entries, void *filter, void *order))
{
    const int count =
        must_fail(MEMORY, "scandir") ? -1 : __real_scandir64(path, entries, filter, order);
    count_live(MEMORY, count < 0 ? 0 : count + (*entries != NULL));
    return count;
}

WRAP(void *, mmap64, (void *place, size_t size, int access, int flags, int file, off_t offset))
{
    void *mapped = must_fail(MEMORY, "mmap")
                       ? MAP_FAILED
                       : __real_mmap64(place, size, access, flags, file, offset);
    count_live(MEMORY, mapped != MAP_FAILED);
    return mapped;
}

WRAP(int, munmap, (void *mapped, size_t size))
{
    count_live(MEMORY, -1);
    return __real_munmap(mapped, size);
}

WRAP(int, pthread_create, (pthread_t * thread, const void *attributes, void *start, void *argument))
{
    const int error = must_fail(THREADS, "pthread_create")
                          ? EAGAIN
                          : __real_pthread_create(thread, attributes, start, argument);
    count_live(THREADS, error == 0);
    return error;
}

WRAP(int, pthread_join, (pthread_t thread, void **result))
{
    count_live(THREADS, -1);
    return __real_pthread_join(thread, result);
}
