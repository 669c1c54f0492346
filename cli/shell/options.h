/* Reading the value of an option. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "shell/command.h"

/* Checks `text` and stores it in the option's field. A flag ignores it. */
outcome set_option(const command_option *option, const char *text, settings *asked);

#endif
