#include "device/host_memory.h"

#include "core/lock.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 64,
    HUGE_PAGE = 2 << 20,
    /* Mappings start alike, so a loop over several would crowd a few sets of each cache. Successive
     * ones are moved along by a page and about the golden section of another. */
    STAGGER_STEP = 4096 + 39 * ALIGNMENT,
    STAGGER_COUNT = 16,
    MOST_STAGGER = ALIGNMENT + STAGGER_COUNT * STAGGER_STEP
};

/* Stands just before mapped memory. */
typedef struct mapping {
    void *start;
    size_t length;
} mapping;

static void *map_pages(size_t bytes)
{
    static size_t mappings_made;
    size_t stagger = ALIGNMENT + mappings_made++ % STAGGER_COUNT * STAGGER_STEP;
    size_t slack = bytes >= HUGE_PAGE ? HUGE_PAGE : 0;
    size_t length = slack + stagger + bytes;
    char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;

    /* The stagger lies before the first huge page, so that the header does not cost a whole one. */
    mapping *memory = (mapping *)(start + stagger);
    if (slack) {
        char *huge = start + MOST_STAGGER + -(uintptr_t)(start + MOST_STAGGER) % HUGE_PAGE;
        memory = (mapping *)(huge - MOST_STAGGER + stagger);
        madvise(huge, (size_t)((char *)memory + bytes - huge), MADV_HUGEPAGE);
    }
    memory[-1] = (mapping){start, length};
    return memory;
}

void *fr_host_allocate(size_t bytes)
{
    if (bytes >= FR_LEAST_MAPPED_BYTES)
        return map_pages(bytes);
    void *address;
    return posix_memalign(&address, ALIGNMENT, bytes) == 0 ? address : NULL;
}

void fr_host_deallocate(void *address, size_t bytes)
{
    if (bytes < FR_LEAST_MAPPED_BYTES) {
        free(address);
        return;
    }
    mapping whole = ((mapping *)address)[-1];
    munmap(whole.start, whole.length);
}

void fr_host_clear(void *address, size_t bytes)
{
    size_t head = -(uintptr_t)address % (size_t)getpagesize();
    bool are_locked = madvise((char *)address + head, bytes - head, MADV_DONTNEED) != 0;
    memset(address, 0, are_locked ? bytes : head);
}

/* Stands in the memory itself. */
typedef struct doomed {
    fr_deferred deferred;
    size_t bytes;
} doomed;

static void deallocate_doomed(fr_deferred *deferred)
{
    bool is_last = !deferred->next;
    fr_host_deallocate(deferred, ((const doomed *)deferred)->bytes);
#ifdef __GLIBC__ /* which keeps the pages of small blocks until it is asked */
    if (is_last)
        malloc_trim(0);
#endif
    (void)is_last;
}

void fr_host_deallocate_later(void *address, size_t bytes)
{
    *(doomed *)address = (doomed){{deallocate_doomed}, bytes};
    fr_defer(address);
}
