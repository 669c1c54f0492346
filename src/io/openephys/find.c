/* Finding the recordings in a tree such as SESSION/Record Node 101/experiment1/recording1. */
#include "base/memory.h"
#include "base/text.h"
#include "io/openephys/openephys.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* The folders from a session's down to a recording's. */
#define DEPTH 3

static bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

/* Takes over `path`, which is NULL if there was no memory for it. */
static sgm_status add_path(sgm_oe_tree *tree, char *path)
{
    char **paths =
        path ? (char **)sgm_reallocate((void *)tree->paths, tree->count + 1, sizeof *paths) : NULL;
    if (!paths) {
        free(path);
        return SGM_ERROR_MEMORY;
    }
    paths[tree->count++] = path;
    tree->paths = paths;
    return SGM_OK;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Shorter names first, so that recording2 comes before recording10. */
static int compare_names(const struct dirent **left, const struct dirent **right)
{
    const int longer = (int)strlen((*left)->d_name) - (int)strlen((*right)->d_name);
    return longer ? longer : strcmp((*left)->d_name, (*right)->d_name);
}

static char *join(const char *folder, const char *name)
{
    const size_t length = strlen(folder);
    return sgm_format("%s%s%s", folder, length && folder[length - 1] == '/' ? "" : "/", name);
}

/* What cannot be looked into holds no recording, unless the reason is a lack of memory. */
static sgm_status pass_over(const char *path)
{
    return errno == ENOMEM ? sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not search %s", path)
                           : SGM_OK;
}

/* The folder's own recording, or else those up to `depth` folders below it. */
static sgm_status search(const char *folder, int depth, sgm_oe_tree *tree)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_visible, compare_names);
    if (count < 0)
        return pass_over(folder);
    sgm_status status = SGM_OK;
    bool has_own = false;
    for (int i = 0; i < count && !has_own; i++) {
        has_own = sgm_is_among(entries[i]->d_name, SGM_OE_STRUCTURE);
        if (has_own)
            status = add_path(tree, join(folder, entries[i]->d_name));
    }
    for (int i = 0; i < count; i++) {
        if (status == SGM_OK && !has_own && depth > 0 && entries[i]->d_type != DT_REG) {
            char *below = join(folder, entries[i]->d_name);
            status = below ? search(below, depth - 1, tree) : SGM_ERROR_MEMORY;
            free(below);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

/* Cuts the last name off an absolute path, and gives that name. */
static const char *climb(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash)
        return "";
    *slash = '\0';
    return slash + 1;
}

/* The recording above a continuous.dat, its folder, or the folder "continuous". */
static sgm_status search_above(const char *path, sgm_oe_tree *tree)
{
    char *place = realpath(path, NULL);
    if (!place)
        return pass_over(path);
    if (!is_folder(place))
        climb(place);
    const char *name = climb(place);
    const bool has_all = strcmp(name, "continuous") == 0;
    sgm_status status = SGM_OK;
    if (has_all || strcmp(climb(place), "continuous") == 0)
        status = search(place, 0, tree);
    if (status == SGM_OK && !has_all && tree->count > 0) {
        tree->only = sgm_format("%s", name);
        status = tree->only ? SGM_OK : SGM_ERROR_MEMORY;
    }
    free(place);
    return status;
}

sgm_status sgm_oe_find(const char *path, sgm_oe_tree *tree)
{
    if (is_folder(path))
        SGM_TRY(search(path, DEPTH, tree));
    else if (sgm_path_has_extension(path, "oebin"))
        return add_path(tree, sgm_format("%s", path));
    return tree->count > 0 ? SGM_OK : search_above(path, tree);
}

void sgm_oe_release_tree(sgm_oe_tree *tree)
{
    for (int i = 0; i < tree->count; i++)
        free(tree->paths[i]);
    free((void *)tree->paths);
    free(tree->only);
}

const char *sgm_oe_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int sgm_oe_folder_length(const json_t *entry)
{
    const char *name = sgm_oe_text(entry, "folder_name");
    for (const char *part = name; *part; part += strspn(part, "/")) {
        if (strcspn(part, "/") == 2 && strncmp(part, "..", 2) == 0)
            return 0;
        part += strcspn(part, "/");
    }
    int length = (int)strlen(name);
    while (length > 0 && name[length - 1] == '/')
        length--;
    return length;
}

char *sgm_oe_path(const char *structure, const char *group, const json_t *entry, const char *name)
{
    const int folder = (int)(sgm_path_name(structure) - structure);
    if (!entry)
        return sgm_format("%.*s%s", folder, structure, name);
    return sgm_format("%.*s%s/%.*s/%s", folder, structure, group, sgm_oe_folder_length(entry),
                      sgm_oe_text(entry, "folder_name"), name);
}

char *sgm_oe_samples_path(const char *structure, const json_t *stream)
{
    char *stem = sgm_oe_path(structure, "continuous", stream, "continuous.");
    char *path = stem ? sgm_path_beside(stem, "dat") : NULL;
    free(stem);
    return path;
}
