/* A library to preload, which brings a fault on the program's files at one of its steps.
 *
 * FAULT names it, and FAULT_STEP counts from 1. A step is a read for "shrink", and otherwise a call
 * that changes a file. With FAULT_NAMED the file system has no nameless files, and closing is a
 * step, as on a network drive. The file FAULT_LOG gains a byte at each step.
 *
 * full    from then on nothing gets more room
 * once    just that step finds no room
 * kill    the process ends before it
 * shrink  the file that is read is cut off within that read */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static const char *fault = "";
static long chosen_step;
static int log_file;
static atomic_long steps;

__attribute__((constructor)) static void start(void)
{
    fault = getenv("FAULT");
    chosen_step = atol(getenv("FAULT_STEP"));
    log_file = NEXT(open64)(getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
}

static bool is(const char *name)
{
    return strcmp(fault, name) == 0;
}

static long take_step(void)
{
    if (NEXT(write)(log_file, ".", 1) != 1)
        abort();
    return ++steps;
}

static bool fails(bool needs_room)
{
    if (is("shrink") || !*fault)
        return false;
    const long step = take_step();
    if (is("kill") && step == chosen_step)
        raise(SIGKILL);
    if (step != chosen_step && !(is("full") && needs_room && step > chosen_step))
        return false;
    errno = ENOSPC;
    return true;
}

static bool is_regular(int file)
{
    struct stat facts;
    return file > STDERR_FILENO && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode);
}

ssize_t write(int file, const void *bytes, size_t size)
{
    return is_regular(file) && fails(true) ? -1 : NEXT(write)(file, bytes, size);
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    return fails(true) ? -1 : NEXT(pwrite64)(file, bytes, size, offset);
}

int ftruncate64(int file, off64_t size)
{
    return fails(true) ? -1 : NEXT(ftruncate64)(file, size);
}

int link(const char *from, const char *to)
{
    return fails(true) ? -1 : NEXT(link)(from, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return fails(true) ? -1 : NEXT(linkat)(from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to)
{
    return fails(false) ? -1 : NEXT(rename)(from, to);
}

int open64(const char *path, int flags, ...)
{
    const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    const bool creates = is_nameless || (flags & O_CREAT);
    va_list rest;
    va_start(rest, flags);
    const int mode = creates ? va_arg(rest, int) : 0;
    va_end(rest);
    if (is_nameless && getenv("FAULT_NAMED")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return creates && fails(true) ? -1 : NEXT(open64)(path, flags, mode);
}

int close(int file)
{
    const bool was_written = is_regular(file) && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
    const int result = NEXT(close)(file);
    return was_written && getenv("FAULT_NAMED") && fails(true) ? -1 : result;
}

/* On a full copy-on-write disk, a store through a map ends the process. */
void *mmap64(void *place, size_t size, int access, int flags, int file, off64_t offset)
{
    if (is("full") && (flags & MAP_SHARED) && file >= 0)
        access &= ~PROT_WRITE;
    return NEXT(mmap64)(place, size, access, flags, file, offset);
}

ssize_t pread64(int file, void *bytes, size_t size, off64_t offset)
{
    if (is("shrink") && take_step() == chosen_step) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        if (truncate64(path, offset + (off64_t)size / 2) != 0)
            abort();
    }
    return NEXT(pread64)(file, bytes, size, offset);
}
