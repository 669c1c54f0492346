/* Writing a SigMF pair, or an archive in which the samples come first. */
#include "base/memory.h"
#include "io/output.h"
#include "io/sigmf/sigmf.h"
#include "io/sigmf/tar.h"

#include <string.h>

/* What SigMF's schema allows a rate or a frequency. */
#define MOST_HERTZ 1e12

static sgm_status check_hertz(const sgm_writer *writer, const char *name, double value)
{
    if (value >= -MOST_HERTZ && value <= MOST_HERTZ)
        return SGM_OK;
    return sgm_fail(SGM_ERROR_LIMIT, "%s: the %s is %g Hz, and SigMF allows 1e12; write .npy",
                    writer->path, name, value);
}

sgm_status sgm_sigmf_start(sgm_writer *writer, const sgm_writer_options *options)
{
    sgm_sigmf_writer *own = writer->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    const bool is_archive = sgm_path_has_extension(writer->path, SGM_SIGMF_ARCHIVE);
    own->flat = sgm_flat_of(writer->datatype, is_archive ? SGM_TAR_HEADER_BYTES : 0);
    SGM_TRY(sgm_datatype_variant(writer->datatype, &writer->variant));
    SGM_TRY(sgm_sigmf_inherit(writer, options));
    SGM_TRY(check_hertz(writer, "rate", writer->signal->rate));
    for (int64_t i = 0; i < own->tuning_count; i++)
        SGM_TRY(check_hertz(writer, "centre", own->tunings[i].centre));
    if (!is_archive)
        return sgm_writer_open_pair(writer, SGM_SIGMF_DATA, SGM_SIGMF_META, options);
    const char *name = sgm_path_name(writer->path);
    const int length = (int)sgm_min(strrchr(name, '.') - name, 255);
    /* As a folder's name, dots alone would lead elsewhere. */
    own->stem = (int)strspn(name, ".") >= length ? sgm_format("recording")
                                                 : sgm_format("%.*s", length, name);
    if (!own->stem)
        return SGM_ERROR_MEMORY;
    return sgm_output_open(writer->path, options->source, options->overwrite, &writer->output);
}

static sgm_status write_member_header(sgm_writer *writer, int64_t at, const char *extension,
                                      int64_t size)
{
    const char *stem = ((const sgm_sigmf_writer *)writer->state)->stem;
    char *name = sgm_format("%s/%s.%s", stem, stem, extension);
    const sgm_status status =
        name ? sgm_tar_write_header(writer->output, at, name, size) : SGM_ERROR_MEMORY;
    free(name);
    return status;
}

static sgm_status write_metadata(sgm_writer *writer, const char *text)
{
    const sgm_sigmf_writer *own = writer->state;
    const int64_t size = (int64_t)strlen(text) + 1;
    if (size > SGM_MAX_METADATA)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: its metadata would pass the limit of 16 MiB; write a shorter part, "
                        "or .npy",
                        writer->path);
    sgm_output *output = own->stem ? writer->output : writer->companion;
    if (own->stem) {
        const int64_t bytes = writer->written * writer->signal->channel_count * own->flat.size;
        const int64_t end = sgm_round_up(own->flat.offset + bytes, SGM_TAR_BLOCK);
        SGM_TRY(write_member_header(writer, 0, SGM_SIGMF_DATA, bytes));
        SGM_TRY(write_member_header(writer, end, SGM_SIGMF_META, size));
    }
    SGM_TRY(sgm_output_write(output, text, strlen(text)));
    SGM_TRY(sgm_output_write(output, "\n", 1));
    return own->stem ? sgm_tar_write_end(output) : SGM_OK;
}

sgm_status sgm_sigmf_finish(sgm_writer *writer)
{
    char *text = sgm_sigmf_compose(writer);
    if (!text)
        return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not get room for the metadata");
    const sgm_status status = write_metadata(writer, text);
    free(text);
    return status;
}

void sgm_sigmf_discard(void *state)
{
    sgm_sigmf_writer *own = state;
    json_decref(own->global);
    json_decref(own->annotations);
    free(own->tunings);
    free(own->stem);
    free(own);
}
