#include "io/sigmf/tar.h"

#include "base/error.h"
#include "io/flat.h"
#include "io/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The most that is read of a header's extension. */
#define EXTENSION_BYTES 8192

/* The greatest size that a header's eleven octal digits hold. */
#define MOST_OCTAL 077777777777

typedef struct block {
    char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8];
    char kind, link[100], magic[6], version[2], owners_and_device[80], prefix[155], rest[12];
} block;

_Static_assert(sizeof(block) == SGM_TAR_BLOCK, "a header is one block");

/* The checksum counts as spaces in its own sum. */
static int64_t checksum_of(block header)
{
    memset(header.checksum, ' ', sizeof header.checksum);
    int64_t sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    return sum;
}

static int64_t octal(const char *field, int size)
{
    char text[16];
    snprintf(text, sizeof text, "%.*s", size, field);
    return strtoll(text, NULL, 8);
}

/* GNU tar gives a large size in binary, after a byte with its top bit set. */
static int64_t size_of(const block *header)
{
    const unsigned char *bytes = (const unsigned char *)header->size;
    return *bytes & 0x80 ? (int64_t)(sgm_unpack_integer(bytes + 4, 8, true) & INT64_MAX)
                         : octal(header->size, sizeof header->size);
}

/* Each of POSIX's records is its own length, a space, key=value and a newline. */
static void read_records(const char *text, int64_t length, sgm_tar_member *member, int64_t *size)
{
    for (int64_t at = 0; at < length;) {
        char *key = NULL;
        const int64_t step = strtoll(text + at, &key, 10);
        if (step <= 0 || step > length - at)
            return;
        at += step;
        const int left = (int)(text + at - key) - (int)sizeof " path=";
        if (left > 0 && strncmp(key, " path=", 6) == 0)
            snprintf(member->name, sizeof member->name, "%.*s", left, key + 6);
        if (left > 0 && strncmp(key, " size=", 6) == 0)
            *size = strtoll(key + 6, NULL, 10);
    }
}

/* A member of kind x or L gives the next one's name or size. */
static sgm_status read_extension(const sgm_file *file, char kind, sgm_tar_member *member,
                                 int64_t *size)
{
    char text[EXTENSION_BYTES + 1] = "";
    const int64_t length = sgm_min(sgm_range_size(member->bytes), EXTENSION_BYTES);
    SGM_TRY(sgm_file_read(file, member->bytes.begin, length, text));
    if (kind == 'L')
        snprintf(member->name, sizeof member->name, "%.*s", SGM_TAR_NAME_SIZE - 1, text);
    else
        read_records(text, length, member, size);
    return SGM_OK;
}

static void use_plain_name(const block *header, sgm_tar_member *member)
{
    const bool has_prefix = memcmp(header->magic, "ustar", 6) == 0 && *header->prefix;
    snprintf(member->name, sizeof member->name, "%.*s%s%.100s", has_prefix ? 155 : 0,
             header->prefix, has_prefix ? "/" : "", header->name);
}

sgm_status sgm_tar_next(const sgm_file *file, int64_t *at, sgm_tar_member *member)
{
    static const block end = {0};
    *member = (sgm_tar_member){0};
    for (int64_t given_size = -1; *at <= file->size - SGM_TAR_BLOCK;) {
        block header;
        SGM_TRY(sgm_file_read(file, *at, sizeof header, &header));
        if (memcmp(&header, &end, sizeof end) == 0)
            break;
        const bool is_extension = header.kind == 'x' || header.kind == 'L';
        const int64_t size = given_size >= 0 && !is_extension ? given_size : size_of(&header);
        if (size < 0 || checksum_of(header) != octal(header.checksum, sizeof header.checksum))
            return sgm_fail(SGM_ERROR_FORMAT,
                            "%s: has no tar header at byte %" PRId64 ", so it is damaged or "
                            "compressed; unpack it and name its .sigmf-meta",
                            file->path, *at);
        const int64_t begin = *at + SGM_TAR_BLOCK;
        member->bytes = (sgm_range){begin, begin + sgm_min(size, file->size - begin)};
        member->is_cut = size > file->size - begin;
        *at = sgm_round_up(member->bytes.end, SGM_TAR_BLOCK);
        if (is_extension) {
            SGM_TRY(read_extension(file, header.kind, member, &given_size));
            continue;
        }
        if (!*member->name)
            use_plain_name(&header, member);
        if (*member->name && (header.kind == '0' || header.kind == '\0'))
            return SGM_OK;
        *member->name = '\0';
        given_size = -1;
    }
    *member->name = '\0';
    return SGM_OK;
}

static block make_header(const char *name, char kind, int64_t size)
{
    block header = {.mode = "0000644",
                    .user = "0000000",
                    .group = "0000000",
                    .kind = kind,
                    .magic = "ustar",
                    .version = {'0', '0'}};
    memcpy(header.name, name, strnlen(name, sizeof header.name));
    snprintf(header.size, sizeof header.size, "%011" PRIo64,
             (uint64_t)(size > MOST_OCTAL ? 0 : size) & MOST_OCTAL);
    snprintf(header.time, sizeof header.time, "%011" PRIo64, (uint64_t)time(NULL) & MOST_OCTAL);
    snprintf(header.checksum, sizeof header.checksum, "%07o",
             (unsigned)checksum_of(header) & 07777777U);
    return header;
}

static int print_record(char *text, size_t room, const char *key, const char *value)
{
    const int rest = (int)(strlen(key) + strlen(value) + strlen(" =\n"));
    const int length = rest + snprintf(NULL, 0, "%d", rest + snprintf(NULL, 0, "%d", rest));
    return snprintf(text, room, "%d %s=%s\n", length, key, value);
}

/* The records always take two blocks, so that samples can follow before their size is known. A
 * comment fills them up. */
sgm_status sgm_tar_write_header(sgm_output *output, int64_t at, const char *name, int64_t size)
{
    struct {
        block extension;
        char records[2 * SGM_TAR_BLOCK];
        block header;
    } all = {.header = make_header(name, '0', size)};
    _Static_assert(sizeof all == SGM_TAR_HEADER_BYTES, "it has no padding");
    char text[SGM_TAR_BLOCK + 1];
    snprintf(text, sizeof text, "%" PRId64, size);
    int used = print_record(all.records, sizeof all.records, "path", name);
    used += print_record(all.records + used, sizeof all.records - (size_t)used, "size", text);
    if (used <= SGM_TAR_BLOCK) {
        snprintf(text, sizeof text, "%*s", (int)SGM_TAR_BLOCK - used, "");
        used +=
            print_record(all.records + used, sizeof all.records - (size_t)used, "comment", text);
    }
    all.extension = make_header("PaxHeader", 'x', used);
    return sgm_output_write_at(output, at, &all, sizeof all);
}

sgm_status sgm_tar_write_end(sgm_output *output)
{
    static const char zeros[3 * SGM_TAR_BLOCK] = {0};
    const int64_t end = sgm_round_up(output->size, SGM_TAR_BLOCK) + 2 * SGM_TAR_BLOCK;
    return sgm_output_write_at(output, output->size, zeros, end - output->size);
}
