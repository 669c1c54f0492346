/* What may come next on a command line. The scripts beside this file hand it to their shells. */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

/* Completes the last of the words that follow the program's name, which may be empty. It prints
 * "words", "files" or "folders"; a line with the start of that word that stays, such as "--kind="
 * or "fir:@"; and for "words", a line for each that may replace the rest, with a tab and its help.
 * One that ends in ':' or '=' wants no space after it. */
void print_completions(const char *const *words, int count);

#endif
