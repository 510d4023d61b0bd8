#include "backend/cpu/compiler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compile/service.h"
#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/linked_list.h"
#include "core/settings.h"
#include "host/isa.h"
#include "host/threads.h"

enum {
    PATIENCE_SECONDS = 120,
    ABANDONED_SECONDS = 3600,
    MOST_ARGUMENTS = 64,
    MESSAGE_BYTES = 900
};

static const char *const flags[] = {"-std=gnu11",
                                    "-O2",
                                    "-ffp-contract=off",
                                    "-fno-math-errno",
                                    "-fno-trapping-math",
                                    "-fno-strict-aliasing",
                                    "-fno-stack-protector",
                                    "-fno-tree-vectorize",
                                    "-fopenmp-simd",
                                    "-fPIC",
                                    "-shared",
                                    "-nostdlib",
                                    "-pipe",
                                    "-w",
#ifdef FR_SANITIZE_FLAG
                                    FR_SANITIZE_FLAG,
#endif
                                    NULL};

struct fr_compile {
    fr_future future; /* first, so that it leads back to the rest */
    int holds;
    char *source;
    fr_cache_key key;
    char program[PATH_MAX];
    char folder[PATH_MAX - 16]; /* holds the source, the library and the compiler's own files */
    char **environment;

    /* Guarded by `mutex`. */
    pid_t child;        /* leads a process group; 0 when there is none */
    fr_link in_running; /* while it has a folder */

    void *library;
    size_t size;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static fr_linked_list running;
static bool is_exiting;

/* ---- Finding the compiler ---- */

static bool is_program(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static fr_status find_compiler(char path[PATH_MAX], struct stat *status, fr_error *error)
{
    const char *name = fr_setting.compiler ? fr_setting.compiler : "cc";
    if (strchr(name, '/')) {
        if (snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, status))
            return FR_OK;
    } else {
        for (const char *folder = getenv("PATH"); folder && *folder;) {
            int length = (int)strcspn(folder, ":");
            if (length > 0 &&
                snprintf(path, PATH_MAX, "%.*s/%s", length, folder, name) < PATH_MAX &&
                is_program(path, status))
                return FR_OK;
            folder += length + (folder[length] == ':');
        }
    }
    return fr_fail(error, FR_ERROR_DEVICE,
                   "found no C compiler named '%s'; install one, or set FERRULE_CC", name);
}

static int append(const char **list, int count, const char *const *more)
{
    while (*more)
        list[count++] = *more++;
    return count;
}

fr_status fr_compile_key(const char *source, fr_cache_key *key, fr_error *error)
{
    char program[PATH_MAX], version[64];
    struct stat status;
    FR_TRY(find_compiler(program, &status, error));
    snprintf(version, sizeof version, "%lld %lld", (long long)status.st_size,
             (long long)status.st_mtime);

    const char *parts[MOST_ARGUMENTS] = {source, program, version, fr_isa()->name};
    int count = append(parts, append(parts, 4, flags), fr_isa()->flags);
    *key = fr_cache_key_of(parts, count);
    return FR_OK;
}

/* ---- Files ---- */

const char *fr_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] == '/' ? folder : "/tmp";
}

static void path_in_folder(const fr_compile *compile, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", compile->folder, name);
}

static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

/* A process that is killed, as a pool's workers often are, cannot remove its own. */
static void remove_abandoned_folders(const char *beside)
{
    static atomic_flag has_looked = ATOMIC_FLAG_INIT;
    char pattern[PATH_MAX];
    int length = (int)(strlen(beside) - strlen("XXXXXX"));
    snprintf(pattern, sizeof pattern, "%.*s??????", length, beside);
    glob_t found;
    if (atomic_flag_test_and_set(&has_looked) || glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (lstat(found.gl_pathv[i], &status) == 0 && S_ISDIR(status.st_mode) &&
            status.st_uid == geteuid() && time(NULL) - status.st_mtime > ABANDONED_SECONDS)
            remove_folder(found.gl_pathv[i]);
    }
    globfree(&found);
}

/* Plain descriptors, since a forked child would flush a FILE's buffer a second time. */
static bool write_source(const fr_compile *compile, const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    size_t length = strlen(compile->source);
    bool is_whole = write(file, compile->source, length) == (ssize_t)length;
    return close(file) == 0 && is_whole;
}

static bool read_library(fr_compile *compile, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    compile->size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    compile->library = compile->size > 0 ? malloc(compile->size) : NULL;
    bool is_whole =
        compile->library && read(file, compile->library, compile->size) == (ssize_t)compile->size;
    close(file);
    return is_whole;
}

