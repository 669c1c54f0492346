/* What a file format provides, and what it may see of a recording and of a writer.
 *
 * A format moves runs of samples that are adjacent in the file: all channels of `count` instants if
 * its layout is interleaved (`channel` is then 0), or `count` samples of one channel if planar.
 * Shared code checks arguments, selects channels, changes layouts and gathers small writes. */
#ifndef SGM_IO_FORMAT_H
#define SGM_IO_FORMAT_H

#include "base/error.h"
#include "base/fork.h"
#include "base/view.h"
#include "io/file.h"
#include "io/storage.h"
#include "io/timeline.h"
#include "pipeline/signal.h"
#include "sigmill/output.h"

/* How much of a file's start tells its format. A shorter file is padded with zeros. */
#define SGM_HEAD_SIZE 32

typedef struct sgm_sample_run {
    int64_t channel, first, count;
} sgm_sample_run;

typedef struct sgm_file_format {
    /* NULL for a format that has no header. */
    bool (*recognises)(const char *path, const unsigned char *head);
    bool has_time_axis;

    /* Sets the recording's name, layout and `whole`, and may set `state`, `slots`, `variant` and
     * the start of `timeline`. A format with streams adds them all and then chooses one. */
    sgm_status (*open)(sgm_recording *recording, const sgm_recording_options *options);
    sgm_status (*read)(sgm_recording *recording, sgm_sample_run run, void *samples);
    /* In place of `read`, for a planar format whose channels' runs are short: fills a planar view
     * with the channels in `slots`. */
    sgm_status (*read_rows)(sgm_recording *recording, const int64_t *slots, int64_t first,
                            const sgm_view *rows);
    bool reads_in_parallel; /* `read` changes nothing, as sgm_flat_read() does not */
    /* Adds the annotations and gaps to the recording's timeline, when they are first wanted; may be
     * NULL. The rate is final by then. Other threads may be reading samples. */
    sgm_status (*annotate)(sgm_recording *recording);
    /* Frees a `state` that is not NULL. */
    void (*close)(void *state);

    /* What it can store under this name; NULL if the extension is not one of its own. A format
     * that is only read has no such function, nor any of those below. */
    const sgm_storage *(*storage)(const char *path, const sgm_writer_options *options);
    const char *extensions; /* for messages; NULL if another format lists them */
    bool is_pair;           /* `start` opens the writer's output and its companion */
    bool keeps_timeline;    /* the writer's timeline is filled before `start` */

    /* Checks the writer's signal, writes a header, and may set `state`. */
    sgm_status (*start)(sgm_writer *writer, const sgm_writer_options *options);
    sgm_status (*write)(sgm_writer *writer, sgm_sample_run run, const void *samples);
    sgm_status (*finish)(sgm_writer *writer); /* may be NULL; the length is known by now */
    void (*discard)(void *state);
} sgm_file_format;

extern const sgm_file_format sgm_audio_format, sgm_npy_format, sgm_raw_format, sgm_spikeglx_format;
extern const sgm_file_format sgm_edf_format, sgm_iq_format, sgm_sigmf_format;

/* Written through sigmill/fcs.h alone, since a signal has no keywords. */
extern const sgm_file_format sgm_fcs_format;

/* The one format that is also given folders, as a `file` that has a path and is not open. */
extern const sgm_file_format sgm_openephys_format;

extern const sgm_file_format sgm_table_format;

/* Whether a file is one even if its first heading, such as FORMAT, starts as a header does. */
bool sgm_is_surely_a_table(const char *path, const unsigned char *head);

/* The name of an option that is for tables only, if any is given; else NULL. */
const char *sgm_first_table_option(const sgm_recording_options *options);

/* These are in no table, since no name or content picks them: the reader of pipes, and the writer
 * of WAV that needs no length in advance. */
extern const sgm_file_format sgm_pipe_format, sgm_wav_stream_format;

/* The format that the file's contents name; *format is NULL if there is none. */
sgm_status sgm_recognise_format(const sgm_file *file, const sgm_file_format **format);

/* The format that an output's extension names. */
sgm_status sgm_output_format(const char *path, const sgm_writer_options *options,
                             const sgm_file_format **format);

/* A detail, or a warning if it has no key. */
typedef struct sgm_note {
    const char *key;
    char *text;
} sgm_note;

