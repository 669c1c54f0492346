#include "files/input.h"

static outcome run(const settings *asked)
{
    return misuse("%s: TO BE WRITTEN", asked->operands[0]);
}

const command stats_command = {.name = "stats",
                               .usage = "IN",
                               .summary = "",
                               .details = "",
                               .example = "",
                               .operands = 1,
                               .run = run};
