/* VkFFT's forward transform of complex64 rows, out of place, on CUDA's default stream. It holds one
 * plan at a time. Each function returns 0 on success. */
#define VKFFT_BACKEND 1
#include <vkFFT.h>

static VkFFTApplication current;
static int is_planned;

/* The plan keeps pointers to these. */
static CUdevice device;
static void *input, *output;
static uint64_t bytes;

/* With `tabled`, twiddles are read from memory instead of being computed. */
int plan(void *x, void *y, int64_t rows, int64_t length, int64_t tabled)
{
    if (is_planned)
        deleteVkFFT(&current);
    current = (VkFFTApplication){0};
    is_planned = 0;
    if (cuCtxGetDevice(&device) != CUDA_SUCCESS)
        return -1;
    input = x;
    output = y;
    bytes = (uint64_t)(rows * length) * sizeof(cuComplex);
    const VkFFTConfiguration settings = {
        .FFTdim = 1,
        .size = {(uint64_t)length},
        .numberBatches = (uint64_t)rows,
        .device = &device,
        .isInputFormatted = 1,
        .inputBuffer = &input,
        .inputBufferSize = &bytes,
        .buffer = &output,
        .bufferSize = &bytes,
        .useLUT = tabled,
        .makeForwardPlanOnly = 1,
    };
    const VkFFTResult result = initializeVkFFT(&current, settings);
    is_planned = result == VKFFT_SUCCESS;
    return (int)result;
}

int run(void)
{
    VkFFTLaunchParams launch = {0};
    return (int)VkFFTAppend(&current, -1, &launch);
}
