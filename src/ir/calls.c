#include "ir/calls.h"

#include <stddef.h>

/* clang-format off */
#define FOR_EACH_SIGNATURE(UNARY, BINARY) \
    UNARY(FLOAT64, double, FLOAT64, double) \
    UNARY(FLOAT64, double, INT64, int64_t) \
    UNARY(UINT32, uint32_t, INT64, int64_t) \
    UNARY(UINT64, uint64_t, INT64, int64_t) \
    BINARY(FLOAT32, float) \
    BINARY(FLOAT64, double)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_UNARY(RESULT, result_type, A, a_type)                                               \
    static void call_##RESULT##_of_##A(const void *address, void *result, const void *a,           \
                                       const void *b)                                              \
    {                                                                                              \
        (void)b;                                                                                   \
        *(result_type *)result = (*(result_type(*const *)(a_type))address)(*(const a_type *)a);    \
    }
#define DEFINE_BINARY(DTYPE, type)                                                                 \
    static void call_##DTYPE##_of_two(const void *address, void *result, const void *a,            \
                                      const void *b)                                               \
    {                                                                                              \
        *(type *)result =                                                                          \
            (*(type(*const *)(type, type))address)(*(const type *)a, *(const type *)b);            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
FOR_EACH_SIGNATURE(DEFINE_UNARY, DEFINE_BINARY)

#define LIST_UNARY(RESULT, result_type, A, a_type)                                                 \
    {FR_##RESULT, FR_##A, FR_DEFAULT_DTYPE, call_##RESULT##_of_##A},
#define LIST_BINARY(DTYPE, type) {FR_##DTYPE, FR_##DTYPE, FR_##DTYPE, call_##DTYPE##_of_two},

fr_caller *fr_caller_of(const fr_ir *ir, const fr_ir_instruction *call)
{
    static const struct {
        fr_dtype result, a, b;
        fr_caller *caller;
    } signatures[] = {FOR_EACH_SIGNATURE(LIST_UNARY, LIST_BINARY)};
    fr_dtype result = call->dtype, a = fr_ir_at(ir, call->operands[1])->dtype;
    fr_dtype b =
        call->operands[2] ? (fr_dtype)fr_ir_at(ir, call->operands[2])->dtype : FR_DEFAULT_DTYPE;
    for (size_t k = 0; k < sizeof signatures / sizeof *signatures; k++)
        if (signatures[k].result == result && signatures[k].a == a && signatures[k].b == b)
            return signatures[k].caller;
    return NULL;
}
