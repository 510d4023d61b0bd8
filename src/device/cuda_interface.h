/* What the CUDA back end offers beyond fr_backend: tensor cores, and NVIDIA's libraries. */
#ifndef FR_DEVICE_CUDA_INTERFACE_H
#define FR_DEVICE_CUDA_INTERFACE_H

#include "device/cuda_library.h"

typedef struct fr_cuda_traits {
    int architecture;     /* the compute capability, such as 90 */
    int shared_bytes;     /* the most that a kernel can ask for */
    int float64_slowdown; /* float32's rate over float64's: 2 on an H100, 64 on a GeForce */
} fr_cuda_traits;

/* An array that Hopper's copy engine reads a box at a time. Axes go from fastest to slowest. */
typedef struct fr_cuda_tensor {
    fr_buffer start;   /* at a multiple of 16 bytes */
    int element_bytes; /* 1 or 2; or 4, for float32 that is rounded to TF32 on the way */
    uint64_t extents[3];
    uint64_t strides[2]; /* of the slower axes, in bytes: multiples of 16 */
    uint32_t box[3];     /* its lines are 128 bytes, and are swizzled; what lies outside is zero */
} fr_cuda_tensor;

typedef struct fr_cuda_tensor_map {
    _Alignas(128) int64_t opaque[16];
} fr_cuda_tensor_map;

/* `device` and `kernel` are the back end's handles. */
typedef struct fr_cuda_interface {
    fr_cuda_traits (*traits_of)(const void *device);

    /* Launch the kernel with this much dynamic shared memory from now on. */
    fr_status (*give_shared_memory)(void *device, void *kernel, int bytes, fr_error *error);

    /* From now on, let the kernel start before the previous kernel has ended. The kernel must then
     * wait with griddepcontrol.wait, which needs compute capability 9.0. */
    void (*start_early)(void *kernel);

    /* From now on, have all the kernel's groups run at the same time, so that they can wait for
     * each other. There must be room for them, as there is for one on each multiprocessor. */
    void (*run_together)(void *kernel);

    /* Encode `tensor` as the argument by which a kernel reads it. */
    fr_status (*map_tensor)(void *device, const fr_cuda_tensor *tensor, fr_cuda_tensor_map *map,
                            fr_error *error);

    /* The body of fr_cuda_library_run. */
    fr_status (*run_library)(void *device, void *stream, const fr_cuda_library *library,
                             fr_cuda_work work, void *context, fr_error *error);

    /* The number of the card whose memory has `address`. `device` may be any. */
    fr_status (*card_holding)(void *device, const void *address, int *card, fr_error *error);

    /* Keep this thread's calls from spoiling a graph that another library is capturing. */
    void (*ignore_captures)(void);
} fr_cuda_interface;

#endif
