/* Reading arrays. Nothing is allocated on a header's word alone: the bytes must be known to be
 * there, or have come. */
#include "core/dtype.h"
#include "ops/common/operand.h"
#include "ops/files/npy_header.h"
#include "ops/files/transfer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_HEADER = 1 << 24, /* only records have more than a thousand bytes */
    FIRST_ROOM = 1 << 16      /* for bytes whose number is not known */
};

static void *refuse_short(fr_scope *scope, const char *part, int64_t wanted, int64_t found)
{
    return fr_refuse(scope, FR_ERROR_VALUE,
                     "the file is cut short: its %s needs %" PRId64 " bytes, but only %" PRId64
                     " are left",
                     part, wanted, found);
}

static bool read_exactly(fr_scope *scope, fr_reader *reader, void *to, int64_t count,
                         const char *part)
{
    int64_t found = fr_read_bytes(scope, reader, to, count);
    return found == count || refuse_short(scope, part, count, found);
}

static bool may_have(fr_scope *scope, const fr_reader *reader, int64_t count, const char *part)
{
    return reader->size < 0 || count <= reader->size ||
           refuse_short(scope, part, count, reader->size);
}

/* `count` bytes, in memory from malloc that grows as they come. */
static char *read_growing(fr_scope *scope, fr_reader *reader, int64_t count, const char *part)
{
    char *bytes = NULL;
    for (int64_t done = 0; scope->status == FR_OK;) {
        int64_t room =
            reader->size < 0 ? fr_smaller(count, fr_larger(2 * done, FIRST_ROOM)) : count;
        char *grown = realloc(bytes, (size_t)room + 1);
        if (!grown) {
            fr_refuse_memory(scope);
            break;
        }
        bytes = grown;
        done += fr_read_bytes(scope, reader, bytes + done, room - done);
        if (done < room)
            refuse_short(scope, part, count, done);
        else if (done == count)
            return bytes;
    }
    free(bytes);
    return NULL;
}

static void swap_bytes(void *elements, int64_t bytes, fr_dtype dtype)
{
    size_t size = fr_dtype_size(fr_dtype_part(dtype));
    for (int64_t i = 0; size == 2 && i < bytes / 2; i++)
        ((uint16_t *)elements)[i] = __builtin_bswap16(((uint16_t *)elements)[i]);
    for (int64_t i = 0; size == 4 && i < bytes / 4; i++)
        ((uint32_t *)elements)[i] = __builtin_bswap32(((uint32_t *)elements)[i]);
    for (int64_t i = 0; size == 8 && i < bytes / 8; i++)
        ((uint64_t *)elements)[i] = __builtin_bswap64(((uint64_t *)elements)[i]);
}

static fr_array *read_elements(fr_scope *scope, fr_reader *reader, fr_dtype dtype, fr_dims shape,
                               bool is_swapped)
{
    int64_t bytes;
    if (!fr_check_shape(scope, shape))
        return NULL;
    if (__builtin_mul_overflow(fr_shape_size(shape), (int64_t)fr_dtype_size(dtype), &bytes))
        return fr_refuse(scope, FR_ERROR_VALUE, "the shape %s is too big for any file",
                         fr_shape_show(shape).text);
    if (!may_have(scope, reader, bytes, "data"))
        return NULL;
    if (reader->size >= 0 && scope->queue->device->is_host) {
        fr_result result = fr_result_at(fr_place_for_creation(scope), dtype, shape);
        fr_array *array = fr_check_result(scope, &result)
                              ? fr_made(scope, fr_record_empty(&result, &scope->error))
                              : NULL;
        if (!array || bytes == 0)
            return array;
        void *elements = array->storage->version->block->handle;
        if (read_exactly(scope, reader, elements, bytes, "data") && is_swapped)
            swap_bytes(elements, bytes, dtype);
        return array;
    }
    char *elements = read_growing(scope, reader, bytes, "data");
    if (elements && is_swapped)
        swap_bytes(elements, bytes, dtype);
    fr_array *array = fr_from_host(scope, elements, dtype, shape);
    free(elements);
    return array;
}

