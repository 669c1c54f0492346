/* Commands and their options, as tables that feed the parser, --help, the manual page and
 * completion. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "shell/report.h"
#include "shell/settings.h"

typedef enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_CHOICE,   /* const char *: one of the words in `value`, which are apart by '|' */
    OPTION_INTEGER,  /* int64_t, from `least` to `most` */
    OPTION_NUMBER,   /* double, 0 or more */
    OPTION_POSITIVE, /* double, more than 0 */
    OPTION_RANGE,    /* double[2], rising */
    OPTION_TYPE,     /* sgm_type */
    OPTION_STORED,   /* file_type */
} option_kind;

/* Commands may give one name different meanings, but must agree on whether it takes a value. */
typedef struct command_option {
    const char *name;
    const char *value; /* what stands for its value in the help; NULL for a flag */
    const char *help;
    option_kind kind;
    size_t field;         /* where it goes in the settings */
    const char *fallback; /* its default, as a user would write it */
    int64_t least;
    int64_t most;
} command_option;

/* The part of an option's entry that says how its value is read and where it goes. */
#define INTO(name, option_kind) .kind = (option_kind), .field = offsetof(settings, name)

enum {
    MAX_OPTION_LISTS = 5
};

/* Sizes that a double holds exactly, since options are read as numbers like "48k". */
#define MAX_INTEGER (INT64_C(1) << 53)

typedef struct command {
    const char *name;
    const char *usage;   /* its operands */
    const char *summary; /* one line */
    const char *details; /* a paragraph */
    const char *example;
    int operands;      /* how many it needs */
    bool takes_more;   /* whether it accepts others after those */
    bool takes_stages; /* whether the others are stages */
    /* Each list ends with an option that has no name. */
    const command_option *options[MAX_OPTION_LISTS];
    outcome (*run)(const settings *asked);
} command;

/* Ends with NULL. */
extern const command *const commands[];

/* NULL if there is none of that name. */
const command *find_command(const char *name);

/* The options of a command, counted through all its lists; NULL past the last. */
const command_option *option_at(const command *owner, int index);

/* Whether the command line has the option of that name. */
bool was_given(const settings *asked, const char *name);

/* The name of the first option in a list that it has; NULL for none. */
const char *first_given(const settings *asked, const command_option *list);

#endif
