/* VOLK's kernels, as causal FIRs on planar float32 rows and as they are. Each returns 0 on success.
 */
#include <stdint.h>
#include <volk/volk.h>

/* One dot product for each output, as GNU Radio filters. Zero taps are added up to a multiple of
 * `multiple`, which spares the kernel its scalar tail. */
int fir_dot(const float *x, float *y, int64_t rows, int64_t length, const float *taps,
            int64_t count, int64_t multiple)
{
    const int64_t padded = (count + multiple - 1) / multiple * multiple;
    float *reversed = volk_malloc((size_t)padded * sizeof(float), volk_get_alignment());
    if (!reversed)
        return 1;
    for (int64_t k = 0; k < padded; k++)
        reversed[padded - 1 - k] = k < count ? taps[k] : 0;
    for (int64_t row = 0; row < rows; row++, x += length, y += length) {
        for (int64_t t = 0; t < length; t++) {
            const int64_t used = t < padded ? t + 1 : padded;
            volk_32f_x2_dot_prod_32f_u(y + t, x + t + 1 - used, reversed + padded - used,
                                       (unsigned)used);
        }
    }
    volk_free(reversed);
    return 0;
}

/* One multiply and one add for each tap, over blocks that stay in cache. */
int fir_blocks(const float *x, float *y, int64_t rows, int64_t length, const float *taps,
               int64_t count, int64_t block)
{
    float *product = volk_malloc((size_t)block * sizeof(float), volk_get_alignment());
    if (!product)
        return 1;
    for (int64_t row = 0; row < rows; row++, x += length, y += length) {
        for (int64_t first = 0; first < length; first += block) {
            const int64_t end = first + block < length ? first + block : length;
            volk_32f_s32f_multiply_32f(y + first, x + first, taps[0], (unsigned)(end - first));
            for (int64_t k = 1; k < count && k < end; k++) {
                const int64_t t = first > k ? first : k;
                volk_32f_s32f_multiply_32f(product, x + t - k, taps[k], (unsigned)(end - t));
                volk_32f_x2_add_32f(y + t, y + t, product, (unsigned)(end - t));
            }
        }
    }
    volk_free(product);
    return 0;
}

int multiply(const lv_32fc_t *a, lv_32fc_t *y, const lv_32fc_t *b, int64_t count)
{
    volk_32fc_x2_multiply_32fc(y, a, b, (unsigned)count);
    return 0;
}
