/* Running the system's C compiler on the compile service. Nothing is printed, no shell is used, and
 * no compiler outlives the process. Requires the engine lock. */
#ifndef FR_BACKEND_CPU_COMPILER_H
#define FR_BACKEND_CPU_COMPILER_H

#include "compile/disk_cache.h"
#include "ferrule/types.h"

typedef struct fr_compile fr_compile;

/* The key in the disk cache of the library that `source` compiles to. Fails if there is no
 * compiler. */
fr_status fr_compile_key(const char *source, fr_cache_key *key, fr_error *error);

/* Whether another compile would leave the program enough of the processors. */
bool fr_compile_has_room(void);

/* Start building `source` as a shared library, which also goes into the disk cache. Takes over
 * `source`, even on failure. Release the compile when done. */
fr_status fr_compile_start(char *source, const fr_cache_key *key, fr_compile **compile,
                           fr_error *error);

bool fr_compile_is_done(const fr_compile *compile);

/* Wait until it is done, with the call suspended. Another thread may have released it by then. */
fr_status fr_compile_wait(fr_compile *compile, fr_error *error);

/* The library's bytes, which last until the release. A failure quotes the compiler, or is
 * FR_ERROR_INTERRUPTED in a process that was forked in the meantime. */
fr_status fr_compile_result(const fr_compile *compile, const void **library, size_t *size,
                            fr_error *error);

/* One that is still running goes on, for the disk cache's sake. */
void fr_compile_release(fr_compile *compile);

/* The folder for files that are needed only for a moment. */
const char *fr_temporary_folder(void);

#endif
