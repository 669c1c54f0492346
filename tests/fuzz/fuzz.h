/* What the fuzz targets share. They run in an empty folder of their own, which is the cache too. */
#ifndef FUZZ_H
#define FUZZ_H

#include "sigmill/recording.h"

#include <stdio.h>
#include <stdlib.h>

/* A failed check is a finding, like a crash. */
#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))
_Noreturn void fail_check(const char *condition, const char *file, int line);

/* False for an error, whose message must be one line. */
bool succeeds(sgm_status status);

/* A zero follows an input's bytes, which a target may change. */
typedef struct bytes {
    char *data;
    size_t size;
} bytes;

/* An input that stands for several files or texts has the line "--part--" between them. This
 * removes the first, and ends it with a zero. Past the last they are empty. */
bytes take_part(bytes *input);

/* Removes `size` bytes, or as many as are left, and gives them as a little-endian number. */
int64_t take_number(bytes *input, int size);

/* For a file that is made anew each time: three bytes name a place in it and the byte for that. */
void apply_edits(bytes edits, bytes file);

void save(const char *path, bytes contents);
bytes load(const char *path); /* release its data with free() */

sgm_device *cpu(void);

/* Room for [channels, n] of the signal, with n at most `most`, and less if there are many channels.
 * It is zeroed; release its data with free(). */
sgm_array block_for(const sgm_signal *signal, int64_t most);

/* Looks at all that a recording states, and at the two ends of its samples. */
void inspect(sgm_recording *recording);

/* Computes the two ends of a pipeline's output. */
void compute_ends(sgm_pipeline *pipeline, const sgm_source *source);

/* Opens a file's first streams, inspects each and writes its start to `copy`. */
void explore(const char *path, sgm_recording_options options, const char *copy);

void fuzz_cache(bytes input);
void fuzz_edf(bytes input);
void fuzz_fcs(bytes input);
void fuzz_npy(bytes input);
void fuzz_openephys(bytes input);
void fuzz_pyramid(bytes input);
void fuzz_sigmf(bytes input);
void fuzz_sigmf_archive(bytes input);
void fuzz_spikeglx(bytes input);
void fuzz_stages(bytes input);
void fuzz_table(bytes input);
void fuzz_wav_stream(bytes input);

#endif
