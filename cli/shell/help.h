/* --help, drawn from the tables of commands, options and stages. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "shell/command.h"

void print_overview(void);
void print_command_help(const command *subject);

#endif
