/* An entry is a file named by its key. It is written under another name and then renamed, so racing
 * processes see it whole or not at all. Its time of last change stands for its last use. */
#include "compile/disk_cache.h"

#include "core/error.h"
#include "core/settings.h"
#include "ferrule/installation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".kernel"

enum {
    KEY_DIGITS = sizeof(fr_cache_key) - 1,
    NAME_ROOM = 64,     /* left after the folder's path, for an entry's name */
    CHECKS_PER_CAP = 64 /* how often the size is checked while a cap's worth is written */
};

typedef unsigned __int128 digest;

/* FNV-1a in 128 bits. It guards against accidents; the folder's permissions guard against people.
 */
static digest digest_bytes(digest hash, const void *bytes, size_t size)
{
    const digest prime = (digest)1 << 88 | 0x13B;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * prime;
    return hash;
}

static digest digest_texts(const char *const *texts, int count)
{
    digest hash = (digest)0x6C62272E07BB0142U << 64 | 0x62B821756295C58DU;
    for (int i = 0; i < count; i++)
        hash = digest_bytes(hash, texts[i], strlen(texts[i]) + 1);
    return hash;
}

fr_cache_key fr_cache_key_of(const char *const *parts, int count)
{
    digest hash = digest_texts(parts, count);
    fr_cache_key key;
    snprintf(key.digits, sizeof key.digits, "%016" PRIx64 "%016" PRIx64, (uint64_t)(hash >> 64),
             (uint64_t)hash);
    return key;
}

/* Covers the key too, so that an entry under the wrong name is not used. */
static digest checksum_of(const fr_cache_key *key, const void *bytes, size_t size)
{
    const char *name = key->digits;
    return digest_bytes(digest_texts(&name, 1), bytes, size);
}

static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Whoever can rename a folder on the way to the cache can swap in another between a check and a
 * load. Groups are let pass, as many systems give each user one. */
static bool is_way_safe(const char *folder)
{
    char path[PATH_MAX];
    if (!realpath(folder, path))
        return false;
    for (char *slash; (slash = strrchr(path, '/')) != path;) {
        *slash = '\0';
        struct stat status;
        if (stat(path, &status) != 0 || (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
            return false;
    }
    return true;
}

static bool name_folder(char path[PATH_MAX])
{
    fr_error ignored; /* whoever looks for a device is told */
    fr_settings_load(&ignored);
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    int length = PATH_MAX;
    if (fr_setting.cache_dir)
        length = snprintf(path, PATH_MAX, "%s", fr_setting.cache_dir);
    else if (caches && caches[0] == '/')
        length = snprintf(path, PATH_MAX, "%s/ferrule", caches);
    else if (home && home[0] == '/')
        length = snprintf(path, PATH_MAX, "%s/.cache/ferrule", home);
    return length < PATH_MAX - NAME_ROOM;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

bool fr_disk_cache_folder(char path[PATH_MAX])
{
    if (!name_folder(path))
        return false;
    if (access(path, F_OK) != 0)
        make_folders(path);
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && is_private(&status) &&
           is_way_safe(path);
}

static bool entry_path(const fr_cache_key *key, const char *ending, char path[PATH_MAX])
{
    if (!fr_disk_cache_folder(path))
        return false;
    snprintf(path + strlen(path), NAME_ROOM, "/%s" SUFFIX "%s", key->digits, ending);
    return true;
}

static void *read_checked(int file, const fr_cache_key *key, size_t *size)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        (size_t)status.st_size < sizeof(digest))
        return NULL;
    char *bytes = malloc((size_t)status.st_size);
    if (bytes && read(file, bytes, (size_t)status.st_size) == status.st_size) {
        *size = (size_t)status.st_size - sizeof(digest);
        digest checksum = checksum_of(key, bytes, *size);
        if (memcmp(&checksum, bytes + *size, sizeof checksum) == 0)
            return bytes;
    }
    free(bytes);
    return NULL;
}

static void *read_entry(const fr_cache_key *key, char path[PATH_MAX], size_t *size)
{
    if (!entry_path(key, "", path))
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return NULL;
    void *bytes = read_checked(file, key, size);
    if (bytes)
        futimens(file, NULL);
    close(file);
    return bytes;
}

void *fr_disk_cache_read(const fr_cache_key *key, size_t *size)
{
    char path[PATH_MAX];
    return read_entry(key, path, size);
}

bool fr_disk_cache_has(const fr_cache_key *key)
{
    char path[PATH_MAX];
    return entry_path(key, "", path) && access(path, R_OK) == 0;
}

bool fr_disk_cache_find(const fr_cache_key *key, char path[PATH_MAX])
{
    size_t size;
    void *bytes = read_entry(key, path, &size);
    bool is_sound = bytes != NULL;
    free(bytes);
    return is_sound;
}

typedef struct listed_entry {
    const char *name;
    int64_t used_at, bytes;
} listed_entry;

/* The folder may hold a user's other files. This matches entries and half-written ones alone. */
static int is_entry(const struct dirent *file)
{
    return strspn(file->d_name, "0123456789abcdef") == KEY_DIGITS &&
           strncmp(file->d_name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) == 0;
}

static int compare_use(const void *a, const void *b)
{
    int64_t first = ((const listed_entry *)a)->used_at;
    int64_t second = ((const listed_entry *)b)->used_at;
    return (first > second) - (first < second);
}

static void remove_oldest(int folder, struct dirent **files, int count)
{
    listed_entry *entries = calloc((size_t)count, sizeof *entries);
    if (!entries)
        return;
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        struct stat status = {0};
        fstatat(folder, files[i]->d_name, &status, AT_SYMLINK_NOFOLLOW);
        int64_t used_at = (int64_t)status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000;
        entries[i] = (listed_entry){files[i]->d_name, used_at, status.st_size};
        total += status.st_size;
    }
    qsort(entries, (size_t)count, sizeof *entries, compare_use);
    for (int i = 0; i < count && total > fr_setting.cache_bytes; i++) {
        unlinkat(folder, entries[i].name, 0);
        total -= entries[i].bytes;
    }
    free(entries);
}

