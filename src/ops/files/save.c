/* Writing arrays. An array is computed before its file is touched. */
#include "core/error.h"
#include "ops/common/host_elements.h"
#include "ops/files/npy_header.h"
#include "ops/files/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_RESERVED = 1 << 20 /* bytes: a smaller file gains nothing from fallocate */
};

/* All the bytes of a file, on the host. */
typedef struct contents {
    char header[FR_NPY_HEADER_ROOM];
    int header_bytes;
    const void *elements;
    int64_t element_bytes;
    void *download; /* to free */
} contents;

static bool gather(fr_scope *scope, const fr_array *array, fr_file_format format, contents *all)
{
    all->download = NULL;
    all->header_bytes = 0;
    if ((unsigned)format > FR_FILE_RAW)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a format", (int)format);
    fr_dtype dtype =
        format == FR_FILE_NPY && array->dtype == FR_BFLOAT16 ? FR_FLOAT32 : array->dtype;
    all->element_bytes = fr_array_count(array) * (int64_t)fr_dtype_size(dtype);
    if (format == FR_FILE_NPY) {
        bool is_fortran =
            !fr_array_is_contiguous(array, FR_ORDER_C) && fr_array_is_contiguous(array, FR_ORDER_F);
        all->header_bytes = fr_print_npy_header(dtype, fr_shape_of(array), is_fortran, all->header);
        if (is_fortran && !(array = fr_permute_dims(scope, array, FR_ALL_AXES)))
            return false;
    }
    if (all->element_bytes == 0)
        return true;
    if (array->queue->device->is_host)
        return (all->elements = fr_host_elements(scope, array, dtype)) != NULL;
    if (!(all->elements = all->download = malloc((size_t)all->element_bytes)))
        return fr_refuse_memory(scope);
    array = dtype == array->dtype ? array : fr_astype(scope, array, dtype);
    return fr_to_host(scope, array, all->download, (size_t)all->element_bytes) == FR_OK;
}

static bool write_contents(fr_scope *scope, const fr_writer *writer, const contents *all)
{
    return (all->header_bytes == 0 ||
            fr_write_bytes(scope, writer, all->header, all->header_bytes)) &&
           (all->element_bytes == 0 ||
            fr_write_bytes(scope, writer, all->elements, all->element_bytes));
}

fr_status fr_write_array(fr_scope *scope, const fr_writer *writer, const fr_array *array,
                         fr_file_format format)
{
    if (!FR_ENTER(scope, "save", array))
        return fr_scope_status(scope);
    contents all;
    if (gather(scope, array, format, &all) &&
        fr_check_pointer(scope, writer && writer->write ? writer : NULL, "the writer"))
        write_contents(scope, writer, &all);
    free(all.download);
    return fr_leave_status(scope);
}

/* ---- Named files ---- */

static int64_t write_file(void *file, const void *from, int64_t count)
{
    return write(*(int *)file, from, (size_t)count);
}

/* Write the file and close it. Returns 0, or the errno of a failure. */
static int fill_file(fr_scope *scope, int file, const contents *all)
{
    if (all->element_bytes >= LEAST_RESERVED) /* only a hint, which makes writing quicker */
        fallocate(file, FALLOC_FL_KEEP_SIZE, 0, all->header_bytes + all->element_bytes);
    int cause = write_contents(scope, &(fr_writer){write_file, &file}, all) ? 0
                : errno                                                     ? errno
                                                                            : EINTR;
    if (close(file) != 0 && cause == 0) {
        cause = errno;
        fr_refuse_file(scope, "write");
    }
    return cause;
}

/* Write a new file beside the old one, and give it the old one's name. Returns as fill_file does,
 * or -1 if no file like the old one can take its place. */
static int replace_file(fr_scope *scope, const char *path, const struct stat *old,
                        const contents *all)
{
    char target[PATH_MAX], draft[PATH_MAX + sizeof ".XXXXXX"];
    if (old->st_nlink != 1 || old->st_uid != geteuid() || !realpath(path, target))
        return -1;
    snprintf(draft, sizeof draft, "%s.XXXXXX", target);
    int file = mkostemp(draft, O_CLOEXEC), cause = -1;
    if (file < 0)
        return -1;
    if (fchown(file, (uid_t)-1, old->st_gid) == 0 && fchmod(file, old->st_mode & 07777) == 0)
        cause = fill_file(scope, file, all);
    else
        close(file);
    if (cause == 0) {
        fr_suspension call; /* freeing a large file takes long */
        fr_suspend(&call);
        cause = rename(draft, target); /* a file that is a mount point cannot be replaced */
        fr_resume(&call);
    }
    if (cause != 0)
        unlink(draft);
    return cause;
}

/* A name such as /dev/stdout stands for a descriptor, whose file must stay the one that it is. */
static bool names_a_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           strncmp(path, "/proc/", strlen("/proc/")) == 0;
}

/* Returns as fill_file does. */
static int save_over(fr_scope *scope, int file, const char *path, const contents *all)
{
    struct stat old;
    if (fstat(file, &old) != 0 || !S_ISREG(old.st_mode) || old.st_size == 0)
        return fill_file(scope, file, all);
    int cause = names_a_descriptor(path) ? -1 : replace_file(scope, path, &old, all);
    if (cause < 0 && ftruncate(file, 0) == 0) {
        if ((cause = fill_file(scope, file, all)) != 0)
            fr_add_to_message(&scope->error,
                              "; it was being overwritten in place, and is now incomplete");
        return cause;
    }
    if (cause < 0) {
        cause = errno;
        fr_refuse_file(scope, "write");
    }
    close(file);
    if (cause != 0)
        fr_add_to_message(&scope->error, "; it is as it was");
    return cause;
}

static int save(fr_scope *scope, const char *path, const contents *all)
{
    int file = fr_open_file(path, O_WRONLY | O_CREAT | O_EXCL);
    if (file >= 0) {
        int cause = fill_file(scope, file, all);
        if (cause != 0)
            unlink(path);
        return cause;
    }
    if (errno == EEXIST && (file = fr_open_file(path, O_WRONLY | O_CREAT)) >= 0)
        return save_over(scope, file, path, all);
    fr_refuse_file(scope, "open");
    return errno;
}

fr_status fr_save_as(fr_scope *scope, const char *path, const fr_array *array,
                     fr_file_format format)
{
    if (!FR_ENTER(scope, "save", array))
        return fr_scope_status(scope);
    contents all;
    int cause = 0;
    if (gather(scope, array, format, &all) && fr_check_pointer(scope, path, "the path")) {
        cause = save(scope, path, &all);
        fr_name_file(scope, path);
    }
    free(all.download);
    fr_status status = fr_leave_status(scope);
    if (cause != 0)
        errno = cause;
    return status;
}

fr_status fr_save(fr_scope *scope, const char *path, const fr_array *array)
{
    return fr_save_as(scope, path, array, FR_FILE_NPY);
}
