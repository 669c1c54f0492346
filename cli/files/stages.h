/* The stages on a command line, made into the text that a pipeline takes. */
#ifndef CLI_STAGES_H
#define CLI_STAGES_H

#include "shell/report.h"

/* Joins the words by spaces, with the numbers in FILE in place of each @FILE. Free the text. */
outcome join_stages(const char *const *words, int count, char **text);

#endif