/* The length of the dictionary, which comes next; -1 if the scope has failed. */
static int64_t read_preamble(fr_scope *scope, fr_reader *reader)
{
    unsigned char start[FR_NPY_MAGIC_BYTES + 2] = {0}, length[4] = {0};
    int64_t found = fr_read_bytes(scope, reader, start, sizeof start);
    int major = start[FR_NPY_MAGIC_BYTES], minor = start[FR_NPY_MAGIC_BYTES + 1];
    if (found < 0)
        return -1;
    if (memcmp(start, FR_NPY_MAGIC, fr_smaller(found, FR_NPY_MAGIC_BYTES)) != 0)
        fr_refuse(scope, FR_ERROR_VALUE, "this is not a .npy file%s",
                  memcmp(start, "PK", 2) == 0 ? ", but a zip archive such as a .npz file" : "");
    else if (found < (int64_t)sizeof start)
        refuse_short(scope, "magic string", sizeof start, found);
    else if (major < 1 || major > 3 || minor != 0)
        fr_refuse(scope, FR_ERROR_VALUE, "the format's version is %d.%d, not 1.0, 2.0 or 3.0",
                  major, minor);
    else if (read_exactly(scope, reader, length, major == 1 ? 2 : 4, "header's length"))
        return length[0] | length[1] << 8 | length[2] << 16 | (int64_t)length[3] << 24;
    return -1;
}

static bool read_header(fr_scope *scope, fr_reader *reader, fr_npy_header *header)
{
    int64_t length = read_preamble(scope, reader);
    if (length < 0 || !may_have(scope, reader, length, "header"))
        return false;
    if (length > LONGEST_HEADER)
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "the header claims %" PRId64 " bytes, but the most is %d", length,
                         LONGEST_HEADER);
    char *text = read_growing(scope, reader, length, "header");
    bool is_read = text && fr_parse_npy_dictionary(scope, text, length, header);
    free(text);
    return is_read;
}

static fr_array *read_npy(fr_scope *scope, fr_reader reader, bool may_swap)
{
    fr_npy_header header;
    if (!read_header(scope, &reader, &header))
        return NULL;
    if (header.is_swapped && !may_swap)
        return fr_refuse(scope, FR_ERROR_TYPE, "the file's order of bytes is not this machine's");
    int64_t extents[FR_MAX_RANK];
    for (int axis = 0; axis < header.rank; axis++)
        extents[axis] = header.shape[header.is_fortran ? header.rank - 1 - axis : axis];
    fr_array *array = read_elements(scope, &reader, header.dtype, (fr_dims){header.rank, extents},
                                    header.is_swapped);
    return header.is_fortran ? fr_permute_dims(scope, array, FR_ALL_AXES) : array;
}

static bool check_reader(fr_scope *scope, const fr_reader *reader)
{
    return fr_check_pointer(scope, reader && reader->read ? reader : NULL, "the reader");
}

fr_array *fr_read_npy(fr_scope *scope, const fr_reader *reader, bool may_swap)
{
    if (!fr_enter(scope, "load", NULL, 0))
        return NULL;
    return fr_leave(scope, check_reader(scope, reader) ? read_npy(scope, *reader, may_swap) : NULL);
}

fr_array *fr_read_raw(fr_scope *scope, const fr_reader *reader, fr_dtype dtype, fr_dims shape)
{
    if (!fr_enter(scope, "fromfile", NULL, 0))
        return NULL;
    if (!check_reader(scope, reader) || !fr_check_dtype(scope, dtype))
        return fr_leave(scope, NULL);
    fr_reader rest = *reader;
    return fr_leave(scope, read_elements(scope, &rest, dtype, shape, false));
}

static int64_t read_file(void *file, void *to, int64_t count)
{
    return read(*(int *)file, to, (size_t)count);
}

fr_array *fr_load(fr_scope *scope, const char *path)
{
    if (!fr_enter(scope, "load", NULL, 0))
        return NULL;
    if (!fr_check_pointer(scope, path, "the path"))
        return fr_leave(scope, NULL);
    fr_array *array = NULL;
    struct stat facts;
    int file = fr_open_file(path, O_RDONLY);
    if (file < 0 || fstat(file, &facts) != 0)
        fr_refuse_file(scope, "open");
    else
        array = read_npy(scope,
                         (fr_reader){read_file, &file, S_ISREG(facts.st_mode) ? facts.st_size : -1},
                         true);
    if (file >= 0)
        close(file);
    fr_name_file(scope, path);
    return fr_leave(scope, array);
}
