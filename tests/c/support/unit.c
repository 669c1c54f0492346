#include "support/unit.h"

#include <string.h>

void check_status(sgm_status got, sgm_status wanted, const char *words, const char *file, int line)
{
    if (got == wanted && strstr(sgm_last_error(), words))
        return;
    print_error("status %d, wanted %d with '%s'; the message is: %s\n", (int)got, (int)wanted,
                words, sgm_last_error());
    _fail(file, line);
}
