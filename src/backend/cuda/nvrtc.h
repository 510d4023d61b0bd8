/* Compiling CUDA source with NVRTC, which needs no GPU or driver. */
#ifndef FR_BACKEND_CUDA_NVRTC_H
#define FR_BACKEND_CUDA_NVRTC_H

#include "core/entry_points.h"
#include "ferrule/backend.h"

/* clang-format off */
#define FR_NVRTC_ENTRY_POINTS(X) \
    X(int, nvrtcVersion, int *major, int *minor) \
    X(int, nvrtcGetNumSupportedArchs, int *count) \
    X(int, nvrtcGetSupportedArchs, int *architectures) \
    X(const char *, nvrtcGetErrorString, int result) \
    X(int, nvrtcCreateProgram, void **program, const char *source, const char *name, \
      int header_count, const char *const *headers, const char *const *header_names) \
    X(int, nvrtcDestroyProgram, void **program) \
    X(int, nvrtcCompileProgram, void *program, int option_count, const char *const *options) \
    X(int, nvrtcGetProgramLogSize, void *program, size_t *size) \
    X(int, nvrtcGetProgramLog, void *program, char *log) \
    X(int, nvrtcGetCUBINSize, void *program, size_t *size) \
    X(int, nvrtcGetCUBIN, void *program, char *cubin) \
    X(int, nvrtcGetPTXSize, void *program, size_t *size) \
    X(int, nvrtcGetPTX, void *program, char *ptx)
/* clang-format on */

/* One of the machine's copies of NVRTC, and what it is to make. */
typedef struct fr_nvrtc {
    struct {
        FR_NVRTC_ENTRY_POINTS(FR_ENTRY_POINT_MEMBER)
    } call;
    void *library;
    int major, minor;
    int architecture; /* the one that it compiles for, such as 90 */
    bool makes_ptx;   /* for the driver to finish, since the card is newer than that */
} fr_nvrtc;

/* Load the NVRTC that suits a card of `architecture` under a driver of `driver_version`, which is
 * 1000 * major + 10 * minor. That is the first, from the newest major version down, that knows the
 * card, or else the first whose PTX the driver can read. It stays loaded. If there is none, fails
 * with FR_ERROR_NO_DEVICE, saying what was found and what to install. */
fr_status fr_nvrtc_find(int architecture, int driver_version, fr_nvrtc *nvrtc, fr_error *error);

/* Give the cubin or the PTX of `source`, from the disk cache if it is there. The caller frees it.
 * Safe from any thread. */
fr_status fr_nvrtc_compile(const fr_nvrtc *nvrtc, const fr_source *source, void **image,
                           size_t *size, fr_error *error);

/* Likewise one image for several generated sources, which saves most of NVRTC's fixed cost for
 * each. It goes into the disk cache as the image of every one of them. */
fr_status fr_nvrtc_compile_together(const fr_nvrtc *nvrtc, const fr_source *sources, int count,
                                    void **image, size_t *size, fr_error *error);

typedef struct fr_entry_name {
    char text[48];
} fr_entry_name;

/* What the kernel of `source` is called in an image from either function. */
const char *fr_nvrtc_entry(const fr_nvrtc *nvrtc, const fr_source *source, const void *image,
                           size_t size, fr_entry_name *room);

bool fr_nvrtc_is_cached(const fr_nvrtc *nvrtc, const fr_source *source);

#endif
