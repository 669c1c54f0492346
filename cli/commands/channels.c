#include "files/input.h"

static outcome run(const settings *asked)
{
    return misuse("%s: TO BE WRITTEN", asked->operands[0]);
}

const command channels_command = {.name = "channels",
                                  .usage = "IN",
                                  .summary = "",
                                  .details = "",
                                  .example = "",
                                  .operands = 1,
                                  .run = run};