struct sgm_recording {
    sgm_file file;
    sgm_file companion; /* a header in a file of its own, or closed */
    char *metadata;     /* the text of a SpikeGLX .meta, or NULL */
    const sgm_file_format *format;
    void *state;
    const char *name;
    sgm_layout layout;
    sgm_signal *whole; /* all channels; a rate of 0 if the file states none */
    int64_t *slots;    /* where each channel is stored, or NULL if they are in order */
    sgm_note *notes;
    int note_count;
    sgm_recording_stream_info *streams;
    int stream_count, stream;
    sgm_timeline timeline;
    sgm_datatype datatype;     /* of raw samples and SigMF; else it has no part */
    sgm_radio_tuning *tunings; /* none, or at least two */
    int64_t tuning_count;
    /* One line that tells this reading of the file from others with the same stream, type and
     * shape, such as the options that changed it; or NULL. It names pyramids, and is freed. */
    char *variant;

    bool has_timeline;                  /* it is complete */
    sgm_lock timeline_lock, notes_lock; /* any thread may be the first to want annotations */
    char start_time[SGM_DATETIME_SIZE];
    sgm_signal *selected;
    int64_t *selected_slots;
    void *buffer;  /* made when a read first needs it */
    sgm_lock lock; /* held by a read that uses the buffer, or a format's state */
};

/* Whether reads into blocks without gaps, in the recording's layout, take no lock. */
bool sgm_recording_reads_in_parallel(const sgm_recording *recording);

/* Makes `whole`, with errors that name the file. */
sgm_status sgm_recording_describe(sgm_recording *recording, sgm_type type, int64_t channels,
                                  int64_t length, double rate);

/* Lists a stream, with a copy of its name. */
sgm_status sgm_recording_add_stream(sgm_recording *recording, const char *name, int64_t channels,
                                    int64_t length, double rate);

/* Sets `stream` to the index of the one that the options ask for, among at least one. */
sgm_status sgm_recording_choose_stream(sgm_recording *recording,
                                       const sgm_recording_options *options);

/* The file's name is put before a warning. A detail's key must outlive the recording. */
sgm_status sgm_recording_warn(sgm_recording *recording, const char *format, ...) SGM_PRINTF(2);
sgm_status sgm_recording_warn_of(sgm_recording *recording, const char *path, const char *text);
sgm_status sgm_recording_add_detail(sgm_recording *recording, const char *key, const char *value);

/* Says what a file cannot hold of what it was given, after its name. */
sgm_status sgm_writer_warn(sgm_writer *writer, const char *format, ...) SGM_PRINTF(2);

/* Checks a block that is to be filled, and fills it, as sgm_recording_read() does. */
sgm_status sgm_recording_view(const sgm_recording *recording, const sgm_array *block,
                              sgm_view *view);
sgm_status sgm_recording_fill(sgm_recording *recording, int64_t first, const sgm_view *block);

static inline bool sgm_asks_for_raw(const sgm_recording_options *options)
{
    return options->raw_type != SGM_NO_TYPE || options->raw_datatype;
}

/* Sets the name, `datatype`, and `whole` with an unknown length, from the options for raw samples.
 */
sgm_status sgm_raw_describe(sgm_recording *recording, const sgm_recording_options *options);

/* Is shown what a writer is given, and cannot fail it. The first member of its own struct. */
typedef struct sgm_watcher sgm_watcher;
struct sgm_watcher {
    void (*see)(sgm_watcher *watcher, const sgm_view *block, int64_t position);
    void (*finish)(sgm_watcher *watcher, const char *path);
    void (*release)(sgm_watcher *watcher);
};

struct sgm_writer {
    char *path; /* for messages */
    sgm_output *output;
    sgm_output *companion; /* a header that gets its name with the output, or NULL */
    sgm_output *added;     /* likewise, but the caller's */
    sgm_progress progress; /* of the format's `finish`; may be NULL */
    void *user;
    const sgm_file_format *format;
    void *state;
    sgm_watcher *watcher; /* may be NULL */
    char **warnings;
    int warning_count;
    const sgm_storage *storage;
    sgm_signal *signal;
    sgm_layout layout;     /* the storage's, but interleaved if the length is unknown */
    sgm_timeline timeline; /* counts from the file's first sample, and is cut to its length */
    char *variant;         /* what the finished file will have as a recording; `start` may set it */

    sgm_datatype datatype; /* how the signal's type lies in the file */
    sgm_rounding rounding;
    bool is_rounded; /* real integers, in steps that the signal did not come in */

    int64_t written; /* samples that the format has been given */
    int64_t pending; /* samples after those, waiting in the buffer */
    sgm_view buffer; /* its memory is made when a write first needs it */
    bool ended;      /* by finishing or by a failure */
};

/* For the `start` of a pair: opens `output` and `companion`, with these extensions. */
sgm_status sgm_writer_open_pair(sgm_writer *writer, const char *samples, const char *header,
                                const sgm_writer_options *options);

/* Sets the writer's `signal` and `datatype`, once it has its path and storage. */
sgm_status sgm_writer_choose_storage(sgm_writer *writer, const sgm_signal *signal, int64_t length,
                                     const sgm_writer_options *options);

#endif
