/* The targets for files in the cache. Those hold their own paths or keys, so each target has the
 * library write one, and its input is the damage. With the checksums mended, any answer will do;
 * without, it must be the right one. */
#include "fuzz.h"

#include "base/cache.h"
#include "sigmill/pyramid.h"
#include "view/pyramid.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

static size_t cut_size(bytes file, int64_t cut)
{
    return (size_t)sgm_max((int64_t)file.size - cut, 0);
}

/* The fields are those of docs/architecture.md. */
static void mend_entry(bytes file)
{
    uint64_t fields[4];
    memcpy(fields, file.data, sizeof fields);
    const size_t size = fields[1] + fields[2];
    if (size <= file.size - sizeof fields)
        fields[3] = sgm_hash(SGM_HASH_START, file.data + sizeof fields, size);
    memcpy(file.data, fields, sizeof fields);
}

void fuzz_cache(bytes input)
{
    const bytes value = take_part(&input);
    const bool mends = take_number(&input, 1) % 2;
    const int64_t cut = take_number(&input, 1);
    char path[PATH_MAX];
    CHECK(sgm_cache_path("shelf", "key", path));
    sgm_cache_write("shelf", "key", value.data, value.size);
    const bytes file = load(path);
    apply_edits(input, file);
    if (mends)
        mend_entry(file);
    save(path, (bytes){file.data, cut_size(file, cut)});
    sgm_blob found = {0};
    if (sgm_cache_read("shelf", "key", &found)) {
        CHECK(((char *)found.data)[found.size] == '\0');
        CHECK(mends || (found.size == value.size && !memcmp(found.data, value.data, value.size)));
    } else {
        CHECK(cut > 0 || input.size > 0);
    }
    free(found.data);
    free(file.data);
}

/* Three pages, and a level above them. */
enum {
    CHANNELS = 2,
    LENGTH = 140001,
    MOST_COLUMNS = 32
};

/* The header of docs/pyramids.md, in words of 8 bytes. */
enum {
    SPAN = 4,
    TEXT_SIZE = 10,
    CHECKSUM,
    WORDS
};

static struct {
    sgm_recording *recording;
    sgm_pipeline *pipeline;
    sgm_pyramid *sound; /* its file has lost its name to the damaged ones */
    bytes file;
} original;

static void make_original(void)
{
    static int16_t samples[CHANNELS * LENGTH];
    for (int i = 0; i < SGM_COUNT_OF(samples); i++)
        samples[i] = (int16_t)(sgm_hash(SGM_HASH_START, &i, sizeof i) >> 30);
    save("in.raw", (bytes){(char *)samples, sizeof samples});
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    options.raw_type = SGM_I16;
    options.raw_channels = CHANNELS;
    CHECK(succeeds(sgm_recording_open("in.raw", &options, &original.recording)));
    const sgm_signal *signal = sgm_recording_signal(original.recording);
    CHECK(succeeds(sgm_pipeline_create(cpu(), signal, "", NULL, &original.pipeline)));
    CHECK(succeeds(sgm_pyramid_open(original.recording, original.pipeline, NULL, &original.sound)));
    CHECK(succeeds(sgm_pyramid_build(original.sound, NULL, NULL)));
    original.file = load(sgm_pyramid_path(original.sound));
}

/* Gives the file the size and the checksums that its span calls for. None is finer than the
 * original. */
static void mend_pyramid(bytes *file)
{
    uint64_t *words = (void *)file->data;
    const sgm_store *sound = &original.sound->store;
    const int64_t header = (char *)sound->checksums - sound->map;
    const size_t text_size = ((const uint64_t *)(void *)sound->map)[TEXT_SIZE];
    words[CHECKSUM] = XXH3_64bits_withSeed(words + WORDS, text_size,
                                           XXH3_64bits(words, CHECKSUM * sizeof *words));
    if (words[SPAN] < SGM_LEAST_BUCKET || words[SPAN] > SGM_MAX_POSITION)
        return;
    const sgm_levels levels =
        sgm_levels_of(sound->levels.type, CHANNELS, LENGTH, (int64_t)words[SPAN]);
    file->size = (size_t)sgm_store_bytes(&levels, header);
    const char *page = file->data + file->size - levels.buckets * levels.bucket_bytes;
    uint64_t *checksums = (void *)(file->data + header);
    for (int level = 0, index = 0; level < levels.count; level++)
        for (int64_t i = 0; i < levels.at[level].pages; i++, index++) {
            const int64_t size =
                sgm_range_size(sgm_page_buckets(&levels, level, i)) * levels.bucket_bytes;
            checksums[index] = XXH3_64bits_withSeed(page, (size_t)size, (uint64_t)index) | 1;
            page += size;
        }
}

static void ask(sgm_pyramid *pyramid, const sgm_query *query, int64_t columns, float *values)
{
    const sgm_array output = sgm_dense(values, SGM_F32, 3, (int64_t[]){CHANNELS, columns, 2});
    CHECK(succeeds(sgm_pyramid_query(pyramid, query, &output, NULL)));
}

void fuzz_pyramid(bytes input)
{
    if (!original.sound)
        make_original();
    const bool mends = take_number(&input, 1) % 2;
    const int64_t cut = take_number(&input, 1);
    sgm_query query = SGM_QUERY_DEFAULTS;
    query.exact = take_number(&input, 1) % 2;
    const int64_t columns = 1 + take_number(&input, 1) % MOST_COLUMNS;
    query.first = take_number(&input, 3) % LENGTH;
    query.count = LENGTH - query.first - take_number(&input, 3) % (LENGTH - query.first);

    bytes file = {malloc(original.file.size), original.file.size};
    CHECK(file.data);
    memcpy(file.data, original.file.data, file.size);
    apply_edits(input, file);
    if (mends)
        mend_pyramid(&file);
    save(sgm_pyramid_path(original.sound), (bytes){file.data, cut_size(file, cut)});
    free(file.data);

    sgm_pyramid *pyramid = NULL;
    float found[CHANNELS * MOST_COLUMNS * 2] = {0};
    float expected[SGM_COUNT_OF(found)] = {0};
    CHECK(succeeds(sgm_pyramid_open(original.recording, original.pipeline, NULL, &pyramid)));
    CHECK(sgm_pyramid_cost(pyramid, &query, columns) >= 0);
    ask(pyramid, &query, columns, found);
    ask(original.sound, &query, columns, expected);
    for (int i = 0; !mends && i < SGM_COUNT_OF(found); i++)
        CHECK(found[i] == expected[i] || (isnan(found[i]) && isnan(expected[i])));
    CHECK(succeeds(sgm_pyramid_build(pyramid, NULL, NULL)) && sgm_pyramid_built(pyramid) == 1);
    sgm_pyramid_close(pyramid);
}
