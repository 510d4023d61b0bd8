/* Compiled kernels, kept on disk between processes. The cache only ever saves time: when it cannot
 * be used, reads miss and writes do nothing. Every function is safe from any thread, with or
 * without the engine lock. */
#ifndef FR_COMPILE_DISK_CACHE_H
#define FR_COMPILE_DISK_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct fr_cache_key {
    char digits[33];
} fr_cache_key;

/* The key for all that decides an entry's bytes: source, flags, compiler, driver, processor. */
fr_cache_key fr_cache_key_of(const char *const *parts, int count);

/* The entry's bytes, which the caller frees; NULL if it is missing or damaged. */
void *fr_disk_cache_read(const fr_cache_key *key, size_t *size);

/* Whether the entry is there, without reading it. */
bool fr_disk_cache_has(const fr_cache_key *key);

/* If the entry is there and sound, give its path. The file is the entry's bytes and then a
 * checksum, so dlopen can load a shared library from it. */
bool fr_disk_cache_find(const fr_cache_key *key, char path[PATH_MAX]);

/* Store an entry, atomically, and drop the least recently used ones if the cache is over its cap.
 */
void fr_disk_cache_write(const fr_cache_key *key, const void *bytes, size_t size);

/* Give the cache's folder, making it if need be. False if there is none that is the user's alone.
 */
bool fr_disk_cache_folder(char path[PATH_MAX]);

#endif
