/* One piece of an average: the spectra of a run of segments, added to what earlier runs left. */
#include "ops/spectrum/average.h"

#include "base/error.h"
#include "ops/spectrum/steps.h"
#include "plan/repack.h"

/* Cross products are summed over so many segments at once. More would cost accuracy in float32,
 * and the sums are already small beside the spectra. */
#define PRODUCTS_A_SUM 32

#define SLOT_KEPT SGM_SLOT_MORE_SPECTRA

typedef struct run {
    const sgm_spectrum *spectrum;
    const sgm_transform *transform;
    const sgm_piece *piece;
    sgm_queue *queue;
    sgm_range segments; /* this run's, among all */
    int64_t all, index, runs;
    sgm_view output; /* as one sample of real values */
    int64_t bins;
} run;

static run run_of(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const int64_t each = piece->sizes[SGM_RUN_SEGMENTS];
    const int64_t all = piece->sizes[SGM_ALL_SEGMENTS];
    const int64_t index = piece->sizes[SGM_RUN_INDEX];
    sgm_view output = piece->operands[solver->problem->inputs];
    const int64_t bins = output.samples;
    output.width = (int)bins;
    output.samples = 1;
    return (run){
        .spectrum = solver->problem->parameters,
        .transform = sgm_solver_transform(solver, 0),
        .piece = piece,
        .queue = queue,
        .segments = {index * each, sgm_min((index + 1) * each, all)},
        .all = all,
        .index = index,
        .runs = sgm_divide_up(all, each),
        .output = sgm_view_of_parts(output),
        .bins = bins,
    };
}

static sgm_view samples_of(const sgm_view *view, int64_t begin, int64_t end)
{
    return sgm_view_part(view, (sgm_range){0, view->rows}, (sgm_range){begin, end});
}

/* The shape of so many samples of the values that are averaged. */
static sgm_view terms_shape(const run *own, int64_t count)
{
    return (sgm_view){.type = own->output.type,
                      .width = (int)own->bins * own->spectrum->parts,
                      .rows = own->output.rows,
                      .samples = count};
}

/* The shape of what the transform writes. Those of two inputs lie one after the other. */
static sgm_view spectra_shape(const run *own)
{
    const sgm_recipe *recipe = &own->transform->recipe;
    sgm_view shape = terms_shape(own, sgm_range_size(own->segments));
    shape.width = (int)recipe->outputs;
    if (recipe->sink == SGM_FORM_POWER_SUM)
        shape.samples = sgm_divide_up(shape.samples, own->transform->frames_a_sum);
    if (recipe->sink == SGM_FORM_COMPLEX) {
        shape.type = sgm_complex_type(shape.type);
        shape.samples *= 2;
    }
    return shape;
}

/* A median keeps every segment's values, and a mean a stack of sums. */
static sgm_view kept_shape(const run *own)
{
    return terms_shape(own, own->spectrum->median ? own->all : sgm_log2_up(own->runs) + 1);
}

sgm_average_room sgm_average_room_for(const sgm_solver *solver, const sgm_piece *piece)
{
    run own = run_of(solver, NULL, piece);
    own.output.rows = 1;
    const sgm_view spectra = spectra_shape(&own);
    const sgm_view kept = kept_shape(&own);
    return (sgm_average_room){sgm_view_bytes(&spectra), sgm_view_bytes(&kept)};
}

static sgm_status transform(const run *own, int input, const sgm_view *to)
{
    const sgm_batch batch = {
        .frames = sgm_range_size(own->segments),
        .source.views = {own->piece->operands[input]},
        .sink = sgm_frames_of(to),
    };
    return sgm_transform_run(own->transform, own->queue, &batch);
}

/* The piece's own bins of whole spectra. */
static sgm_view band_of(const run *own, sgm_view spectra)
{
    spectra.offset += own->piece->output_position;
    spectra.width = (int)own->bins;
    return spectra;
}

/* Transforms both inputs. The job is left to be told where its results go. */
static sgm_status transform_both(const run *own, int64_t terms, sgm_products_job *job)
{
    sgm_view spectra;
    SGM_TRY(sgm_spectrum_scratch(own->queue, SGM_SLOT_SPECTRA, spectra_shape(own), &spectra));
    const sgm_view x = samples_of(&spectra, 0, spectra.samples / 2);
    const sgm_view y = samples_of(&spectra, spectra.samples / 2, spectra.samples);
    SGM_TRY(transform(own, 0, &x));
    SGM_TRY(transform(own, 1, &y));
    *job = (sgm_products_job){.x = band_of(own, x), .y = band_of(own, y), .terms = terms};
    const sgm_segments *segments = &own->spectrum->segments;
    const int64_t first = own->piece->output_position;
    if (segments->one_sided && own->spectrum->parts == SGM_PARTS_CROSS)
        job->doubled = (sgm_range){first == 0, (segments->fft_length + 1) / 2 - first};
    return SGM_OK;
}

