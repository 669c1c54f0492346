/* Commands and their options, as tables that feed the parser, --help, the manual page and
 * completion. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "commands/channels.h"
#include "commands/fit.h"
#include "commands/peacoqc.h"
#include "commands/peaks.h"
#include "commands/stats.h"
#include "shell/report.h"
#include "sigmill/array.h"

typedef struct given_option {
    const char *name;
    const char *value;
} given_option;

/* A file's sample type: one of the library's, or else a datatype such as "cu8". */
typedef struct file_type {
    sgm_type type;
    const char *datatype;
} file_type;

/* What was asked for. An option that has no default and was not given leaves its field zero. */
typedef struct settings {
    const char **operands; /* the words after the command's name that are no options */
    int operand_count;
    const char **stages; /* those of them that are stages */
    int stage_count;
    const char *output; /* the operand before the stages, if that is not the input */
    const given_option *given;
    int given_count;

    const char *device;
    int64_t threads;
    int64_t chunk;
    int64_t memory_limit;

    const char *channels;
    double from;
    double to;
    const char *stream;
    double rate;
    file_type raw;
    int64_t channel_count;
    int64_t raw_offset;
    const char *time_axis;
    const char *separator, *decimal, *columns, *time_column, *time_unit, *date_order, *missing;
    const char *empty_rows;
    int64_t skip_lines, header_line;

    file_type dtype;
    double scale;
    const char *format;
    bool force;
    bool quiet;
    bool json;
    bool stats;
    bool pyramid;
    bool annotations;
    bool no_annotations;

    int64_t port;
    bool no_browser;

    const char *kind;
    const char *title;
    int64_t width;
    int64_t height;
    const char *frequency_axis;
    double frequencies[2];
    double decibels[2];

    int64_t segment;
    int64_t overlap;
    int64_t fft_length;
    const char *window;
    const char *detrend;
    const char *scaling;
    const char *average;
    double centre;

    double seconds;
    double mains;
    int64_t seed;

    int64_t samples;
    const char *layout;
    const char *workload_type;
    const char *candidate;
    bool all_candidates;

    const char *target;
    const char *operation;
    sgm_type type;
    const char *output_layout;
    const char *sizes;
    int64_t shared_limit;

    stats_settings for_stats;
    peaks_settings for_peaks;
    fit_settings for_fit;
    channels_settings for_channels;
    peacoqc_settings for_peacoqc;
} settings;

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