/* ---- The compiler's process ---- */

/* A copy, in one allocation, as the program may change its own meanwhile. The first is TMPDIR. */
static char **copy_environment(const char *temporary_folder)
{
    size_t count = 0, bytes = sizeof "TMPDIR=" + strlen(temporary_folder);
    for (; environ && environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    char **copy = malloc((count + 2) * sizeof *copy + bytes);
    if (!copy)
        return NULL;

    char **variable = copy, *next = (char *)(copy + count + 2);
    *variable++ = next;
    next = stpcpy(stpcpy(next, "TMPDIR="), temporary_folder) + 1;
    for (size_t k = 0; k < count; k++) {
        if (strncmp(environ[k], "TMPDIR=", strlen("TMPDIR=")) != 0) {
            *variable++ = next;
            next = stpcpy(next, environ[k]) + 1;
        }
    }
    *variable = NULL;
    return copy;
}

/* Start the compiler in a process group of its own, with default signals, printing to `output`.
 * Returns 0 or an errno. */
static int spawn(fr_compile *compile, const char **arguments, int output)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);

    int failure = ENOMEM;
    if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0)
        failure = posix_spawn(&compile->child, compile->program, &actions, &attributes,
                              (char *const *)arguments, compile->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Under the mutex, so that no fork inherits the pipe's writing end and no exit misses the child. */
static int start_compiler(fr_compile *compile, const char **arguments, int *messages)
{
    int ends[2];
    pthread_mutex_lock(&mutex);
    int failure = is_exiting ? ECANCELED : 0;
    if (!failure && pipe2(ends, O_CLOEXEC) != 0)
        failure = errno;
    if (!failure) {
        failure = spawn(compile, arguments, ends[1]);
        close(ends[1]);
        *messages = ends[0];
        if (failure)
            close(ends[0]);
    }
    pthread_mutex_unlock(&mutex);
    return failure;
}

/* Keep the start of what the compiler prints, until it has finished. False if it takes too long. */
static bool read_messages(int messages, char kept[MESSAGE_BYTES])
{
    int64_t deadline = fr_clock_nanoseconds(CLOCK_MONOTONIC) + PATIENCE_SECONDS * 1000000000LL;
    size_t length = 0;
    while (fr_clock_nanoseconds(CLOCK_MONOTONIC) < deadline) {
        if (poll(&(struct pollfd){.fd = messages, .events = POLLIN}, 1, 1000) <= 0)
            continue;
        char piece[512];
        ssize_t count = read(messages, piece, sizeof piece);
        if (count <= 0)
            return true;
        count = fr_smaller(count, MESSAGE_BYTES - 1 - (ssize_t)length);
        memcpy(kept + length, piece, (size_t)count);
        length += (size_t)count;
    }
    return false;
}

/* Requires the mutex. The program may collect its children itself, or have the system do so, and
 * then the status is lost: the library file alone tells of success. */
static bool collect_compiler(fr_compile *compile, bool kill_first)
{
    if (compile->child == 0)
        return false;
    if (kill_first)
        kill(-compile->child, SIGKILL);
    int status = 0;
    while (waitpid(compile->child, &status, 0) < 0 && errno == EINTR)
        continue;
    compile->child = 0;
    return status == 0 && !kill_first;
}

/* Whether the compiler, which has closed its output, ends soon after. */
static bool ends_soon(pid_t child)
{
    for (int milliseconds = 0; child != 0 && milliseconds < 1000 * PATIENCE_SECONDS;
         milliseconds++) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0)
            return true;
        poll(NULL, 0, 1);
    }
    return false;
}

static fr_status build(fr_compile *compile, fr_error *error)
{
    char source[PATH_MAX], library[PATH_MAX], said[MESSAGE_BYTES] = "";
    path_in_folder(compile, "kernel.c", source);
    path_in_folder(compile, "kernel.so", library);
    if (!write_source(compile, source))
        return fr_fail(error, FR_ERROR_DEVICE, "cannot write %s: %m", source);

    const char *arguments[MOST_ARGUMENTS] = {compile->program};
    int count = append(arguments, append(arguments, 1, flags), fr_isa()->flags);
    append(arguments, count, (const char *[]){source, "-o", library, "-lgcc", "-lm", NULL});
    int messages = -1;
    errno = start_compiler(compile, arguments, &messages);
    if (errno != 0)
        return fr_fail(error, FR_ERROR_DEVICE, "cannot start %s: %m", compile->program);

    pthread_mutex_lock(&mutex);
    pid_t child = compile->child;
    pthread_mutex_unlock(&mutex);
    bool has_ended = read_messages(messages, said) && ends_soon(child);
    close(messages);
    pthread_mutex_lock(&mutex);
    bool succeeded = collect_compiler(compile, !has_ended);
    pthread_mutex_unlock(&mutex);

    if (!has_ended)
        return fr_fail(error, FR_ERROR_DEVICE, "%s did not finish a kernel in %d s",
                       compile->program, PATIENCE_SECONDS);
    if (!succeeded || !read_library(compile, library))
        return fr_fail(error, FR_ERROR_DEVICE, "%s failed to compile a kernel: %s",
                       compile->program, said);
    fr_disk_cache_write(&compile->key, compile->library, compile->size);
    return FR_OK;
}