/* Gives sums of the run's values, each over some of its segments. */
static sgm_status partial_sums(const run *own, sgm_view *sums)
{
    if (own->spectrum->parts == SGM_PARTS_POWER) {
        SGM_TRY(sgm_spectrum_scratch(own->queue, SGM_SLOT_SPECTRA, spectra_shape(own), sums));
        return transform(own, 0, sums);
    }
    sgm_products_job job;
    SGM_TRY(transform_both(own, PRODUCTS_A_SUM, &job));
    const sgm_view shape = terms_shape(own, sgm_divide_up(job.x.samples, job.terms));
    SGM_TRY(sgm_spectrum_scratch(own->queue, SGM_SLOT_WORK, shape, &job.to));
    *sums = job.to;
    return sgm_steps_on(own->queue)->products(own->queue, &job);
}

/* Sums any number of samples into one. `from` may be in SGM_SLOT_WORK. */
static sgm_status sum_all(const run *own, sgm_view from, const sgm_view *to, double scale)
{
    const sgm_spectrum_steps *steps = sgm_steps_on(own->queue);
    for (int slot = SGM_SLOT_MORE_WORK; from.samples > SGM_TERMS_A_SUM;
         slot ^= SGM_SLOT_WORK ^ SGM_SLOT_MORE_WORK) {
        sgm_sum_job pass = {.from = from, .scale = 1};
        const sgm_view shape = terms_shape(own, sgm_divide_up(from.samples, SGM_TERMS_A_SUM));
        SGM_TRY(sgm_spectrum_scratch(own->queue, slot, shape, &pass.to));
        SGM_TRY(steps->sum(own->queue, &pass));
        from = pass.to;
    }
    return steps->sum(own->queue, &(sgm_sum_job){from, *to, scale});
}

/* The runs are summed in pairs, then pairs of pairs, so that hours of them lose no accuracy. The
 * stack holds one sum for each bit that is set in the number of runs so far. */
static sgm_status add_to_mean(const run *own)
{
    const bool is_coherence = own->spectrum->parts == SGM_PARTS_COHERENCE;
    const double scale = 1 / (double)own->all;
    sgm_view sums;
    SGM_TRY(partial_sums(own, &sums));
    if (own->runs == 1 && !is_coherence)
        return sum_all(own, sums, &own->output, scale);

    sgm_view stack;
    SGM_TRY(sgm_spectrum_scratch(own->queue, SLOT_KEPT, kept_shape(own), &stack));
    const int top = __builtin_popcountll((uint64_t)own->index);
    const sgm_view pushed = samples_of(&stack, top, top + 1);
    SGM_TRY(sum_all(own, sums, &pushed, 1));

    const bool is_last = own->index == own->runs - 1;
    const int bottom = is_last ? 0 : top - __builtin_ctzll(~(uint64_t)own->index);
    const sgm_view merging = samples_of(&stack, bottom, top + 1);
    const sgm_view merged = samples_of(&stack, bottom, bottom + 1);
    if (is_last && !is_coherence)
        return sum_all(own, merging, &own->output, scale);
    if (bottom < top)
        SGM_TRY(sum_all(own, merging, &merged, 1));
    return is_last ? sgm_steps_on(own->queue)->coherence(own->queue, &merged, &own->output)
                   : SGM_OK;
}

static sgm_status keep_values(const run *own, const sgm_view *to)
{
    if (own->spectrum->parts == SGM_PARTS_CROSS) {
        sgm_products_job job;
        SGM_TRY(transform_both(own, 1, &job));
        job.to = *to;
        return sgm_steps_on(own->queue)->products(own->queue, &job);
    }
    if (own->bins == own->spectrum->segments.bins)
        return transform(own, 0, to);
    sgm_view spectra;
    SGM_TRY(sgm_spectrum_scratch(own->queue, SGM_SLOT_SPECTRA, spectra_shape(own), &spectra));
    SGM_TRY(transform(own, 0, &spectra));
    spectra = band_of(own, spectra);
    return sgm_repack(own->queue, &spectra, to);
}

/* The expected median of so many powers of Gaussian noise, over their mean: 1 - 1/2 + 1/3 ..., to
 * the last odd number that is not above the count. */
static double median_bias(int64_t count)
{
    double sum = 0;
    for (int64_t k = (count - 1) / 2 * 2; k > 0; k -= 2)
        sum += 1 / ((double)k * (double)(k + 1));
    return 1 - sum;
}

static sgm_status add_to_median(const run *own)
{
    sgm_view kept;
    SGM_TRY(sgm_spectrum_scratch(own->queue, SLOT_KEPT, kept_shape(own), &kept));
    const sgm_view added = samples_of(&kept, own->segments.begin, own->segments.end);
    SGM_TRY(keep_values(own, &added));
    if (own->segments.end < own->all)
        return SGM_OK;
    sgm_view middles;
    SGM_TRY(sgm_spectrum_scratch(own->queue, SGM_SLOT_MORE_WORK, terms_shape(own, 2), &middles));
    SGM_TRY(sgm_steps_on(own->queue)->middles(own->queue, &kept, &middles));
    return sum_all(own, middles, &own->output, 0.5 / median_bias(own->all));
}

sgm_status sgm_average_run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const run own = run_of(solver, queue, piece);
    return own.spectrum->median ? add_to_median(&own) : add_to_mean(&own);
}
