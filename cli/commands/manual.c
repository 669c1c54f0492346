/* The manual page, in roff's man macros, from the tables of commands, options and stages. */
#include "shell/help.h"

#include <string.h>

static const char opening[] =
    ".SH NAME\n"
    "sigmill \\- filter, measure and draw multi-channel recordings, on the CPU or a GPU\n"
    ".SH SYNOPSIS\n";

static const char description[] =
    ".SH DESCRIPTION\n"
    "Sigmill passes a recording through stages, such as filters, resampling and references, in "
    "memory that does not grow with its length, and with SciPy's numbers.\n"
    "It reads audio, SpikeGLX, Open Ephys, EDF, BDF, SigMF, FCS, tables of text, NumPy's arrays "
    "and raw samples.\n"
    "An output's extension names its format, and it gets its name only when it is whole.\n"
    ".PP\n"
    "Options may come anywhere, as \\fB\\-\\-rate 30k\\fR or \\fB\\-\\-rate=30k\\fR; after "
    "\\fB\\-\\-\\fR nothing is an option.\n"
    "Numbers may end in k, M or G.\n"
    "An IN or OUT of \\fB\\-\\fR is the standard input or output.\n"
    ".TP\n\\fB\\-h\\fR, \\fB\\-\\-help\\fR\n"
    "list the commands and stages, or a command's options\n"
    ".TP\n\\fB\\-\\-version\\fR\nprint the version\n"
    ".SH COMMANDS\n";

static const char before_stages[] =
    ".SH STAGES\n"
    "A stage is written \\fIname\\fB:\\fIarg\\fB,\\fIarg\\fB,\\fIkey\\fB=\\fIvalue\\fR, and stages "
    "are applied in order.\n"
    "Frequencies are in Hz, and \\fB@\\fIFILE\\fR stands for the numbers in a text or .npy file.\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\ndone, perhaps with warnings\n"
    ".TP\n1\nbad input, or a failure\n"
    ".TP\n2\nwrong usage\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B SIGMILL_TUNE\n"
    "\\fBoff\\fR always takes the rule of thumb's candidate, which gives the same bits on every "
    "run\n"
    ".TP\n.B SIGMILL_PYRAMID_LIMIT\nthe bytes that pyramids may take in the cache (default 20G)\n"
    ".TP\n.B XDG_CACHE_HOME\nholds the cache, in place of \\fI\\(ti/.cache\\fR\n"
    ".TP\n.B TMPDIR\nwhere a piped input and the values of a large table wait\n"
    ".SH FILES\n"
    ".TP\n.I \\(ti/.cache/sigmill\n"
    "compiled kernels, tuned choices and pyramids; it may be deleted at any time\n"
    ".SH SEE ALSO\n"
    "The whole manual, with worked examples and the file formats, starts at README.md in the "
    "source, or in \\fIshare/doc/sigmill\\fR under the installation's prefix.\n";

/* So that roff shows each character as a shell needs it, and takes no line for a request. */
static void print_text(const char *text)
{
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        static const char special[] = "\\-'\"`^~|";
        static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(dq",
                                              "\\(ga", "\\(ha", "\\(ti", "|\\:"};
        const char *found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_entry(phrase term, const char *value, const char *help, const char *fallback)
{
    print_between(".TP\n\\fB", term.text, "\\fR");
    print_between("\\fI", value, "\\fR\n");
    print_text(help);
    if (fallback)
        print_between(" (default ", fallback, ")");
    putchar('\n');
}

static void print_usage(const command *subject)
{
    print_between("\\fBsigmill ", subject->name, "\\fR ");
    print_between("", subject->usage, "\n");
}

/* Commands share lists of options, which are explained for the first that has them. */
static const command *first_with(const command_option *list)
{
    for (int c = 0; commands[c]; c++)
        for (int i = 0; i < MAX_OPTION_LISTS; i++)
            if (commands[c]->options[i] == list)
                return commands[c];
    return NULL;
}

static void print_own_options(const command_option *list)
{
    for (const command_option *option = list; option->name; option++)
        print_entry(phrase_of("--%s%s", option->name, option->value ? " " : ""),
                    option->value ? option->value : "", option->help, option->fallback);
}

static void print_shared_options(const command_option *list)
{
    printf(".PP\nAs for \\fB%s\\fR:\n", first_with(list)->name);
    for (const command_option *option = list; option->name; option++)
        print_between("\\fB\\-\\-", option->name, option[1].name ? "\\fR,\n" : "\\fR.\n");
}

static void print_command(const command *subject)
{
    printf(".SS %s\n", subject->name);
    print_usage(subject);
    print_between(".PP\n", subject->details, "\n");
    print_between(".PP\n.RS 2\n", subject->example, "\n.RE\n");
    const command_option *const *lists = subject->options;
    for (int i = 0; i < MAX_OPTION_LISTS && lists[i]; i++)
        if (first_with(lists[i]) == subject)
            print_own_options(lists[i]);
    for (int i = 0; i < MAX_OPTION_LISTS && lists[i]; i++)
        if (first_with(lists[i]) != subject)
            print_shared_options(lists[i]);
}

static void print_stage(int index)
{
    const sgm_stage_info *stage = sgm_stage_describe(index);
    print_entry(stage_usage(stage), "", stage->help, NULL);
    puts(".RS");
    for (const sgm_stage_option *const *at = stage->options; *at; at++)
        if (!appears_before(*at, index))
            print_entry(phrase_of("%s=", (*at)->name), (*at)->values, (*at)->help, (*at)->fallback);
    int repeated = 0;
    for (const sgm_stage_option *const *at = stage->options; *at; at++)
        if (appears_before(*at, index))
            print_between(repeated++ ? "\\fB" : ".PP\n\\fB", (*at)->name, "=\\fR\n");
    puts(repeated ? "as above\n.RE" : ".RE");
}

static outcome run(const settings *asked)
{
    (void)asked;
    /* A hyphenated or stretched option would be copied wrongly. HY and AD keep groff's macros from
     * turning both on again. */
    printf(".nr HY 0\n.ds AD l\n.TH SIGMILL 1 \"\" \"Sigmill %s\"\n.nh\n.ad l\n", sgm_version());
    fputs(opening, stdout);
    for (int i = 0; commands[i]; i++) {
        fputs(i > 0 ? ".br\n" : "", stdout);
        print_usage(commands[i]);
    }
    fputs(description, stdout);
    for (int i = 0; commands[i]; i++)
        print_command(commands[i]);
    fputs(before_stages, stdout);
    for (int i = 0; sgm_stage_describe(i); i++)
        print_stage(i);
    fputs(closing, stdout);
    return DONE;
}

const command manual_command = {
    .name = "manual",
    .usage = "",
    .summary = "print the manual page, for man",
    .details = "Prints the source of the manual page, which has every command, option and stage.",
    .example = "sigmill manual | man -l -",
    .run = run,
};
