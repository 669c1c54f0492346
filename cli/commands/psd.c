#include "files/output.h"
#include "files/samples.h"
#include "files/spectra.h"
#include "shell/csv.h"

#include <float.h>
#include <stdlib.h>

/* A table is written in pieces of about this many numbers. */
enum {
    NUMBERS_A_WRITE = 1 << 14
};

static bool is_table(const char *path)
{
    return is_pipe(path) || has_extension(path, ".csv");
}

static void add_heading(draft *rows, const sgm_signal *signal)
{
    add_text(rows, "frequency");
    for (int64_t channel = 0; channel < sgm_signal_channels(signal); channel++) {
        add_text(rows, ",");
        add_csv_text(rows, sgm_signal_channel(signal, channel)->name);
    }
    add_text(rows, "\n");
}

static void add_row(draft *rows, const spectra *found, int64_t bin)
{
    const int digits = found->power.type == SGM_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    add_csv_number(rows, frequency_of_bin(found, (double)bin), DBL_DIG);
    for (int64_t channel = 0; channel < found->power.size[0]; channel++) {
        add_text(rows, ",");
        add_csv_number(rows, power_at(found, channel, 0, bin), digits);
    }
    add_text(rows, "\n");
}

static outcome write_rows(const input *source, const spectra *found, int64_t first, int64_t count,
                          sgm_output *output)
{
    draft rows = {0};
    if (first == 0)
        add_heading(&rows, source->signal);
    for (int64_t bin = first; bin < first + count && bin < found->bins; bin++)
        add_row(&rows, found, bin);
    return write_csv(output, &rows);
}

static outcome write_table(input *source, const spectra *found, sgm_output *output)
{
    const int64_t rows = 1 + NUMBERS_A_WRITE / found->power.size[0];
    for (int64_t first = 0; first < found->bins; first += rows) {
        if (!update_progress(&source->meter, 1))
            return check(SGM_ERROR_CANCELLED);
        TRY(write_rows(source, found, first, rows, output));
    }
    return DONE;
}

static outcome write_array(const settings *asked, input *source, spectra *found, sgm_output *output)
{
    sgm_array *power = &found->power;
    *power = sgm_planar(power->data, power->type, power->size[0], found->bins);
    TRY(encode_array(asked, source->device, power));
    return check(sgm_output_write_npy(output, power));
}

static outcome fill(const settings *asked, input *source, spectra *found, sgm_output *output)
{
    TRY(compute_spectra(asked, source, 1, found));
    TRY(is_table(asked->operands[1]) ? write_table(source, found, output)
                                     : write_array(asked, source, found, output));
    return finish_output(asked, source, output);
}

/* The usual segment shrinks to a short signal, as SciPy's does. What was asked for never does. */
static framing fitted_framing(const settings *asked, int64_t length)
{
    const framing frames = asked_framing(asked);
    if (asked->segment || was_given(asked, "overlap") || length >= frames.segment)
        return frames;
    return (framing){length, length / 2, asked->fft_length ? asked->fft_length : length};
}

static outcome write_spectra(const settings *asked, input *source)
{
    spectra found;
    TRY(start_spectra(asked, source, &found));
    TRY(frame_spectra(source, fitted_framing(asked, source->job.count), &found));
    sgm_output *output = NULL;
    TRY(open_output(asked, source, &output));
    const outcome result = fill(asked, source, &found, output);
    free(found.power.data);
    sgm_output_close(output);
    return result;
}

static outcome run(const settings *asked)
{
    const char *path = asked->operands[1];
    const char *encoding = first_given(asked, sample_options);
    if (!is_table(path) && !has_extension(path, ".npy"))
        return misuse("%s: a spectrum is a table or a NumPy array; end its name in .csv or .npy",
                      path);
    if (is_table(path) && encoding)
        return misuse("--%s is for a .npy output, and %s is text; leave it out", encoding,
                      output_name(path));
    TRY(check_spectrum_usage(asked));
    return with_pipeline(asked, write_spectra);
}

const command psd_command = {
    .name = "psd",
    .usage = "IN OUT.csv|npy [STAGE...]",
    .summary = "write each channel's power spectrum",
    .details = "Passes a recording of any length through the stages, and averages the power of its "
               "segments as scipy.signal.welch does. A .csv file, or an OUT of -, has a row for "
               "each frequency and "
               "a column for each channel; a .npy file holds [channels, frequencies]. Frequencies "
               "rise from 0, or for a complex signal from minus half the rate.",
    .example = "sigmill psd in.wav spectrum.csv --segment 4096",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {spectrum_options, sample_options, input_options},
    .run = run,
};
