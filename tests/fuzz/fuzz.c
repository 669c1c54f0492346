/* libFuzzer's entry points. SIGMILL_FUZZ_TARGET names the target, and SIGMILL_FUZZ_FOLDER is an
 * empty folder for its files. */
#include "fuzz.h"

#include "base/cache.h"
#include "base/sizes.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    void (*run)(bytes input);
} targets[] = {
    {"cache", fuzz_cache},
    {"edf", fuzz_edf},
    {"fcs", fuzz_fcs},
    {"npy", fuzz_npy},
    {"openephys", fuzz_openephys},
    {"pyramid", fuzz_pyramid},
    {"sigmf", fuzz_sigmf},
    {"sigmf_archive", fuzz_sigmf_archive},
    {"spikeglx", fuzz_spikeglx},
    {"stages", fuzz_stages},
    {"table", fuzz_table},
    {"wav_stream", fuzz_wav_stream},
};

static void (*target)(bytes input);
static sgm_device *device;

int LLVMFuzzerInitialize(const int *count, char **const *words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(const int *count, char **const *words)
{
    (void)count;
    (void)words;
    const char *name = getenv("SIGMILL_FUZZ_TARGET");
    const char *folder = getenv("SIGMILL_FUZZ_FOLDER");
    CHECK(name && folder && folder[0] == '/');
    for (int i = 0; i < SGM_COUNT_OF(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            target = targets[i].run;
    CHECK(target);
    CHECK(chdir(folder) == 0 && setenv("XDG_CACHE_HOME", folder, 1) == 0);
    sgm_device_options options = SGM_DEVICE_DEFAULTS;
    options.threads = 1;
    CHECK(succeeds(sgm_device_open_with("cpu", &options, &device)));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const bytes input = {calloc(size + 1, 1), size};
    CHECK(input.data);
    memcpy(input.data, data, size);
    target(input);
    free(input.data);
    return 0;
}

sgm_device *cpu(void)
{
    return device;
}

void fail_check(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: CHECK(%s) failed; the last error was: %s\n", file, line, condition,
            sgm_last_error());
    abort();
}

bool succeeds(sgm_status status)
{
    CHECK(status == SGM_OK || (*sgm_last_error() && !strchr(sgm_last_error(), '\n')));
    return status == SGM_OK;
}

static void skip(bytes *input, size_t size)
{
    input->data += size;
    input->size -= size;
}

bytes take_part(bytes *input)
{
    static const char line[] = "\n--part--\n";
    const char *end = memmem(input->data, input->size, line, strlen(line));
    const bytes part = {input->data, end ? (size_t)(end - input->data) : input->size};
    skip(input, part.size + (end ? strlen(line) : 0));
    part.data[part.size] = '\0';
    return part;
}

int64_t take_number(bytes *input, int size)
{
    uint64_t number = 0;
    for (int i = 0; i < size && input->size > 0; i++, skip(input, 1))
        number |= (uint64_t)(unsigned char)*input->data << 8 * i;
    return (int64_t)number;
}

void apply_edits(bytes edits, bytes file)
{
    while (edits.size >= 3) {
        const size_t place = (size_t)take_number(&edits, 2) % file.size;
        file.data[place] = (char)take_number(&edits, 1);
    }
}

void save(const char *path, bytes contents)
{
    char folders[PATH_MAX];
    snprintf(folders, sizeof folders, "%s", path);
    if (unlink(path) != 0)
        sgm_cache_make_folders(folders);
    const int file = open(path, O_WRONLY | O_CREAT, 0600);
    CHECK(file >= 0 && write(file, contents.data, contents.size) == (ssize_t)contents.size);
    close(file);
}

bytes load(const char *path)
{
    const int file = open(path, O_RDONLY);
    CHECK(file >= 0);
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    const bytes contents = {malloc(size), size};
    CHECK(contents.data && pread(file, contents.data, size, 0) == (ssize_t)size);
    close(file);
    return contents;
}
