/* The table of the files in examples/, each of which lists a family of operations. */
#include "catalogue/examples.h"

extern const sgm_examples sgm_fft_examples[], sgm_fir_examples[], sgm_iir_examples[],
    sgm_spectrum_examples[], sgm_summary_examples[], sgm_sample_examples[],
    sgm_pointwise_examples[], sgm_matmul_examples[], sgm_resample_examples[];
extern const sgm_examples sgm_median_examples[], sgm_statistics_examples[], sgm_peaks_examples[],
    sgm_covariance_examples[], sgm_spatial_examples[];

/* Each ends with an entry that has no operation. */
static const sgm_examples *const families[] = {
    sgm_fft_examples,        sgm_fir_examples,     sgm_iir_examples,        sgm_spectrum_examples,
    sgm_summary_examples,    sgm_sample_examples,  sgm_pointwise_examples,  sgm_matmul_examples,
    sgm_resample_examples,   sgm_median_examples,  sgm_statistics_examples, sgm_peaks_examples,
    sgm_covariance_examples, sgm_spatial_examples,
};

const sgm_examples *sgm_examples_at(int index)
{
    for (int i = 0; i < SGM_COUNT_OF(families); i++)
        for (const sgm_examples *examples = families[i]; examples->operation; examples++)
            if (index-- == 0)
                return examples;
    return NULL;
}
