#include "cytometry/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* With a number and the longest suffix, a stem stays within the 255 bytes of a file's name. */
enum {
    LONGEST_STEM = 200
};

static phrase stem_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    int length = (int)strlen(name);
    if (has_extension(name, ".fcs") || has_extension(name, ".lmd"))
        length -= 4;
    while (length > LONGEST_STEM || (length > 0 && is_continuation(name[length])))
        length--;
    return length > 0 ? phrase_of("%.*s", length, name) : phrase_of("sample");
}

/* Some file systems ignore case. */
static int count_stems(const phrase *stems, int count, const char *stem)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        found += strcasecmp(stems[i].text, stem) == 0;
    return found;
}

/* An input keeps its own stem if it is the first with it. Later ones get a number that is free. */
static void name_outputs(const folder *own)
{
    const int count = own->asked->operand_count;
    for (int i = 0; i < count; i++)
        own->stems[i] = stem_of(own->asked->operands[i]);
    for (int i = count - 1; i > 0; i--) {
        const phrase stem = own->stems[i];
        int number = count_stems(own->stems, i, stem.text) + 1;
        if (number == 1)
            continue;
        while (count_stems(own->stems, count, phrase_of("%s-%d", stem.text, number).text) > 0)
            number++;
        own->stems[i] = phrase_of("%s-%d", stem.text, number);
    }
}

static outcome make_folders(const char *path)
{
    char part[PATH_MAX];
    const size_t length = strlen(path);
    for (size_t end = 1; end <= length && end < sizeof part; end++) {
        if (path[end] && path[end] != '/')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        if (mkdir(part, 0777) != 0 && errno != EEXIST && end == length)
            return fail("--out %s: cannot make the folder: %s", path, strerror(errno));
    }
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return fail("--out %s: is not a folder; name one, or a new one", path);
    return DONE;
}

outcome open_folder(const settings *asked, folder *own)
{
    *own = (folder){asked, allocate(asked->operand_count, sizeof *own->stems),
                    allocate(asked->operand_count, sizeof *own->inputs)};
    if (!own->stems || !own->inputs)
        return FAILED;
    for (int i = 0; i < asked->operand_count; i++)
        if (stat(asked->operands[i], &own->inputs[i]) != 0)
            own->inputs[i] = (struct stat){0};
    name_outputs(own);
    return make_folders(asked->for_peacoqc.out);
}

void close_folder(folder *own)
{
    free(own->stems);
    free(own->inputs);
}

outcome open_in_folder(const folder *own, const char *stem, const char *suffix, sgm_output **output)
{
    const char *out = own->asked->for_peacoqc.out;
    char path[PATH_MAX + sizeof(phrase)];
    snprintf(path, sizeof path, "%s%s%s%s", out, out[strlen(out) - 1] == '/' ? "" : "/", stem,
             suffix);
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    for (int i = 0; exists && i < own->asked->operand_count; i++)
        if (facts.st_dev == own->inputs[i].st_dev && facts.st_ino == own->inputs[i].st_ino)
            return fail("%s: is an input, which is never overwritten; choose another --out", path);
    return check(sgm_output_open(path, NULL, own->asked->force, output));
}
