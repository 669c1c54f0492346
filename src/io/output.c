#include "io/output.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "io/format.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The umask takes from these. */
#define NEW_FILE_MODE 0666

/* How many temporary names are tried. One is taken only if a dead process left it. */
#define NAME_ATTEMPTS 100

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static sgm_status fail_exists(const sgm_output *output)
{
    return sgm_fail(SGM_ERROR_EXISTS,
                    "%s: exists already; choose another name, or replace it with --force",
                    output->path);
}

sgm_status sgm_output_fail(const char *verb, const sgm_output *output)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return sgm_fail(SGM_ERROR_FILE, "%s: the disk %s; free some space or write elsewhere",
                        output->path, errno == ENOSPC ? "is full" : "quota is used up");
    if (errno == EPIPE)
        return sgm_fail(SGM_ERROR_FILE, "%s: its reader has hung up before the end", output->path);
    return sgm_fail_system("%s: cannot %s it", output->path, verb);
}

static bool is_file(const struct stat *facts, const sgm_file *file)
{
    return file->path && facts->st_dev == file->device && facts->st_ino == file->inode;
}

static sgm_status check_not_input(const sgm_output *output, const struct stat *facts,
                                  const sgm_recording *source)
{
    if (source && S_ISREG(facts->st_mode) &&
        (is_file(facts, &source->file) || is_file(facts, &source->companion)))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: is the input, which is never overwritten; choose another name",
                        output->path);
    return SGM_OK;
}

/* Decides whether the name may be used. *mode is that of the file to be replaced, or 0. */
static sgm_status check_name(const sgm_output *output, const sgm_recording *source, mode_t *mode)
{
    struct stat facts;
    if (lstat(output->path, &facts) != 0)
        return errno == ENOENT ? SGM_OK : sgm_output_fail("create", output);
    if (stat(output->path, &facts) == 0) {
        SGM_TRY(check_not_input(output, &facts, source));
        if (!S_ISREG(facts.st_mode))
            return sgm_fail(SGM_ERROR_FILE, "%s: is %s; name a regular file", output->path,
                            S_ISDIR(facts.st_mode) ? "a directory" : "a pipe or a device");
        *mode = facts.st_mode;
    }
    return output->overwrite ? SGM_OK : fail_exists(output);
}

