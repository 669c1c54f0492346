#include "files/input.h"

static outcome run(const settings *asked)
{
    return misuse("%s: TO BE WRITTEN", asked->operands[0]);
}

const command peaks_command = {.name = "peaks",
                               .usage = "IN",
                               .summary = "",
                               .details = "",
                               .example = "",
                               .operands = 1,
                               .run = run};
