/* Recordings: files of samples, read and written in chunks. Not in the minimal build. */
#ifndef SIGMILL_RECORDING_H
#define SIGMILL_RECORDING_H

#include "sigmill/pipeline.h"

SGM_BEGIN_DECLS

/* An open file. Threads may read its samples at the same time, in jobs too; all else that changes
 * it is for one thread at a time. */
typedef struct sgm_recording sgm_recording;

/* Whether this is a sample type as radio software names it: c or r for complex or real; u8, i8,
 * u16, i16, u32, i32, f32 or f64, where s may stand for i; and _be if it is big-endian, else _le or
 * nothing. In memory, complex integers are SGM_C64, or SGM_C128 for 32 bits a part. */
SGM_API bool sgm_is_datatype(const char *name);

typedef struct sgm_recording_options {
    size_t size;
    double rate;        /* in Hz, for a file that states none (or the same); 0 if unknown */
    const char *stream; /* which of a file's streams, by name or index; NULL for the default */
    int time_axis;      /* of a .npy array: 0 or 1, or -1 for the longer axis */
    sgm_type raw_type;  /* if set, the file has no header: little-endian, interleaved samples */
    int64_t raw_channels;
    int64_t raw_offset;       /* bytes before the first sample */
    bool header_suffices;     /* a header whose file of samples is missing opens with none */
    const char *raw_datatype; /* in place of raw_type; then raw_channels may be 0 for one */

    /* For a table of text: each overrides what is told from the file, unless it is NULL or -1. */
    const char *separator; /* "comma", "semicolon", "tab", "space", "bar", "none" or a character */
    const char *decimal;   /* "point" or "comma" */
    int64_t skip_lines;    /* all lines above the values, with the header */
    int64_t header_line;   /* of the names, from 1; 0 for none */
    const char *columns;   /* the channels, by name or by position from 0, as in "1-3,Speed" */
    const char *time_column; /* one such, or "none" */
    const char *time_unit;   /* of its numbers, such as "ms" */
    const char *date_order;  /* "dmy" or "mdy" */
    const char *missing;     /* one more text, or a number, that stands for NaN */
    const char *empty_rows;  /* "skip" or "nan" */
} sgm_recording_options;

/* clang-format off */
#define SGM_RECORDING_DEFAULTS \
    {sizeof(sgm_recording_options), 0.0, NULL, -1, SGM_NO_TYPE, 0, 0, false, NULL, \
     NULL, NULL, -1, -1, NULL, NULL, NULL, NULL, NULL, NULL}
/* clang-format on */

/* Tells the format from the file's contents. A truncated file opens, with a warning. An option that
 * does not apply to the file is an error. Audio has the unit "FS": its physical values span -1
 * to 1. Either file of a SpikeGLX pair may be named. */
SGM_API sgm_status sgm_recording_open(const char *path, const sgm_recording_options *options,
                                      sgm_recording **recording);

/* Reads WAV, or the raw samples that the options describe, in order from a copy of `descriptor`.
 * It waits for the header. The length is unknown until the recording is spooled, and until then
 * samples are received rather than read. `name` is for messages. With any of a table's options, it
 * reads all of a table instead, which is then like one from a file. */
SGM_API sgm_status sgm_recording_open_pipe(int descriptor, const char *name,
                                           const sgm_recording_options *options,
                                           sgm_recording **recording);
SGM_API void sgm_recording_close(sgm_recording *recording);

/* The stored type, the length, the rate and the channels. Valid until a selection or the close. */
SGM_API const sgm_signal *sgm_recording_signal(const sgm_recording *recording);

/* "wav", "flac", "npy", "raw", "edf", "bdf", "sigmf", "spikeglx" and the like, or the usual
 * extension of another audio format. */
SGM_API const char *sgm_recording_format(const sgm_recording *recording);

/* The layout that it reads fastest. */
SGM_API sgm_layout sgm_recording_layout(const sgm_recording *recording);

/* One line, which names the file, for each thing that is odd about it; NULL past the last. */
SGM_API const char *sgm_recording_warning(const sgm_recording *recording, int index);

