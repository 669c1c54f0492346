/* What the reader and the writer of audio files share. libsndfile does the coding. */
#ifndef SGM_IO_AUDIO_H
#define SGM_IO_AUDIO_H

#include "io/format.h"

#include <sndfile.h>

/* Values passed to libsndfile at once when they need converting. It allows 1,024 channels. */
#define SGM_AUDIO_PIECE 32768

/* The samples' bytes that a format with 32-bit sizes can hold beside its header. */
#define SGM_MAX_BYTES_32 (4 * SGM_GIB - 64 * SGM_KIB)

/* The file as libsndfile sees it. Its reads and writes come back to us, because it passes over
 * some failures, such as a full disk while it closes a FLAC file. */
typedef struct sgm_audio {
    SNDFILE *handle;
    SF_INFO info;
    const sgm_file *input; /* one of these two is set */
    sgm_output *output;
    int64_t input_size; /* as told to libsndfile */
    int64_t offset;     /* in bytes */
    sgm_status status;  /* of the first read or write that failed, which set the message */
    int64_t position;   /* the reader's next instant, or -1 after a failure */
    bool is_decoding;   /* a read is under way; another sees that only after a fork */
    union {
        short shorts[SGM_AUDIO_PIECE];
        int ints[SGM_AUDIO_PIECE];
    } scratch;
} sgm_audio;

/* Opens or reopens the handle, from `info` if it is for writing. */
sgm_status sgm_audio_connect(sgm_audio *audio);

/* The failure of a read or write if there was one, or else libsndfile's `code` as an error. */
sgm_status sgm_audio_fail(const sgm_audio *audio, int code);

/* Describes the recording as audio, whose channels are at full scale. */
sgm_status sgm_audio_describe(sgm_recording *recording, sgm_type type, int64_t channels,
                              int64_t length, double rate);

/* Reads a WAV header from a pipe, up to the first sample, and describes the recording. *bytes is
 * the size that it states for the samples, or -1 if its writer did not know that. */
sgm_status sgm_wav_receive_header(sgm_recording *recording, int64_t *bytes);

bool sgm_audio_recognises(const char *path, const unsigned char *head);
sgm_status sgm_audio_open(sgm_recording *recording, const sgm_recording_options *options);
sgm_status sgm_audio_read(sgm_recording *recording, sgm_sample_run run, void *samples);

const sgm_storage *sgm_audio_storage(const char *path, const sgm_writer_options *options);

/* Refuses a signal that the format with this extension, such as ".wav", cannot hold. */
sgm_status sgm_audio_check(const char *path, const char *extension, const sgm_signal *signal);

sgm_status sgm_audio_start(sgm_writer *writer, const sgm_writer_options *options);
sgm_status sgm_audio_write(sgm_writer *writer, sgm_sample_run run, const void *samples);
sgm_status sgm_audio_finish(sgm_writer *writer);

#endif
