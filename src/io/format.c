/* The table of file formats. */
#include "io/format.h"

#include <stdio.h>
#include <string.h>

static const sgm_file_format *const formats[] = {
    /* Told by their names, and first, since bare samples may look like any header. */
    &sgm_spikeglx_format,
    &sgm_openephys_format,
    &sgm_sigmf_format,
    &sgm_iq_format,
    /* The others. */
    &sgm_npy_format,
    &sgm_audio_format,
    &sgm_edf_format,
    &sgm_fcs_format,
    &sgm_raw_format,
    /* Last, since any header goes before its names. */
    &sgm_table_format,
};

sgm_status sgm_recognise_format(const sgm_file *file, const sgm_file_format **format)
{
    unsigned char head[SGM_HEAD_SIZE] = {0};
    SGM_TRY(sgm_file_read(file, 0, sgm_min(file->size, SGM_HEAD_SIZE), head));
    *format = sgm_is_surely_a_table(file->path, head) ? &sgm_table_format : NULL;
    for (int i = 0; i < SGM_COUNT_OF(formats) && !*format; i++)
        if (formats[i]->recognises && formats[i]->recognises(file->path, head))
            *format = formats[i];
    return SGM_OK;
}

sgm_status sgm_output_format(const char *path, const sgm_writer_options *options,
                             const sgm_file_format **format)
{
    char known[SGM_MESSAGE_SIZE] = "";
    for (int i = 0; i < SGM_COUNT_OF(formats); i++) {
        *format = formats[i];
        if (formats[i]->storage && formats[i]->storage(path, options))
            return SGM_OK;
        const size_t used = strlen(known);
        if (formats[i]->extensions)
            snprintf(known + used, sizeof known - used, " %s", formats[i]->extensions);
    }
    return sgm_fail(SGM_ERROR_UNSUPPORTED,
                    "%s: its extension names no format that can be written; use one of%s", path,
                    known);
}
