/* The source of users' scalar operations. */
#ifndef FR_EMIT_USER_OP_H
#define FR_EMIT_USER_OP_H

#include "emit/prelude.h"

typedef struct fr_function_name {
    char text[24];
} fr_function_name;

/* The function that applies `op` to lanes. After the operands it takes a mask, as a load does: a
 * user's code may trap or never end on what an idle lane holds. */
fr_function_name fr_user_op_function(fr_op op);

bool fr_has_user_ops(const fr_ir *ir);

/* After the prelude, the function of each user's operation in the kernel. */
void fr_print_user_ops(fr_text *source, const fr_ir *ir, fr_dialect dialect, bool with_headers);

/* Vector C that exports the fr_loop of `op` as FR_KERNEL_ENTRY. The caller frees it. NULL if out of
 * memory. */
char *fr_emit_user_loop(fr_op op);

#endif
