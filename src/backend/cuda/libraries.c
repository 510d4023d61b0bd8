/* Loading NVIDIA's math libraries, and keeping a session of each for every stream that uses it. */
#include "backend/cuda/parts.h"
#include "backend/cuda/search.h"
#include "core/arithmetic.h"
#include "core/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The engine lock guards the list, and `mutex` the rest. */
typedef struct fr_cuda_open_session {
    fr_cuda_session shown;
    pthread_mutex_t mutex;
    bool is_loaded;
    struct fr_cuda_open_session *next;
    void *entry_points[];
} open_session;

static const struct release {
    int major;
    int oldest_card; /* its compute capability */
    const char *wheel_suffix;
} releases[] = {{13, 75, ""}, {12, 50, "-cu12"}};

static size_t count_names(const char *const *names)
{
    size_t count = 0;
    while (names && names[count])
        count++;
    return count;
}

/* ---- Loading ---- */

typedef struct attempt {
    open_session *session;
    fr_error refusal; /* why the last copy that was found is of no use */
} attempt;

static bool try_to_load(const char *path, void *context)
{
    attempt *state = context;
    const fr_cuda_library *library = state->session->shown.library;
    void **table = state->session->entry_points;
    void *loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!loaded) {
        if (strchr(path, '/') || !state->refusal.message[0])
            fr_fail(&state->refusal, FR_ERROR_DEVICE, "%s", dlerror());
        return false;
    }
    if (fr_resolve_entry_points(loaded, path, library->entry_points, table, &state->refusal)) {
        dlclose(loaded);
        return false;
    }
    table += count_names(library->entry_points);
    for (size_t i = 0; i < count_names(library->optional_entry_points); i++)
        table[i] = dlsym(loaded, library->optional_entry_points[i]);
    return true;
}

static fr_status load(const fr_cuda_device *device, open_session *session, fr_error *error)
{
    const fr_cuda_library *library = session->shown.library;
    int driver_version;
    FR_TRY(FR_CU(error, cuDriverGetVersion, &driver_version));
    const struct release *newest = NULL;
    attempt state = {session};
    for (const struct release *release = releases; release < releases + FR_COUNT_OF(releases);
         release++) {
        if (release->major > driver_version / 1000 ||
            release->oldest_card > device->traits.architecture)
            continue;
        newest = newest ? newest : release;
        char file[64];
        snprintf(file, sizeof file, "lib%s.so.%d", library->name,
                 release->major == 12 ? library->file_in_cuda12 : library->file_in_cuda13);
        session->is_loaded = fr_search_for_cuda_library(file, try_to_load, &state);
        if (session->is_loaded)
            return FR_OK;
    }
    if (!newest)
        return fr_fail(error, FR_ERROR_DEVICE,
                       "cannot load lib%s: the card or its driver is too old", library->name);
    return fr_fail(error, FR_ERROR_DEVICE,
                   "cannot load lib%s: pip install nvidia-%s%s, or install the toolkit of CUDA %d "
                   "and set CUDA_HOME (%s)",
                   library->name, library->name, newest->wheel_suffix, newest->major,
                   state.refusal.message);
}

/* ---- Sessions ---- */

/* NULL if memory is short. */
static open_session *session_of(fr_cuda_device *device, void *stream,
                                const fr_cuda_library *library)
{
    for (open_session *session = device->sessions; session; session = session->next)
        if (session->shown.stream == stream && session->shown.library == library)
            return session;
    size_t count = count_names(library->entry_points) + count_names(library->optional_entry_points);
    open_session *session = calloc(1, sizeof *session + count * sizeof(void *));
    void *state = session ? calloc(1, library->state_bytes) : NULL;
    if (!state) {
        free(session);
        return NULL;
    }
    session->shown = (fr_cuda_session){library, session->entry_points, stream, state};
    pthread_mutex_init(&session->mutex, NULL);
    session->next = device->sessions;
    return device->sessions = session;
}

typedef struct job {
    const fr_cuda_device *device;
    open_session *session;
    fr_cuda_work work;
    void *context;
} job;

static fr_status run_job(void *context, fr_error *error)
{
    const job *task = context;
    open_session *session = task->session;
    FR_TRY(fr_cuda_enter(task->device, error));
    pthread_mutex_lock(&session->mutex);
    fr_status status = session->is_loaded ? FR_OK : load(task->device, session, error);
    if (status == FR_OK)
        status = task->work(&session->shown, task->context, error);
    pthread_mutex_unlock(&session->mutex);
    return fr_cuda_leave(status);
}

fr_status fr_cuda_run_library(void *device, void *stream, const fr_cuda_library *library,
                              fr_cuda_work work, void *context, fr_error *error)
{
    job task = {device, session_of(device, stream, library), work, context};
    return task.session ? fr_wait_unlocked(run_job, &task, error) : fr_fail_memory(error);
}

void fr_cuda_close_sessions(fr_cuda_device *device, CUstream stream)
{
    for (open_session **link = &device->sessions; *link;) {
        open_session *session = *link;
        if (session->shown.stream != stream) {
            link = &session->next;
            continue;
        }
        *link = session->next;
        if (session->is_loaded)
            session->shown.library->close(&session->shown);
        pthread_mutex_destroy(&session->mutex);
        free(session->shown.state);
        free(session);
    }
}
