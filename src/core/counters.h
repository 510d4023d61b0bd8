#ifndef FR_CORE_COUNTERS_H
#define FR_CORE_COUNTERS_H

#include "ferrule/explain.h"

/* What fr_get_counters reports. Requires the engine lock. */
extern fr_counters fr_counted;

/* The launches that ran on the CPU's interpreter, or on a GPU's generic tier. */
extern int64_t fr_interpreted_launches;

#endif