/* Facts particular to the format, such as "time_axis" and "1"; false past the last. */
SGM_API bool sgm_recording_detail(const sgm_recording *recording, int index, const char **key,
                                  const char **value);

/* The channels of a file that share a rate and a device. A recording is one such stream. */
typedef struct sgm_recording_stream_info {
    const char *name; /* "" if the format has no names for streams */
    int64_t channels, length;
    double rate;
} sgm_recording_stream_info;

/* Each of the file's streams, of which there is at least one; NULL past the last. */
SGM_API const sgm_recording_stream_info *sgm_recording_stream(const sgm_recording *recording,
                                                              int index);

/* Which of them was opened. The default is the one with most channels, and then the fastest. */
SGM_API int sgm_recording_stream_index(const sgm_recording *recording);

/* When the first sample was taken, as in "2024-03-09T14:05:00.25"; NULL if the file does not say.
 * It ends in Z if it is UTC, and is otherwise what a clock showed in an unknown zone. */
SGM_API const char *sgm_recording_start_time(const sgm_recording *recording);

/* The most annotations, and the most gaps, of a file. */
#define SGM_MAX_ANNOTATIONS (1 << 22)

/* Times are in seconds. An onset counts from the first sample and leaves out gaps, so that onset
 * times rate is a position among the samples. It may lie outside them. */
typedef struct sgm_annotation {
    double onset;
    double duration; /* 0 for an instant */
    const char *text;
} sgm_annotation;

/* Time that passed between two adjacent samples, beyond their usual step. */
typedef struct sgm_gap {
    double onset;    /* of the sample after it */
    double duration; /* negative if the file's clock goes back */
} sgm_gap;

/* These lists are in the order of their onsets, and valid until the close. The first call of either
 * reads both, which may take a pass through the file and add warnings. */
SGM_API sgm_status sgm_recording_annotations(sgm_recording *recording,
                                             const sgm_annotation **annotations, int64_t *count);
SGM_API sgm_status sgm_recording_gaps(sgm_recording *recording, const sgm_gap **gaps,
                                      int64_t *count);

/* The centre frequency from sample `first` on, in Hz; 0 if the file states none there. */
typedef struct sgm_radio_tuning {
    int64_t first;
    double centre;
} sgm_radio_tuning;

/* For a receiver that was retuned, each of its tunings in turn; NULL past the last, and at once for
 * any other recording. The signal's centre is that of the first. */
SGM_API const sgm_radio_tuning *sgm_recording_tuning(const sgm_recording *recording, int64_t index);

/* Gives the signal this centre in place of the file's, and of its tunings. */
SGM_API sgm_status sgm_recording_set_centre(sgm_recording *recording, double frequency);

/* From now on the recording is just these channels, given by their positions in the file; all of
 * them if `channels` is NULL. A failure leaves the selection as it was. */
SGM_API sgm_status sgm_recording_select(sgm_recording *recording, const int64_t *channels,
                                        int64_t count);

/* Fills the host array `block`, [channels, n] of the stored type, with the stored values from
 * sample `first` on. A pipeline, even one without stages, turns them into physical values. It is
 * fastest for a block without gaps in the recording's layout, and compressed audio in order. */
SGM_API sgm_status sgm_recording_read(sgm_recording *recording, int64_t first,
                                      const sgm_array *block);

/* Makes `source`, which starts as SGM_SOURCE_DEFAULTS, read the recording. */
SGM_API void sgm_recording_source(sgm_recording *recording, sgm_source *source);

/* Fills the start of `block`, as above, with a pipe's next `count` samples. That is what has come
 * within about 50 ms, and may be none. `ended` says that there will be no more; a cut-off end then
 * adds a warning. */
SGM_API sgm_status sgm_recording_receive(sgm_recording *recording, const sgm_array *block,
                                         int64_t *count, bool *ended);

/* Saves the rest of a pipe in a nameless file under $TMPDIR or /tmp, after which the recording is
 * those samples, with a length and random access. Any other recording is left as it is. */
SGM_API sgm_status sgm_recording_spool(sgm_recording *recording);