/* Sets the folder and the target from `path`, which is the output's or that of what it links to. */
static sgm_status locate(sgm_output *output, const char *path)
{
    const char *name = sgm_path_name(path);
    char *folder = sgm_format("%.*s.", (int)(name - path), path);
    if (!folder)
        return SGM_ERROR_MEMORY;
    output->folder = realpath(folder, NULL);
    const int code = errno;
    free(folder);
    errno = code;
    if (!output->folder && code == ENOENT)
        return sgm_fail(SGM_ERROR_FILE, "%s: its folder does not exist; make the folder first",
                        output->path);
    if (!output->folder)
        return sgm_output_fail("create", output);
    output->target = sgm_format("%s/%s", output->folder, name);
    return output->target ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status locate_existing(sgm_output *output)
{
    char *resolved = realpath(output->path, NULL);
    if (!resolved)
        return sgm_output_fail("replace", output);
    const sgm_status status = locate(output, resolved);
    free(resolved);
    return status;
}

static descriptor_path path_of_descriptor(const sgm_output *output)
{
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", output->descriptor);
    return path;
}

/* A file without a name vanishes with the process, however that ends. */
static void create_nameless(sgm_output *output)
{
#ifdef O_TMPFILE
    output->descriptor = open(output->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
#endif
    if (output->descriptor >= 0 && access(path_of_descriptor(output).text, F_OK) != 0) {
        close(output->descriptor); /* without /proc it could never be given a name */
        output->descriptor = -1;
    }
}

static bool link_nameless(sgm_output *output, const char *name)
{
    const descriptor_path path = path_of_descriptor(output);
    return linkat(AT_FDCWD, path.text, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_named(sgm_output *output, const char *name)
{
    output->descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    return output->descriptor >= 0;
}

/* `claim` puts the file under a name, or fails with EEXIST. */
static sgm_status name_temporarily(sgm_output *output, bool (*claim)(sgm_output *, const char *))
{
    for (int attempt = 0;; attempt++) {
        /* The address tells apart the outputs that one process has open. */
        const unsigned serial = (unsigned)((uintptr_t)output >> 4) % 0x100000U + (unsigned)attempt;
        char *name = sgm_format("%s/.sigmill-%ld-%x.part", output->folder, (long)getpid(), serial);
        if (!name)
            return SGM_ERROR_MEMORY;
        if (claim(output, name)) {
            output->temporary = name;
            return SGM_OK;
        }
        const int code = errno;
        free(name);
        errno = code;
        if (code != EEXIST || attempt == NAME_ATTEMPTS)
            return sgm_output_fail("create", output);
    }
}

static sgm_status start(sgm_output *output, const sgm_recording *source, bool try_nameless)
{
    mode_t replaced = 0;
    SGM_TRY(check_name(output, source, &replaced));
    SGM_TRY(replaced ? locate_existing(output) : locate(output, output->path));
    if (try_nameless)
        create_nameless(output);
    if (output->descriptor < 0)
        SGM_TRY(name_temporarily(output, create_named));
    /* A private file stays private. File systems without permissions refuse, which is harmless. */
    if (replaced)
        (void)fchmod(output->descriptor, replaced & 0777);
    return SGM_OK;
}

static sgm_status start_pipe(sgm_output *output, int descriptor, const sgm_recording *source)
{
    output->is_pipe = true;
    output->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat facts;
    if (output->descriptor < 0 || fstat(output->descriptor, &facts) != 0)
        return sgm_output_fail("open", output);
    sgm_widen_pipe(output->descriptor);
    return check_not_input(output, &facts, source);
}

static sgm_status allocate_output(const char *path, bool overwrite, sgm_output **output)
{
    SGM_REQUIRE(output);
    *output = NULL;
    SGM_REQUIRE(path);
    if (!*path)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the output's name is empty; name a file");
    char *copy = sgm_format("%s", path);
    *output = copy ? sgm_allocate(1, sizeof **output) : NULL;
    if (!*output) {
        free(copy);
        return SGM_ERROR_MEMORY;
    }
    **output = (sgm_output){.path = copy, .descriptor = -1, .overwrite = overwrite};
    return SGM_OK;
}

static sgm_status keep_if_started(sgm_status status, sgm_output **output)
{
    if (status != SGM_OK) {
        sgm_output_close(*output);
        *output = NULL;
    }
    return status;
}

sgm_status sgm_output_open(const char *path, const sgm_recording *source, bool overwrite,
                           sgm_output **output)
{
    SGM_TRY(allocate_output(path, overwrite, output));
    return keep_if_started(start(*output, source, true), output);
}

sgm_status sgm_output_open_named(const char *path, const sgm_recording *source, bool overwrite,
                                 sgm_output **output)
{
    SGM_TRY(allocate_output(path, overwrite, output));
    return keep_if_started(start(*output, source, false), output);
}

sgm_status sgm_output_open_pipe(int descriptor, const char *name, const sgm_recording *source,
                                sgm_output **output)
{
    SGM_TRY(allocate_output(name, false, output));
    return keep_if_started(start_pipe(*output, descriptor, source), output);
}

static sgm_status check_unfinished(const sgm_output *output)
{
    if (output->descriptor < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: is finished; all that is left is to close it",
                        output->path);
    return SGM_OK;
}

/* Another process may have made the descriptor one that does not block. */
static ssize_t send_bytes(int descriptor, const void *bytes, size_t size)
{
    const ssize_t put = write(descriptor, bytes, size);
    if (put >= 0 || errno != EAGAIN)
        return put;
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1) < 0 ? -1 : 0;
}

sgm_status sgm_output_write_at(sgm_output *output, int64_t offset, const void *bytes, int64_t size)
{
    SGM_TRY(check_unfinished(output));
    for (int64_t done = 0; done < size;) {
        /* macOS refuses a transfer of 2 GiB or more. */
        const size_t wanted = (size_t)sgm_min(size - done, SGM_GIB);
        const char *rest = (const char *)bytes + done;
        const ssize_t put = output->is_pipe
                                ? send_bytes(output->descriptor, rest, wanted)
                                : pwrite(output->descriptor, rest, wanted, offset + done);
        if (put < 0 && errno != EINTR) {
            output->failed = true;
            return sgm_output_fail("write", output);
        }
        done += sgm_max(put, 0);
    }
    output->size = sgm_max(output->size, offset + size);
    return SGM_OK;
}

sgm_status sgm_output_write(sgm_output *output, const void *bytes, size_t size)
{
    SGM_REQUIRE(output);
    if (size > 0)
        SGM_REQUIRE(bytes);
    if (size >= (size_t)SGM_MAX_POSITION)
        return sgm_fail(SGM_ERROR_LIMIT, "the size is %zu; it must be below 2^60", size);
    return sgm_output_write_at(output, output->size, bytes, (int64_t)size);
}

/* Fails with EEXIST where rename() would replace a file. */
static bool rename_if_free(const char *from, const char *to)
{
    if (link(from, to) == 0) {
        unlink(from);
        return true;
    }
    /* FAT and some network drives have no links. An empty file holds the name for an instant. */
    const int holder = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    if (holder < 0)
        return false;
    close(holder);
    if (rename(from, to) == 0)
        return true;
    const int code = errno;
    unlink(to);
    errno = code;
    return false;
}

static sgm_status fail_to_name(const sgm_output *output)
{
    return errno == EEXIST ? fail_exists(output) : sgm_output_fail("name", output);
}

static sgm_status close_descriptor(sgm_output *output)
{
    const int descriptor = output->descriptor;
    output->descriptor = -1;
    return close(descriptor) == 0 ? SGM_OK : sgm_output_fail("write", output);
}

static sgm_status check_whole(const sgm_output *output)
{
    SGM_TRY(check_unfinished(output));
    if (output->failed)
        return sgm_fail(SGM_ERROR_FILE, "%s: is not whole, as a write failed; write it anew",
                        output->path);
    return SGM_OK;
}

sgm_status sgm_output_seal(sgm_output *output)
{
    SGM_TRY(check_whole(output));
    if (!output->temporary)
        SGM_TRY(name_temporarily(output, link_nameless));
    return close_descriptor(output); /* network drives report a full disk only now */
}

sgm_status sgm_output_name_sealed(sgm_output *output)
{
    if (output->overwrite ? rename(output->temporary, output->target) != 0
                          : !rename_if_free(output->temporary, output->target))
        return fail_to_name(output);
    free(output->temporary);
    output->temporary = NULL;
    return SGM_OK;
}

/* A file whose last bytes turn out to be lost gives its name up again. */
static sgm_status close_linked(sgm_output *output)
{
    const sgm_status status = close_descriptor(output);
    if (status != SGM_OK)
        unlink(output->target);
    return status;
}

sgm_status sgm_output_finish(sgm_output *output)
{
    SGM_REQUIRE(output);
    SGM_TRY(check_whole(output));
    if (output->is_pipe)
        return close_descriptor(output);
    if (!output->temporary && link_nameless(output, output->target))
        return close_linked(output);
    if (!output->temporary && (errno != EEXIST || !output->overwrite))
        return fail_to_name(output);
    /* Only rename() replaces a file in one step, and it needs a name to start from. */
    SGM_TRY(sgm_output_seal(output));
    return sgm_output_name_sealed(output);
}

void sgm_output_close(sgm_output *output)
{
    if (!output)
        return;
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    free(output->folder);
    free(output->path);
    free(output);
}
