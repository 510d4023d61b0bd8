/* Arrays in files: NumPy's .npy format, and bare elements.
 *
 * A file that cannot be opened, read or written is FR_ERROR_FILE. One whose contents are malformed
 * or cut short is FR_ERROR_VALUE, and a well-formed one that no array can hold, such as one of text
 * or of records, is FR_ERROR_TYPE. */
#ifndef FERRULE_FILES_H
#define FERRULE_FILES_H

#include "ferrule/array.h"

typedef enum fr_file_format {
    FR_FILE_NPY, /* the bytes of numpy.save. It has no bfloat16, which is written as float32. */
    FR_FILE_RAW  /* only the elements, in C order, as ndarray.tofile writes them */
} fr_file_format;

/* Write the array to a .npy file at `path`, to which nothing is added.
 *
 * An existing file is replaced only once the new one is whole, and keeps its permissions. Where
 * that cannot be done (it has other names or another owner, or its folder cannot be written) it is
 * overwritten in place, and a failure's message then says that it is incomplete. After
 * FR_ERROR_FILE, errno has the cause. */
FR_API fr_status fr_save(fr_scope *scope, const char *path, const fr_array *array);
FR_API fr_status fr_save_as(fr_scope *scope, const char *path, const fr_array *array,
                            fr_file_format format);

/* The array in a .npy file of version 1, 2 or 3, where the scope creates arrays. It keeps the
 * file's order of axes, and has this machine's order of bytes. Whatever a header claims, the memory
 * taken is in proportion to the bytes that the file really has. */
FR_API fr_array *fr_load(fr_scope *scope, const char *path);

/* Bytes that are not in a named file. Each function moves at most `count` of them, and returns how
 * many: 0 at the end, or -1 after a failure. It is called with no lock held, and must not use the
 * call's scope. */
typedef struct fr_reader {
    int64_t (*read)(void *context, void *to, int64_t count);
    void *context;
    int64_t size; /* the bytes that are left; -1 if that is not known, which costs a copy */
} fr_reader;

typedef struct fr_writer {
    int64_t (*write)(void *context, const void *from, int64_t count);
    void *context;
} fr_writer;

FR_API fr_status fr_write_array(fr_scope *scope, const fr_writer *writer, const fr_array *array,
                                fr_file_format format);

/* As fr_load. It reads no further than the array's end, so that several can follow each other.
 * Unless it `may_swap` them, bytes in the other order are FR_ERROR_TYPE. */
FR_API fr_array *fr_read_npy(fr_scope *scope, const fr_reader *reader, bool may_swap);

/* Bare elements, in C order. */
FR_API fr_array *fr_read_raw(fr_scope *scope, const fr_reader *reader, fr_dtype dtype,
                             fr_dims shape);

#endif
