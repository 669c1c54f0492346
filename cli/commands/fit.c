#include "files/output.h"
#include "shell/draft.h"
#include "shell/text.h"
#include "sigmill/covariance.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const command_option options[] = {
    {"kind", "whiten|pca|covariance", "the matrix", INTO(kind, OPTION_CHOICE),
     .fallback = "whiten"},
    {"neighbours", "N", "whiten each channel among only the N nearest, counting itself",
     INTO(for_fit.neighbours, OPTION_INTEGER), .least = 1, .most = SGM_MAX_WHITENING_NEIGHBOURS},
    {"epsilon", "E", "the share of the mean variance that whiten adds to each eigenvalue",
     INTO(for_fit.epsilon, OPTION_NUMBER), .fallback = "1e-6"},
    {"components", "N", "how many of them pca keeps (default all)",
     INTO(for_fit.components, OPTION_INTEGER), .least = 1, .most = SGM_MAX_COVARIANCE_CHANNELS},
    {"exclude", "LIST", "channels that whiten and pca pass unmixed, by position, as in 1,10-12",
     INTO(for_fit.exclude, OPTION_TEXT)},
    {"ddof", "N", "a covariance is divided by its samples less this; numpy.cov has 1",
     INTO(for_fit.ddof, OPTION_INTEGER), .fallback = "0", .most = MAX_INTEGER},
    {0},
};

static bool is_kind(const settings *asked, const char *kind)
{
    return strcmp(asked->kind, kind) == 0;
}

/* Adds the stage that the options describe. */
static void add_stage(draft *text, const settings *asked)
{
    const fit_settings *fit = &asked->for_fit;
    char separator = ':';
    add_text(text, asked->kind);
    if (fit->neighbours || fit->components) {
        add_formatted(text, ":%s%" PRId64, fit->neighbours ? "neighbours=" : "",
                      fit->neighbours + fit->components);
        separator = ',';
    }
    if (was_given(asked, "epsilon")) {
        add_formatted(text, "%cepsilon=%.15g", separator, fit->epsilon);
        separator = ',';
    }
    if (fit->exclude)
        add_formatted(text, "%cexclude=", separator);
    for (const char *next = fit->exclude; next && *next; next++)
        add_bytes(text, *next == ',' ? "+" : next, 1);
}

static outcome fit_stage(const settings *asked, input *source, sgm_array *matrix)
{
    draft text = {0};
    add_stage(&text, asked);
    char *stage = take_text(&text);
    if (!stage)
        return fail("out of memory for the stage");
    const outcome result = check(sgm_job_fit_matrix(
        source->recording, source->pipeline, &source->job, stage, matrix->data, &matrix->size[0]));
    free(stage);
    return result;
}

static outcome fill(const settings *asked, input *source, sgm_array *matrix, sgm_output *output)
{
    if (is_kind(asked, "covariance"))
        TRY(check(sgm_job_covariance(source->recording, source->pipeline, &source->job,
                                     asked->for_fit.ddof, matrix->data, NULL)));
    else
        TRY(fit_stage(asked, source, matrix));
    TRY(check(sgm_output_write_npy(output, matrix)));
    return finish_output(asked, source, output);
}

static outcome write_matrix(const settings *asked, input *source)
{
    const int64_t channels = sgm_signal_channels(source->signal);
    if (channels > SGM_MAX_COVARIANCE_CHANNELS)
        return fail("%s has %" PRId64 " channels, and a covariance takes %d; pick some with "
                    "--channels",
                    source->path, channels, SGM_MAX_COVARIANCE_CHANNELS);
    sgm_output *output = NULL;
    TRY(open_output(asked, source, &output));
    sgm_array matrix =
        sgm_planar(allocate(channels * channels, sizeof(double)), SGM_F64, channels, channels);
    const outcome result = matrix.data ? fill(asked, source, &matrix, output) : FAILED;
    free(matrix.data);
    sgm_output_close(output);
    return result;
}

static outcome run(const settings *asked)
{
    static const struct {
        const char *option, *kinds;
    } uses[] = {{"neighbours", "whiten"},
                {"epsilon", "whiten"},
                {"components", "pca"},
                {"exclude", "whiten or pca"},
                {"ddof", "covariance"}};
    if (!has_extension(asked->operands[1], ".npy"))
        return misuse("%s: a matrix is a NumPy array; end its name in .npy", asked->operands[1]);
    for (int i = 0; i < COUNT_OF(uses); i++)
        if (was_given(asked, uses[i].option) && !strstr(uses[i].kinds, asked->kind))
            return misuse("--%s is for --kind %s, and the kind is %s; leave it out", uses[i].option,
                          uses[i].kinds, asked->kind);
    if (asked->for_fit.epsilon < 0 || asked->for_fit.epsilon > 1)
        return misuse("--epsilon is %g; it is a share of the mean variance, so give 0 to 1",
                      asked->for_fit.epsilon);
    const char *list = asked->for_fit.exclude;
    if (list && (!*list || list[strspn(list, "0123456789-,+")]))
        return misuse("--exclude is '%.40s'; give positions, as in 1,10-12", list);
    return with_pipeline(asked, write_matrix);
}

const command fit_command = {
    .name = "fit",
    .usage = "IN OUT.npy [STAGE...]",
    .summary = "write the channels' whitening, principal components or covariance",
    .details =
        "Passes a recording through the stages, and writes a float64 matrix with a column "
        "for each channel. That of whiten or pca is fitted as the stage of that name is, on "
        "20 evenly spaced stretches of 10,000 samples, and the stage matrix:@OUT.npy applies "
        "it to this or another recording; add unit=sd for a whitening. A covariance is of all "
        "samples.",
    .example = "sigmill fit in.npy white.npy highpass:300 --rate 30k",
    .operands = 2,
    .takes_more = true,
    .takes_stages = true,
    .options = {options, input_options},
    .run = run,
};
