/* What the stand-ins for the system and the drivers ask of a sweep. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdbool.h>

typedef enum resource {
    MEMORY,
    THREADS,
    DRIVER_OBJECTS,
    RESOURCES,
} resource;

/* Counts a call that could fail, and says whether it is to. */
bool must_fail(resource kind, const char *function);

/* Notes that so many more, or fewer, are live. */
void count_live(resource kind, int change);

/* For a stand-in that gives a pointer: counts it unless it is NULL. */
static inline void *counted(void *made)
{
    count_live(MEMORY, made != 0);
    return made;
}

/* The linker sends calls of `name` to the function that this opens (tests/CMakeLists.txt). */
#define WRAP(result, name, parameters) \
    result __real_##name parameters;   \
    result __wrap_##name parameters;   \
    result __wrap_##name parameters

/* Likewise for a function that gives NULL when memory runs out. */
#define WRAP_MAKER(result, name, parameters, arguments)                         \
    WRAP(result, name, parameters)                                              \
    {                                                                           \
        return must_fail(MEMORY, #name) ? 0 : counted(__real_##name arguments); \
    }

#endif
