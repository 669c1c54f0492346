#include "manual/complete.h"
#include "shell/command.h"
#include "shell/embedded.h"

#include <stdio.h>
#include <string.h>

static outcome run(const settings *asked)
{
    const embedded_file *script = completion_scripts;
    while (script->name && strcmp(script->name, asked->operands[0]) != 0)
        script++;
    if (!script->name)
        return misuse("'%s' has no completion; the shell must be bash, zsh or fish",
                      asked->operands[0]);
    if (asked->operand_count > 1)
        print_completions(asked->operands + 1, asked->operand_count - 1);
    else
        fputs(script->text, stdout);
    return DONE;
}

const command completion_command = {
    .name = "completion",
    .usage = "bash|zsh|fish",
    .summary = "print the script that lets a shell complete these commands",
    .details = "Prints the script with which the Tab key completes commands, options, their "
               "choices, stages and files. Put the line below in ~/.bashrc, or its like in "
               "~/.zshrc after compinit. The script calls this command again, with the words so "
               "far after --.",
    .example = "eval \"$(sigmill completion bash)\"",
    .operands = 1,
    .takes_more = true,
    .run = run,
};