static void enforce_cap(void)
{
    char path[PATH_MAX];
    int folder = fr_disk_cache_folder(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0)
        return;
    struct dirent **files = NULL;
    int count = scandir(path, &files, is_entry, NULL);
    if (count > 0)
        remove_oldest(folder, files, count);
    for (int i = 0; i < count; i++)
        free(files[i]);
    free(files);
    close(folder);
}

/* Listing a full cache takes longer than a compile. Letting each entry's checksum decide, with a
 * chance in proportion to its size, spaces the checks evenly however many processes write. */
static bool is_time_to_check(digest checksum, size_t size)
{
    uint64_t interval = (uint64_t)fr_setting.cache_bytes / CHECKS_PER_CAP + 1;
    return checksum % interval < size + sizeof checksum;
}

void fr_disk_cache_write(const fr_cache_key *key, const void *bytes, size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX];
    if (!entry_path(key, "", path) || !entry_path(key, ".XXXXXX", draft))
        return;
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    digest checksum = checksum_of(key, bytes, size);
    bool is_whole = write(file, bytes, size) == (ssize_t)size &&
                    write(file, &checksum, sizeof checksum) == (ssize_t)sizeof checksum;
    if (close(file) != 0 || !is_whole || rename(draft, path) != 0)
        unlink(draft);
    else if (is_time_to_check(checksum, size))
        enforce_cap();
}

static fr_status open_folder(char path[PATH_MAX], DIR **folder, fr_error *error)
{
    if (!name_folder(path))
        return fr_fail(error, FR_ERROR_VALUE,
                       "kernels are not cached: set FERRULE_CACHE_DIR or HOME to a folder");
    if (!fr_disk_cache_folder(path) || !(*folder = opendir(path)))
        return fr_fail(
            error, FR_ERROR_VALUE,
            "kernels are not cached: %s must be a folder that only you can write or move", path);
    return FR_OK;
}

fr_status fr_cache_describe(fr_cache_report *report, fr_error *error)
{
    _Static_assert(sizeof report->folder >= PATH_MAX, "room for any path");
    FR_REQUIRE(report, error);
    *report = (fr_cache_report){0};
    DIR *folder = NULL;
    FR_TRY(open_folder(report->folder, &folder, error));
    report->max_bytes = fr_setting.cache_bytes;
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        if (is_entry(file) &&
            fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            report->kernels++;
            report->bytes += status.st_size;
        }
    }
    closedir(folder);
    return FR_OK;
}

fr_status fr_cache_clear(fr_error *error)
{
    char path[PATH_MAX];
    DIR *folder = NULL;
    FR_TRY(open_folder(path, &folder, error));
    fr_status status = FR_OK;
    for (const struct dirent *file; (file = readdir(folder));)
        if (is_entry(file) && unlinkat(dirfd(folder), file->d_name, 0) != 0 && errno != ENOENT)
            status = fr_fail(error, FR_ERROR_VALUE, "cannot remove %s/%s: %m", path, file->d_name);
    closedir(folder);
    return status;
}
