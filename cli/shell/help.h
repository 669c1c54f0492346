/* --help, drawn from the tables of commands, options and stages. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "shell/command.h"
#include "shell/text.h"
#include "sigmill/pipeline.h"

void print_overview(void);
void print_command_help(const command *subject);

/* "bandpass:LO,HI", "abs". */
phrase stage_usage(const sgm_stage_info *stage);

/* Whether an earlier stage has the option too. It is explained where it first appears. */
bool appears_before(const sgm_stage_option *option, int stage);

#endif
