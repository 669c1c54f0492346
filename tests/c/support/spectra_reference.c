#include "support/spectra.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

typedef double complex number;

typedef struct geometry {
    int64_t size, hop, margin, length, bins, count;
    bool is_complex, one_sided;
} geometry;

static geometry geometry_of(const spectrum_case *own)
{
    const sgm_spectrum_options *options = &own->options;
    const bool has_ends = own->kind < WELCH;
    geometry shape = {.size = options->segment, .is_complex = sgm_type_is_complex(own->type)};
    shape.hop = shape.size - (options->overlap == -1 ? shape.size / 2 : options->overlap);
    shape.margin = has_ends && options->centred ? shape.size / 2 : 0;
    shape.length = options->fft_length ? options->fft_length : shape.size;
    shape.one_sided = !shape.is_complex && !options->two_sided;
    shape.bins = shape.one_sided ? shape.length / 2 + 1 : shape.length;
    int64_t extended = own->samples + 2 * shape.margin;
    while (has_ends && options->padded && (extended - shape.size) % shape.hop != 0)
        extended++;
    shape.count = (extended - shape.size) / shape.hop + 1;
    return shape;
}

static spectrum_array array_of(const spectrum_case *own, bool is_complex, int64_t samples,
                               int64_t width)
{
    const bool is_single = own->type == SGM_F32 || own->type == SGM_C64;
    const sgm_type types[2][2] = {{SGM_F64, SGM_C128}, {SGM_F32, SGM_C64}};
    return (spectrum_array){types[is_single][is_complex], samples, sgm_max(width, 1), width > 0,
                            own->channels * samples * sgm_max(width, 1) * (1 + is_complex)};
}

spectrum_array spectrum_input(const spectrum_case *own)
{
    const geometry shape = geometry_of(own);
    return own->kind == ISTFT ? array_of(own, true, shape.count, shape.bins)
                              : array_of(own, shape.is_complex, own->samples, 0);
}

spectrum_array spectrum_output(const spectrum_case *own)
{
    const geometry shape = geometry_of(own);
    const int64_t covered = (shape.count - 1) * shape.hop + shape.size - shape.margin;
    if (own->kind == ISTFT)
        return array_of(own, shape.is_complex, sgm_min(own->samples, covered), 0);
    return own->kind < WELCH ? array_of(own, own->kind == STFT, shape.count, shape.bins)
                             : array_of(own, own->kind == CSD, shape.bins, 0);
}

typedef struct reference {
    const spectrum_case *own;
    geometry shape;
    double *window;
    number *roots;
    double scale;
} reference;

static void *zeros(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    assert_non_null(memory);
    return memory;
}

static reference reference_for(const spectrum_case *own)
{
    const geometry shape = geometry_of(own);
    const sgm_spectrum_options *options = &own->options;
    reference made = {own, shape, zeros(shape.size, sizeof(double)),
                      zeros(shape.length, sizeof(number)), 1};
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < shape.size; i++) {
        const double hann =
            shape.size == 1 ? 1 : pow(sin(M_PI * (double)i / (double)shape.size), 2);
        made.window[i] = options->window ? options->window[i] : hann;
        sum += made.window[i];
        squares += made.window[i] * made.window[i];
    }
    if (options->scaling != SGM_SCALING_NONE)
        made.scale = 1 / (options->scaling == SGM_SCALING_DENSITY ? sqrt(options->rate * squares)
                                                                  : fabs(sum));
    for (int64_t k = 0; k < shape.length; k++)
        made.roots[k] = cexp(-2 * M_PI * I * (double)k / (double)shape.length);
    return made;
}

static number value_at(const exact *x, bool is_complex, int64_t index)
{
    if (!is_complex)
        return (double)x[index];
    return (double)x[2 * index] + I * (double)x[2 * index + 1];
}

static number sample_at(const reference *job, const exact *x, int64_t t)
{
    const bool is_complex = job->shape.is_complex;
    const int64_t last = job->own->samples - 1;
    if (t >= 0 && t <= last)
        return value_at(x, is_complex, t);
    const int64_t end = t < 0 ? 0 : last;
    if (llabs(t - end) > job->shape.margin)
        return 0;
    switch (job->own->options.edge) {
    case SGM_EDGE_NEAREST:
        return value_at(x, is_complex, end);
    case SGM_EDGE_REFLECT:
        return value_at(x, is_complex, 2 * end - t + (t < 0 ? -1 : 1));
    case SGM_EDGE_MIRROR:
        return value_at(x, is_complex, 2 * end - t);
    case SGM_EDGE_ODD:
        return 2 * value_at(x, is_complex, end) - value_at(x, is_complex, 2 * end - t);
    default:
        return 0;
    }
}

static void detrend(number *values, int64_t count, sgm_detrend kind)
{
    const double centre = (double)(count - 1) / 2;
    number mean = 0;
    number moment = 0;
    double spread = 0;
    for (int64_t i = 0; i < count; i++)
        mean += values[i];
    mean /= (double)count;
    for (int64_t i = 0; i < count; i++) {
        moment += (values[i] - mean) * ((double)i - centre);
        spread += pow((double)i - centre, 2);
    }
    const number slope = kind == SGM_DETREND_LINEAR && count > 1 ? moment / spread : 0;
    for (int64_t i = 0; kind != SGM_DETREND_NONE && i < count; i++)
        values[i] -= mean + slope * ((double)i - centre);
}

