#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

sgm_status sgm_library_load(const char *const *files, const sgm_symbol *symbols, int symbol_count,
                            void *table)
{
    void *library = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        sgm_set_error("%s", dlerror());
    while (!library && *++files)
        library = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return SGM_ERROR_DEVICE;

    for (int i = 0; i < symbol_count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return sgm_fail(SGM_ERROR_DEVICE, "%s has no %s, so it is too old", *files,
                            symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return SGM_OK;
}

void sgm_outcome_keep(sgm_outcome *outcome, sgm_status status)
{
    outcome->status = status;
    snprintf(outcome->message, sizeof outcome->message, "%s", sgm_last_error());
}

sgm_status sgm_outcome_repeat(const sgm_outcome *outcome)
{
    return outcome->status == SGM_OK ? SGM_OK : sgm_fail(outcome->status, "%s", outcome->message);
}
