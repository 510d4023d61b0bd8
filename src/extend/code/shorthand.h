/* Arithmetic in the `code` that is in scope, for the files that build on its public functions. */
#ifndef FR_EXTEND_CODE_SHORTHAND_H
#define FR_EXTEND_CODE_SHORTHAND_H

#define APPLY(OP, ...) FR_CODE_APPLY(code, FR_OP_##OP, __VA_ARGS__)
#define ADD(a, b) APPLY(ADD, a, b)
#define SUBTRACT(a, b) APPLY(SUBTRACT, a, b)
#define MULTIPLY(a, b) APPLY(MULTIPLY, a, b)
#define INT(value) fr_code_int(code, value)

#endif