/* A file being written. It has a temporary name, or none, until it is finished. */
typedef struct sgm_writer sgm_writer;

typedef struct sgm_writer_options {
    size_t size;
    sgm_type type; /* of the stored samples; SGM_NO_TYPE chooses, as sgm_writer_open() says */
    double scale;  /* the physical value of one stored unit; 0 chooses likewise */
    const sgm_recording *source; /* where the signal came from, which is never overwritten */
    bool overwrite;              /* whether another existing file may be replaced */
    int64_t first; /* the signal's sample that the file starts at, if its format records that */
    const char *metadata; /* the text of a SpikeGLX .meta, in place of the source's; or NULL */
    /* For a format that holds them. Both count from the signal's sample 0, and the file gets what
     * belongs to its own samples. NULL takes the source's. */
    const char *start_time; /* as sgm_recording_start_time() gives it; "" for none */
    const sgm_annotation *annotations;
    int64_t annotation_count;
    const char *datatype; /* in place of `type`; see sgm_is_datatype() */
    /* Follows sgm_writer_finish() where that makes a pass of its own, as for EDF. May be NULL. */
    sgm_progress progress;
    void *user;
} sgm_writer_options;

/* clang-format off */
#define SGM_WRITER_DEFAULTS \
    {sizeof(sgm_writer_options), SGM_NO_TYPE, 0.0, NULL, false, 0, NULL, NULL, NULL, 0, NULL, NULL, NULL}
/* clang-format on */

/* Starts a file for `length` samples of `signal`, in the format that the path's extension names.
 * Unless the options say otherwise, .npy holds physical values in the type that the signal is
 * computed in, and audio and raw files keep the type and scale of the source (or, without one, of
 * the signal) as far as the format can. The length may be SGM_UNKNOWN_LENGTH. With a SpikeGLX
 * source or metadata, a .bin or .meta names a SpikeGLX pair, whose channels are found by name. The
 * writer copies the signal, and needs the source during this call only. */
SGM_API sgm_status sgm_writer_open(const char *path, const sgm_signal *signal, int64_t length,
                                   const sgm_writer_options *options, sgm_writer **writer);

/* Likewise for "raw", "wav" or "csv" samples that go in order, and at once, to a copy of
 * `descriptor`. `name` is for messages. If the reader hangs up, a write raises SIGPIPE as the
 * system's does. */
SGM_API sgm_status sgm_writer_open_pipe(int descriptor, const char *name, const char *format,
                                        const sgm_signal *signal, int64_t length,
                                        const sgm_writer_options *options, sgm_writer **writer);

/* How the file stores the signal: its type, length, gains and offsets. An unknown length becomes
 * known when the file is finished. EDF and BDF take physical values, and fit their scale to them.
 */
SGM_API const sgm_signal *sgm_writer_signal(const sgm_writer *writer);

/* The layout that it writes fastest. */
SGM_API sgm_layout sgm_writer_layout(const sgm_writer *writer);

/* Appends a host array, [channels, n] of stored values in the stored type. Small blocks are
 * gathered, so a full disk may show only later. After that the writer can only be closed. */
SGM_API sgm_status sgm_writer_write(sgm_writer *writer, const sgm_array *block);

/* Gives the file its name, once all its samples are written. */
SGM_API sgm_status sgm_writer_finish(sgm_writer *writer);

/* One line, which names the file, for each thing that a finished file could not hold as it was
 * given, such as a name that is too long for EDF; NULL past the last. */
SGM_API const char *sgm_writer_warning(const sgm_writer *writer, int index);

/* What a finished file of integers lost: values clipped, and NaNs written as 0. That covers what
 * sgm_job_write() rounded, and the parts of complex integers, which a writer rounds itself. Either
 * pointer may be NULL. */
SGM_API void sgm_writer_losses(const sgm_writer *writer, int64_t *clipped, int64_t *nans);

/* Frees the writer, and removes the file unless it was finished. */
SGM_API void sgm_writer_close(sgm_writer *writer);

SGM_END_DECLS

#endif
