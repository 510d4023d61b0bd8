#include "core/entry_points.h"

#include "core/error.h"

#include <dlfcn.h>
#include <string.h>

fr_status fr_resolve_entry_points(void *library, const char *title, const char *const *names,
                                  void *table, fr_error *error)
{
    for (size_t i = 0; names[i]; i++) {
        void *address = dlsym(library, names[i]);
        if (!address)
            return fr_fail(error, FR_ERROR_DEVICE, "%s is too old: it has no %s", title, names[i]);
        memcpy((char *)table + i * sizeof address, &address, sizeof address);
    }
    return FR_OK;
}
