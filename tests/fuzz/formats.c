/* The targets for recordings. */
#include "fuzz.h"

#include "base/sizes.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const sgm_recording_options defaults = SGM_RECORDING_DEFAULTS;

/* A file whose part is empty is missing. */
static void save_parts(bytes input, const char *const *paths, int count)
{
    for (int i = 0; i < count; i++) {
        const bytes part = take_part(&input);
        if (part.size > 0)
            save(paths[i], part);
        else
            unlink(paths[i]);
    }
}

void fuzz_edf(bytes input)
{
    save("in.edf", input);
    explore("in.edf", defaults, *input.data == '0' ? "out.edf" : "out.bdf");
}

void fuzz_fcs(bytes input)
{
    save("in.fcs", input);
    explore("in.fcs", defaults, "out.fcs");
}

void fuzz_npy(bytes input)
{
    sgm_recording_options options = defaults;
    options.time_axis = (int)(input.size % 3) - 1;
    save("in.npy", input);
    explore("in.npy", options, "out.npy");
}

void fuzz_spikeglx(bytes input)
{
    static const char *const paths[] = {"in.ap.meta", "in.ap.bin"};
    sgm_recording_options options = defaults;
    options.header_suffices = true;
    save_parts(input, paths, SGM_COUNT_OF(paths));
    explore(paths[0], options, "out.ap.bin");
}

void fuzz_openephys(bytes input)
{
    static const char *const paths[] = {
#include "openephys.files"
    };
    save_parts(input, paths, SGM_COUNT_OF(paths));
    explore("in", defaults, "out.sigmf-meta");
}

void fuzz_sigmf(bytes input)
{
    static const char *const paths[] = {"in.sigmf-meta", "in.sigmf-data"};
    sgm_recording_options options = defaults;
    options.header_suffices = true;
    save_parts(input, paths, SGM_COUNT_OF(paths));
    explore(paths[0], options, "out.sigmf-meta");
}

/* Every block with tar's magic gets the checksum of a header. */
void fuzz_sigmf_archive(bytes input)
{
    enum {
        BLOCK = 512,
        CHECKSUM = 148,
        CHECKSUM_SIZE = 8,
        MAGIC = 257
    };
    for (size_t at = 0; at + BLOCK <= input.size; at += BLOCK) {
        char *block = input.data + at;
        if (memcmp(block + MAGIC, "ustar", 5) != 0)
            continue;
        memset(block + CHECKSUM, ' ', CHECKSUM_SIZE);
        unsigned sum = 0;
        for (int i = 0; i < BLOCK; i++)
            sum += (unsigned char)block[i];
        snprintf(block + CHECKSUM, CHECKSUM_SIZE, "%06o", sum % 01000000);
    }
    save("in.sigmf", input);
    explore("in.sigmf", defaults, "out.sigmf");
}

/* The parts after the table are its options. */
void fuzz_table(bytes input)
{
    sgm_recording_options options = defaults;
    const char **texts[] = {&options.separator,   &options.decimal,   &options.columns,
                            &options.time_column, &options.time_unit, &options.date_order,
                            &options.missing,     &options.empty_rows};
    save("in.csv", take_part(&input));
    for (int i = 0; i < SGM_COUNT_OF(texts); i++) {
        const bytes part = take_part(&input);
        *texts[i] = part.size > 0 ? part.data : NULL;
    }
    options.skip_lines = take_number(&input, 1) - 1;
    options.header_line = take_number(&input, 1) - 1;
    explore("in.csv", options, "out.csv");
}

void fuzz_wav_stream(bytes input)
{
    save("in", input);
    const int descriptor = open("in", O_RDONLY);
    sgm_recording *recording = NULL;
    if (succeeds(sgm_recording_open_pipe(descriptor, "the pipe", NULL, &recording))) {
        const sgm_array block = block_for(sgm_recording_signal(recording), 7);
        int64_t count = 0;
        bool ended = false;
        CHECK(succeeds(sgm_recording_receive(recording, &block, &count, &ended)));
        CHECK(succeeds(sgm_recording_spool(recording)));
        inspect(recording);
        free(block.data);
    }
    sgm_recording_close(recording);
    close(descriptor);
}
