/* Calling a library that is loaded at run time. Its entry points are listed once, in a macro whose
 * rows are X(result, name, parameters...), which both declares a struct of pointers and fills it.
 */
#ifndef FR_CORE_ENTRY_POINTS_H
#define FR_CORE_ENTRY_POINTS_H

#include "ferrule/types.h"

#define FR_ENTRY_POINT_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
#define FR_ENTRY_POINT_NAME(result, name, ...) #name,

/* Fill `table`, a struct of one pointer for each of the NULL-terminated `names`, from a library
 * that dlopen gave. Fails with FR_ERROR_DEVICE, naming `title` and the first symbol that is
 * missing. */
fr_status fr_resolve_entry_points(void *library, const char *title, const char *const *names,
                                  void *table, fr_error *error);

#endif
