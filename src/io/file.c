#include "io/file.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

sgm_status sgm_file_open(const char *path, sgm_file *file)
{
    file->path = sgm_format("%s", path);
    if (!file->path)
        return SGM_ERROR_MEMORY;
    /* Without O_NONBLOCK, opening a FIFO waits for a writer. Regular files ignore the flag. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return sgm_fail_system("%s: cannot open it", path);
    if (S_ISDIR(facts.st_mode))
        return sgm_fail(SGM_ERROR_FILE, "%s: is a directory; name a recording inside it", path);
    if (!S_ISREG(facts.st_mode))
        return sgm_fail(SGM_ERROR_FILE,
                        "%s: is a pipe or a device, not a regular file; save its data to a file, "
                        "or send them to -",
                        path);
    file->size = facts.st_size;
    file->device = facts.st_dev;
    file->inode = facts.st_ino;
    return SGM_OK;
}

void sgm_widen_pipe(int descriptor)
{
#ifdef F_SETPIPE_SZ
    (void)fcntl(descriptor, F_SETPIPE_SZ, (int)SGM_MIB); /* the most that Linux allows by default */
#else
    (void)descriptor;
#endif
}

sgm_status sgm_file_adopt(int descriptor, const char *name, sgm_file *file)
{
    file->path = sgm_format("%s", name);
    if (!file->path)
        return SGM_ERROR_MEMORY;
    file->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return sgm_fail_system("%s: cannot open it", name);
    file->device = facts.st_dev;
    file->inode = facts.st_ino;
    sgm_widen_pipe(file->descriptor);
    return SGM_OK;
}

void sgm_file_close(sgm_file *file)
{
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->path);
    file->path = NULL;
}

sgm_status sgm_file_read(const sgm_file *file, int64_t offset, int64_t size, void *bytes)
{
    for (int64_t done = 0; done < size;) {
        /* macOS refuses a transfer of 2 GiB or more. */
        const size_t wanted = (size_t)sgm_min(size - done, SGM_GIB);
        const ssize_t got = pread(file->descriptor, (char *)bytes + done, wanted, offset + done);
        if (got < 0 && errno != EINTR)
            return sgm_fail_system("%s: cannot read it", file->path);
        if (got == 0)
            return sgm_fail(SGM_ERROR_FILE,
                            "%s: shrank while it was being read; try again when nothing else is "
                            "changing it",
                            file->path);
        done += sgm_max(got, 0);
    }
    return SGM_OK;
}

sgm_status sgm_file_read_text(const sgm_file *file, char **text)
{
    if (file->size > SGM_MAX_METADATA)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: has %" PRId64 " bytes, and metadata may have 16 MiB; check that it is "
                        "the file that the recorder wrote",
                        file->path, file->size);
    *text = sgm_allocate(file->size + 1, 1);
    if (!*text)
        return SGM_ERROR_MEMORY;
    SGM_TRY(sgm_file_read(file, 0, file->size, *text));
    if ((int64_t)strlen(*text) < file->size)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: has a zero at byte %zu, so it is damaged or in UTF-16; get a sound "
                        "copy, or save it as UTF-8",
                        file->path, strlen(*text));
    return SGM_OK;
}

sgm_status sgm_file_receive(const sgm_file *file, int milliseconds, int64_t size, void *bytes,
                            int64_t *got)
{
    struct pollfd wanted = {.fd = file->descriptor, .events = POLLIN};
    const int ready = poll(&wanted, 1, milliseconds);
    *got = ready > 0 ? read(file->descriptor, bytes, (size_t)sgm_min(size, SGM_GIB)) : -1;
    if (*got < 0 && ready != 0 && errno != EINTR && errno != EAGAIN)
        return sgm_fail_system("%s: cannot read it", file->path);
    return SGM_OK;
}

bool sgm_path_has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path, '.');
    return dot && sgm_is_among(dot + 1, extensions);
}

const char *sgm_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool sgm_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* An extension's last four letters may each have either case, and those before them share one. */
#define CASES 32

char *sgm_path_beside(const char *path, const char *extension)
{
    if (sgm_path_has_extension(path, extension))
        return sgm_format("%s", path);
    const int stem = (int)(strrchr(path, '.') + 1 - path);
    char *other = sgm_format("%.*s%s", stem, path, extension);
    /* Each bit of `capitals` is a letter's case. The last turn is back at none. */
    const int letters = (int)strlen(extension);
    for (int capitals = 1; other && !sgm_path_exists(other) && capitals <= CASES; capitals++) {
        for (int i = 0; i < letters; i++) {
            const bool is_capital = capitals >> sgm_min(letters - 1 - i, 4) & 1;
            other[stem + i] = (char)(is_capital ? sgm_upper(extension[i]) : extension[i]);
        }
    }
    return other;
}
