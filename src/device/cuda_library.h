/* NVIDIA's math libraries, such as cuFFT: loaded at first use, and called on a queue's stream. */
#ifndef FR_DEVICE_CUDA_LIBRARY_H
#define FR_DEVICE_CUDA_LIBRARY_H

#include "device/device.h"

/* One library's use by one queue. */
typedef struct fr_cuda_session {
    const struct fr_cuda_library *library;
    const void
        *calls; /* a struct with a pointer for each entry point, and then each optional one */
    void *stream;
    void *state; /* the library's handles and plans: `state_bytes` that start as zeros */
} fr_cuda_session;

/* The lists of names end with NULL, and are made as core/entry_points.h shows. */
typedef struct fr_cuda_library {
    const char *title;                  /* "cuFFT" */
    const char *name;                   /* "cufft", as in its file's name and its wheel's */
    int file_in_cuda12, file_in_cuda13; /* the number that ends the file's name */
    const char *const *entry_points;
    const char *const *optional_entry_points; /* may be NULL; a missing one's pointer is NULL */
    int out_of_memory;                        /* the result that tells of it */
    size_t state_bytes;
    /* Free what `state` holds, as the queue ends. Its work is done and its context is current. */
    void (*close)(fr_cuda_session *session);
} fr_cuda_library;

typedef fr_status (*fr_cuda_work)(fr_cuda_session *session, void *context, fr_error *error);

/* Return work(session, context, error) for a queue of the CUDA back end, after loading the newest
 * release of `library` that the driver can run and that has code for the card. If there is none,
 * fails with FR_ERROR_DEVICE, saying what to install.
 *
 * The call is suspended (core/lock.h) for both, so `work` must touch nothing that the lock guards.
 * It has the session to itself, and the device's context is current. */
fr_status fr_cuda_library_run(const fr_cuda_library *library, fr_queue *queue, fr_cuda_work work,
                              void *context, fr_error *error);

/* FR_OK if `result` is 0; otherwise FR_ERROR_MEMORY or FR_ERROR_DEVICE, naming `call`. */
fr_status fr_cuda_library_check(const fr_cuda_session *session, int result, const char *call,
                                fr_error *error);

/* Call an entry point of a session whose `calls` are a `table_type`, and give an fr_status. */
#define FR_CUDA_LIBRARY_CALL(table_type, session, error, name, ...)                                \
    fr_cuda_library_check(session, ((const table_type *)(session)->calls)->name(__VA_ARGS__),      \
                          #name, error)

static inline void *fr_cuda_address(fr_buffer buffer)
{
    return (char *)buffer.handle + buffer.offset;
}

#endif
