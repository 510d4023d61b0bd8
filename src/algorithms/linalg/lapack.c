#include "algorithms/linalg/lapack.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/lock.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_OF(name, ...) #name,
static const char *const names[] = {FR_LAPACK_ROUTINES(NAME_OF)};

/* How builds spell a name: NumPy's and SciPy's wheels, other OpenBLAS with 64 bits, and the rest.
 */
static const struct {
    const char *prefix, *suffix;
} spellings[] = {{"scipy_", "_64_"}, {"scipy_", "_"}, {"", "_64_"}, {"", "_"}};

/* The optimised ones come first. */
static const char *const system_libraries[] = {"libopenblas.so.0", "libflexiblas.so.3",
                                               "libmkl_rt.so.2", "liblapack.so.3"};

/* Every table that has been chosen, the latest first: a suspended call may be using any. */
typedef struct loaded {
    fr_lapack lapack;
    struct loaded *earlier;
} loaded;

static loaded *chosen;

static bool resolve(void *library, int spelling, fr_lapack *lapack)
{
    for (int i = 0; i < FR_COUNT_OF(names); i++) {
        char symbol[32];
        snprintf(symbol, sizeof symbol, "%s%s%s", spellings[spelling].prefix, names[i],
                 spellings[spelling].suffix);
        void *address = dlsym(library, symbol);
        if (!address)
            return false;
        memcpy((char *)lapack + i * sizeof address, &address, sizeof address);
    }
    return true;
}

/* A name does not tell, so see how much of a pivot it writes. */
static bool has_wide_integers(const fr_lapack *lapack)
{
    int64_t one = 1, pivot = -1, info = 0;
    lapack->dgetrf(&one, &one, &(double){1}, &one, &pivot, &info);
    return pivot == 1;
}

typedef struct search {
    const char *const *paths;
    int path_count;
    fr_lapack found;
} search;

static fr_status open_first(void *context, fr_error *error)
{
    search *wanted = context;
    for (int i = 0; i < wanted->path_count; i++) {
        void *library = dlopen(wanted->paths[i], RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            fr_fail(error, FR_ERROR_DEVICE, "cannot load LAPACK: %s", dlerror());
            continue;
        }
        for (int spelling = 0; spelling < FR_COUNT_OF(spellings); spelling++) {
            if (resolve(library, spelling, &wanted->found)) {
                wanted->found.is_wide = has_wide_integers(&wanted->found);
                return FR_OK;
            }
        }
        dlclose(library);
        fr_fail(error, FR_ERROR_DEVICE, "cannot load LAPACK: '%s' does not have it",
                wanted->paths[i]);
    }
    return error->status;
}

static fr_status choose(const fr_lapack *lapack, fr_error *error)
{
    loaded *entry = malloc(sizeof *entry);
    if (!entry)
        return fr_fail_memory(error);
    *entry = (loaded){*lapack, chosen};
    chosen = entry;
    return FR_OK;
}

fr_status fr_load_lapack(const char *path, fr_error *error)
{
    search wanted = {&path, 1};
    FR_TRY(fr_wait_unlocked(open_first, &wanted, error));
    return choose(&wanted.found, error);
}

static fr_status load_the_systems(fr_error *error)
{
    search wanted = {system_libraries, FR_COUNT_OF(system_libraries)};
    if (fr_wait_unlocked(open_first, &wanted, error) == FR_OK)
        return chosen ? FR_OK : choose(&wanted.found, error);
    fr_add_to_message(error, ". Install OpenBLAS (libopenblas0 on Debian and Ubuntu, openblas on "
                             "most other systems), or name a library with fr_use_lapack");
    return error->status;
}

fr_status fr_find_lapack(const fr_lapack **lapack, fr_error *error)
{
    if (!chosen)
        FR_TRY(load_the_systems(error));
    *lapack = &chosen->lapack;
    return FR_OK;
}
