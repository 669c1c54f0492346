/* Intel IPP on planar float32 rows. Each function returns 0 on success. */
#include <ipp.h>
#include <stddef.h>
#include <stdint.h>

/* A causal FIR; `algorithm` is an IppAlgType. */
int fir(const float *x, float *y, int64_t rows, int64_t length, const float *taps, int64_t count,
        int64_t algorithm)
{
    int spec_size = 0;
    int work_size = 0;
    if (ippsFIRSRGetSize((int)count, ipp32f, &spec_size, &work_size) != ippStsNoErr)
        return 1;
    IppsFIRSpec_32f *spec = (IppsFIRSpec_32f *)ippsMalloc_8u(spec_size);
    Ipp8u *work = ippsMalloc_8u(work_size);
    IppStatus status = ippsFIRSRInit_32f(taps, (int)count, (IppAlgType)algorithm, spec);
    for (int64_t row = 0; row < rows && status == ippStsNoErr; row++)
        status =
            ippsFIRSR_32f(x + row * length, y + row * length, (int)length, spec, NULL, NULL, work);
    ippsFree(work);
    ippsFree(spec);
    return status;
}

/* A [min, max] pair for each of `columns` adjacent runs of `size` samples. */
int envelope(const float *x, float *y, int64_t columns, int64_t size)
{
    IppStatus status = ippStsNoErr;
    for (int64_t i = 0; i < columns && status == ippStsNoErr; i++)
        status = ippsMinMax_32f(x + i * size, (int)size, y + 2 * i, y + 2 * i + 1);
    return status;
}
