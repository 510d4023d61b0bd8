/* The header of a .npy file: a magic string, a version, a length, and a Python dictionary. */
#ifndef FR_OPS_FILES_NPY_HEADER_H
#define FR_OPS_FILES_NPY_HEADER_H

#include "ops/common/call.h"

#define FR_NPY_MAGIC "\x93NUMPY"

enum {
    FR_NPY_MAGIC_BYTES = sizeof FR_NPY_MAGIC - 1,
    FR_NPY_HEADER_ROOM = 1024 /* for any that fr_print_npy_header writes */
};

typedef struct fr_npy_header {
    fr_dtype dtype;
    bool is_swapped; /* the order of bytes is not this machine's */
    bool is_fortran;
    int rank;
    int64_t shape[FR_MAX_RANK];
} fr_npy_header;

/* Read the dictionary, which may be any bytes, or fail the scope. */
bool fr_parse_npy_dictionary(fr_scope *scope, const char *text, int64_t length,
                             fr_npy_header *header);

/* Write all that comes before the elements, just as NumPy does, and return its length. */
int fr_print_npy_header(fr_dtype dtype, fr_dims shape, bool is_fortran,
                        char text[FR_NPY_HEADER_ROOM]);

#endif
