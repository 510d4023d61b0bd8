/* What fr_set_hooks was last given. */
#ifndef FR_CORE_HOOKS_H
#define FR_CORE_HOOKS_H

#include "ferrule/runtime.h"

extern fr_hooks fr_embedder;

#endif
