/* The folder of a batch's outputs, and their names in it. */
#ifndef CLI_CYTOMETRY_FOLDER_H
#define CLI_CYTOMETRY_FOLDER_H

#include "shell/command.h"
#include "shell/text.h"
#include "sigmill/output.h"

#include <sys/stat.h>

typedef struct folder {
    const settings *asked;
    phrase *stems;       /* for each input, what its outputs' names begin with; all differ */
    struct stat *inputs; /* zeroed for one that is missing */
} folder;

/* Makes the folder that --out names. Close it, also after a failure. */
outcome open_folder(const settings *asked, folder *own);
void close_folder(folder *own);

/* Starts the file whose name is the stem and then the suffix. No input of the batch is replaced. */
outcome open_in_folder(const folder *own, const char *stem, const char *suffix,
                       sgm_output **output);

#endif
