/* ferrule: NumPy-style arrays that run fused on any CPU or GPU. This includes the whole C API. */
#ifndef FERRULE_FERRULE_H
#define FERRULE_FERRULE_H

#include "ferrule/array.h"
#include "ferrule/code.h"
#include "ferrule/convolution.h"
#include "ferrule/creation.h"
#include "ferrule/custom.h"
#include "ferrule/device.h"
#include "ferrule/dlpack.h"
#include "ferrule/elementwise.h"
#include "ferrule/explain.h"
#include "ferrule/fft.h"
#include "ferrule/files.h"
#include "ferrule/gemm.h"
#include "ferrule/indexing.h"
#include "ferrule/installation.h"
#include "ferrule/linalg.h"
#include "ferrule/manipulation.h"
#include "ferrule/products.h"
#include "ferrule/profile.h"
#include "ferrule/random.h"
#include "ferrule/reductions.h"
#include "ferrule/runtime.h"
#include "ferrule/scope.h"
#include "ferrule/shape.h"
#include "ferrule/sorting.h"
#include "ferrule/statistics.h"
#include "ferrule/text.h"

#endif
