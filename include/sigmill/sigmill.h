/* Sigmill: multi-channel signal processing on any GPU or CPU. This header brings in all others. */
#ifndef SIGMILL_SIGMILL_H
#define SIGMILL_SIGMILL_H

#include "sigmill/array.h"
#include "sigmill/complex.h"
#include "sigmill/convert.h"
#include "sigmill/convolve.h"
#include "sigmill/delay.h"
#include "sigmill/density.h"
#include "sigmill/design.h"
#include "sigmill/device.h"
#include "sigmill/envelope.h"
#include "sigmill/fft.h"
#include "sigmill/fir.h"
#include "sigmill/iir.h"
#include "sigmill/job.h"
#include "sigmill/kernels.h"
#include "sigmill/matmul.h"
#include "sigmill/median.h"
#include "sigmill/output.h"
#include "sigmill/pipeline.h"
#include "sigmill/plan.h"
#include "sigmill/pointwise.h"
#include "sigmill/pyramid.h"
#include "sigmill/recording.h"
#include "sigmill/reference.h"
#include "sigmill/resample.h"
#include "sigmill/signal.h"
#include "sigmill/spectrum.h"
#include "sigmill/status.h"
#include "sigmill/stream.h"

#endif
