/* Moving many bytes through a reader or a writer: with the call suspended, until Ctrl-C. */
#ifndef FR_OPS_FILES_TRANSFER_H
#define FR_OPS_FILES_TRANSFER_H

#include "ops/common/call.h"

/* Read up to `count` bytes, and return how many there were; -1 if the scope has failed. The
 * reader's size goes down by as many. */
int64_t fr_read_bytes(fr_scope *scope, fr_reader *reader, void *to, int64_t count);

bool fr_write_bytes(fr_scope *scope, const fr_writer *writer, const void *from, int64_t count);

/* Fail the scope with FR_ERROR_FILE, and errno as the cause. `action` is such as "open". */
bool fr_refuse_file(fr_scope *scope, const char *action);

/* Name the file at the end of the scope's message, if it has failed. */
void fr_name_file(fr_scope *scope, const char *path);

/* open(2), which may wait for the other end of a pipe, with the call suspended. */
int fr_open_file(const char *path, int flags);

#endif