/* Of one channel, as [segments][bins]. */
static number *spectra_of(const reference *job, const exact *x)
{
    const geometry *shape = &job->shape;
    number *spectra = zeros(shape->count * shape->bins, sizeof *spectra);
    number *values = zeros(shape->size, sizeof *values);
    for (int64_t s = 0; s < shape->count; s++) {
        for (int64_t i = 0; i < shape->size; i++)
            values[i] = sample_at(job, x, s * shape->hop - shape->margin + i);
        detrend(values, shape->size, job->own->options.detrend);
        for (int64_t i = 0; i < shape->size; i++) {
            const number value = values[i] * job->window[i] * job->scale;
            for (int64_t k = 0, turn = 0; k < shape->bins; k++) {
                spectra[s * shape->bins + k] += value * job->roots[turn];
                turn += turn + i < shape->length ? i : i - shape->length;
            }
        }
    }
    free(values);
    return spectra;
}

static double twins_of(const geometry *shape, int64_t bin)
{
    return shape->one_sided && bin > 0 && 2 * bin != shape->length ? 2 : 1;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* One part of the average of conj(x) y. */
static double average_of(const reference *job, const number *x, const number *y, int64_t bin,
                         int part)
{
    const int64_t count = job->shape.count;
    double *values = zeros(count, sizeof *values);
    exact sum = 0;
    for (int64_t s = 0; s < count; s++) {
        const number product = conj(x[s * job->shape.bins + bin]) * y[s * job->shape.bins + bin];
        values[s] = twins_of(&job->shape, bin) * (part ? cimag(product) : creal(product));
        sum += values[s];
    }
    double average = (double)(sum / count);
    if (job->own->kind != COHERENCE && job->own->options.average == SGM_AVERAGE_MEDIAN &&
        isfinite(average)) {
        qsort(values, (size_t)count, sizeof *values, compare);
        double bias = 0;
        for (int64_t k = count - (count + 1) % 2; k > 0; k--)
            bias += (k % 2 ? 1 : -1) / (double)k;
        average = (values[(count - 1) / 2] + values[count / 2]) / 2 / bias;
    }
    free(values);
    return average;
}

static exact *put_averages(const reference *job, const number *x, const number *y, exact *to)
{
    for (int64_t k = 0; k < job->shape.bins; k++) {
        const double re = average_of(job, x, y, k, 0);
        if (job->own->kind == WELCH) {
            *to++ = re;
            continue;
        }
        const double im = average_of(job, x, y, k, 1);
        if (job->own->kind == COHERENCE) {
            *to++ = (re * re + im * im) / average_of(job, x, x, k, 0) / average_of(job, y, y, k, 0);
        } else {
            *to++ = re;
            *to++ = im;
        }
    }
    return to;
}

static exact *put_spectra(const reference *job, const number *x, exact *to)
{
    for (int64_t i = 0; i < job->shape.count * job->shape.bins; i++) {
        if (job->own->kind == SPECTROGRAM) {
            *to++ = twins_of(&job->shape, i % job->shape.bins) * creal(conj(x[i]) * x[i]);
        } else {
            *to++ = creal(x[i]);
            *to++ = cimag(x[i]);
        }
    }
    return to;
}

static exact *put_inverse(const reference *job, const exact *spectra, exact *to)
{
    const geometry *shape = &job->shape;
    const int64_t samples = spectrum_output(job->own).samples;
    for (int64_t t = shape->margin; t < shape->margin + samples; t++) {
        number sum = 0;
        double squares = 0;
        for (int64_t s = sgm_min(t / shape->hop, shape->count - 1);
             s >= 0 && t - s * shape->hop < shape->size; s--) {
            const int64_t i = t - s * shape->hop;
            number value = 0;
            for (int64_t k = 0; k < shape->bins; k++)
                value += twins_of(shape, k) * value_at(spectra, true, s * shape->bins + k) *
                         conj(job->roots[i * k % shape->length]);
            sum += value * job->window[i] / (job->scale * (double)shape->length);
            squares += job->window[i] * job->window[i];
        }
        sum /= squares > 1e-10 ? squares : 1;
        *to++ = creal(sum);
        if (shape->is_complex)
            *to++ = cimag(sum);
    }
    return to;
}

exact *reference_spectrum(const spectrum_case *own, const exact *x)
{
    const reference job = reference_for(own);
    const int64_t values = spectrum_input(own).values;
    exact *results = zeros(spectrum_output(own).values, sizeof *results);
    exact *to = results;
    for (int64_t c = 0; c < own->channels; c++) {
        const exact *row = x + c * (values / own->channels);
        if (own->kind == ISTFT) {
            to = put_inverse(&job, row, to);
            continue;
        }
        number *first = spectra_of(&job, row);
        number *second = own->kind >= CSD ? spectra_of(&job, row + values) : NULL;
        to = own->kind < WELCH ? put_spectra(&job, first, to)
                               : put_averages(&job, first, second ? second : first, to);
        free(first);
        free(second);
    }
    free(job.window);
    free(job.roots);
    return results;
}
