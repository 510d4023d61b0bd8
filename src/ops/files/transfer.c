#include "ops/files/transfer.h"

#include "core/error.h"
#include "core/interruption.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    BYTES_PER_POLL = 1 << 24
};

typedef struct transfer {
    const fr_reader *reader; /* NULL to write */
    const fr_writer *writer;
    char *bytes;
    int64_t count, done;
    int cause; /* errno, after a failure */
} transfer;

static fr_status move_bytes(void *context, fr_error *error)
{
    transfer *job = context;
    while (job->done < job->count) {
        int64_t wanted = fr_smaller(job->count - job->done, BYTES_PER_POLL);
        char *at = job->bytes + job->done;
        errno = 0;
        int64_t moved = job->reader ? job->reader->read(job->reader->context, at, wanted)
                                    : job->writer->write(job->writer->context, at, wanted);
        if (moved == 0 && job->reader)
            break;
        if (moved > 0 && moved <= wanted) {
            job->done += moved;
        } else if (moved >= 0 || errno != EINTR) {
            job->cause = errno ? errno : EIO;
            break;
        }
        if (job->done < job->count)
            FR_TRY(fr_check_interruption(error));
    }
    return FR_OK;
}

static bool run(fr_scope *scope, transfer *job)
{
    if (!fr_succeeded(scope, fr_wait_unlocked(move_bytes, job, &scope->error)))
        return false;
    errno = job->cause;
    return job->cause == 0 || fr_refuse_file(scope, job->reader ? "read" : "write");
}

int64_t fr_read_bytes(fr_scope *scope, fr_reader *reader, void *to, int64_t count)
{
    transfer job = {reader, NULL, to, reader->size < 0 ? count : fr_smaller(count, reader->size)};
    if (!run(scope, &job))
        return -1;
    reader->size -= reader->size < 0 ? 0 : job.done;
    return job.done;
}

bool fr_write_bytes(fr_scope *scope, const fr_writer *writer, const void *from, int64_t count)
{
    return run(scope, &(transfer){NULL, writer, (char *)from, count});
}

bool fr_refuse_file(fr_scope *scope, const char *action)
{
    int cause = errno;
    fr_refuse(scope, FR_ERROR_FILE, "cannot %s the file: %s", action, strerror(cause));
    errno = cause;
    return false;
}

void fr_name_file(fr_scope *scope, const char *path)
{
    if (scope->status != FR_OK)
        fr_add_to_message(&scope->error, " (%s)", path);
}

int fr_open_file(const char *path, int flags)
{
    fr_suspension call;
    fr_about_to_block();
    fr_suspend(&call);
    int file = open(path, flags | O_CLOEXEC, 0666), cause = errno;
    fr_resume(&call);
    errno = cause;
    return file;
}
