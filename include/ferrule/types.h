/* The small types that every other header uses. */
#ifndef FERRULE_TYPES_H
#define FERRULE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FR_API extern "C" __attribute__((visibility("default")))
#else
#define FR_API extern __attribute__((visibility("default")))
#endif

enum {
    FR_MAX_RANK = 32,
    FR_MAX_RANGE_RANK = 3 /* of the items that a user's kernel runs for */
};

typedef enum fr_status {
    FR_OK,
    FR_ERROR_VALUE,          /* a bad shape or other argument */
    FR_ERROR_TYPE,           /* a dtype that the operation or the device does not take */
    FR_ERROR_AXIS,           /* an axis that the array does not have */
    FR_ERROR_INDEX,          /* an index out of range */
    FR_ERROR_OVERFLOW,       /* a number that does not fit its dtype */
    FR_ERROR_PLACEMENT,      /* operands on different queues */
    FR_ERROR_NO_DEVICE,      /* a filter that matches no device */
    FR_ERROR_MEMORY,         /* unfinished work stays pending */
    FR_ERROR_INTERRUPTED,    /* likewise */
    FR_ERROR_DEVICE,         /* a driver or compiler failed */
    FR_ERROR_FLOATING_POINT, /* an event that the scope traps */
    FR_ERROR_LINALG, /* a matrix that is singular, does not converge or has the wrong shape */
    FR_ERROR_FILE    /* a file that cannot be opened, read or written */
} fr_status;

typedef struct fr_error {
    fr_status status;
    char message[1020];
} fr_error;

typedef enum fr_dtype {
    FR_BOOL,
    FR_INT8,
    FR_INT16,
    FR_INT32,
    FR_INT64,
    FR_UINT8,
    FR_UINT16,
    FR_UINT32,
    FR_UINT64,
    FR_FLOAT16,
    FR_BFLOAT16,
    FR_FLOAT32,
    FR_FLOAT64,
    FR_COMPLEX64,
    FR_COMPLEX128,
    FR_DTYPE_COUNT,
    FR_DEFAULT_DTYPE = -1 /* where a function allows it: the dtype that NumPy would choose */
} fr_dtype;

typedef enum fr_kind {
    FR_KIND_BOOL,
    FR_KIND_UNSIGNED,
    FR_KIND_SIGNED,
    FR_KIND_FLOAT,
    FR_KIND_COMPLEX
} fr_kind;

/* NumPy's name for the dtype, such as "float32". */
FR_API const char *fr_dtype_name(fr_dtype dtype);
/* The bytes in one element. */
FR_API size_t fr_dtype_size(fr_dtype dtype);
FR_API fr_kind fr_dtype_kind(fr_dtype dtype);
/* The smallest dtype that holds the values of both, by NumPy 2's rules. */
FR_API fr_dtype fr_promote_types(fr_dtype a, fr_dtype b);

/* The elementwise operations: FR_OP_ADD, FR_OP_EXP and the other rows of operations.def. */
typedef enum fr_op {
#define FR_OPERATION(NAME, name, arity, operands, result, cost) FR_OP_##NAME,
#include "ferrule/operations.def"
#undef FR_OPERATION
    FR_OP_COUNT
} fr_op;

/* The operation's name in the array API standard, and how many operands it takes. */
FR_API const char *fr_op_name(fr_op op);
FR_API int fr_op_arity(fr_op op);

/* Where an array's elements live. Mixed operands give the first of these among them. */
typedef enum fr_memory_kind {
    FR_MEMORY_DEVICE, /* the device's own */
    FR_MEMORY_SHARED, /* migrates between the host and the device */
    FR_MEMORY_HOST    /* the host's, which the device can reach */
} fr_memory_kind;

/* A borrowed list of extents, strides or axes. */
typedef struct fr_dims {
    int count;
    const int64_t *values;
} fr_dims;

typedef struct fr_array fr_array;
typedef struct fr_device fr_device;
typedef struct fr_queue fr_queue;
typedef struct fr_scope fr_scope;

#endif