/* ---- Compiles ---- */

static void discard(fr_future *future)
{
    fr_compile *compile = (fr_compile *)future;
    free(compile->source);
    free(compile->environment);
    free(compile->library);
    free(compile);
}

/* Under the mutex, so that no exit misses the folder. */
static fr_status make_folder(fr_compile *compile, fr_error *error)
{
    pthread_mutex_lock(&mutex);
    errno = ECANCELED;
    bool is_made = !is_exiting && mkdtemp(compile->folder);
    if (is_made)
        fr_link_append(&running, &compile->in_running);
    else
        fr_fail(error, FR_ERROR_DEVICE, "cannot make a folder like %s: %m", compile->folder);
    pthread_mutex_unlock(&mutex);
    return is_made ? FR_OK : error->status;
}

static fr_status run_compile(fr_future *future, fr_error *error)
{
    fr_compile *compile = (fr_compile *)future;
    FR_TRY(make_folder(compile, error));
    stpcpy(compile->environment[0] + strlen("TMPDIR="), compile->folder);
    remove_abandoned_folders(compile->folder);
    fr_status status = build(compile, error);
    remove_folder(compile->folder);
    pthread_mutex_lock(&mutex);
    fr_link_remove(&running, &compile->in_running);
    pthread_mutex_unlock(&mutex);
    return status;
}

static void before_fork(void)
{
    pthread_mutex_lock(&mutex);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The compilers and their folders stay the parent's. */
static void after_fork_in_child(void)
{
    running = (fr_linked_list){0};
    pthread_mutex_unlock(&mutex);
}

/* Registered before the engine lock's handlers, so that a fork takes that lock first, as all do. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

__attribute__((destructor)) static void stop_compilers(void)
{
    pthread_mutex_lock(&mutex);
    is_exiting = true;
    for (fr_link *link = running.first; link; link = link->next) {
        fr_compile *compile = FR_ITEM_OF(link, fr_compile, in_running);
        collect_compiler(compile, true);
        remove_folder(compile->folder);
    }
    pthread_mutex_unlock(&mutex);
}

static fr_status equip(fr_compile *compile, fr_error *error)
{
    struct stat status;
    FR_TRY(find_compiler(compile->program, &status, error));
    snprintf(compile->folder, sizeof compile->folder, "%s/ferrule-compile-XXXXXX",
             fr_temporary_folder());
    compile->environment = copy_environment(compile->folder);
    return compile->environment ? FR_OK : fr_fail_memory(error);
}

fr_status fr_compile_start(char *source, const fr_cache_key *key, fr_compile **compile,
                           fr_error *error)
{
    fr_compile *started = malloc(sizeof *started);
    if (!started) {
        free(source);
        return fr_fail_memory(error);
    }
    *started = (fr_compile){{run_compile, discard}, .holds = 1, .source = source, .key = *key};
    if (equip(started, error) != FR_OK) {
        discard(&started->future);
        return error->status;
    }
    fr_future_start(&started->future);
    *compile = started;
    return FR_OK;
}

bool fr_compile_has_room(void)
{
    return fr_unfinished_futures() < fr_divide_up(fr_thread_count(), 2);
}

bool fr_compile_is_done(const fr_compile *compile)
{
    return fr_future_is_done(&compile->future);
}

fr_status fr_compile_wait(fr_compile *compile, fr_error *error)
{
    compile->holds++;
    fr_status status = fr_future_wait(&compile->future, error);
    fr_compile_release(compile);
    return status;
}

fr_status fr_compile_result(const fr_compile *compile, const void **library, size_t *size,
                            fr_error *error)
{
    if (compile->future.error.status != FR_OK)
        *error = compile->future.error;
    *library = compile->library;
    *size = compile->size;
    return compile->future.error.status;
}

void fr_compile_release(fr_compile *compile)
{
    if (--compile->holds == 0)
        fr_future_abandon(&compile->future);
}
