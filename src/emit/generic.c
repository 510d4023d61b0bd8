#include "emit/generic.h"

#include "core/arithmetic.h"
#include "core/embedded.h"
#include "core/operation.h"
#include "emit/bytecode.h"
#include "emit/prelude.h"

#include <stdlib.h>

#define SET(NAME) (1U << FR_##NAME)

enum {
    COMMON = SET(BOOL) | SET(INT32) | SET(INT64) | SET(FLOAT32) | SET(FLOAT64),
    NARROW = SET(INT8) | SET(INT16) | SET(UINT8) | SET(UINT16) | SET(UINT32) | SET(FLOAT16) |
             SET(BFLOAT16),
    FIRST_OP_CODE = FR_FIRST_COMPUTING_CODE + FR_DTYPE_COUNT * FR_DTYPE_COUNT,
    BUFFER_ARGUMENT_BYTES = 16
};

/* What most programs, and all index arithmetic, make do with. */
/* clang-format off */
#define USUAL(NAME) [FR_OP_##NAME] = true
static const bool is_usual[FR_OP_COUNT] = {
    USUAL(ADD), USUAL(SUBTRACT), USUAL(MULTIPLY), USUAL(DIVIDE), USUAL(NEGATIVE), USUAL(ABS),
    USUAL(SQUARE), USUAL(SQRT), USUAL(RECIPROCAL), USUAL(FLOOR_DIVIDE), USUAL(REMAINDER),
    USUAL(POW), USUAL(MAXIMUM), USUAL(MINIMUM), USUAL(WHERE), USUAL(EQUAL), USUAL(NOT_EQUAL),
    USUAL(LESS), USUAL(LESS_EQUAL), USUAL(GREATER), USUAL(GREATER_EQUAL), USUAL(LOGICAL_AND),
    USUAL(LOGICAL_OR), USUAL(LOGICAL_NOT), USUAL(BITWISE_AND), USUAL(BITWISE_OR),
    USUAL(BITWISE_INVERT), USUAL(BITWISE_RIGHT_SHIFT), USUAL(ISNAN), USUAL(FLOOR), USUAL(RINT),
    USUAL(EXP), USUAL(LOG), USUAL(SIN), USUAL(COS), USUAL(TANH), USUAL(CONJ), USUAL(REAL_PART),
    USUAL(IMAG_PART), USUAL(SCALE_BY_FRACTION), USUAL(FABS), USUAL(DEGREES), USUAL(RADIANS)};
/* clang-format on */

/* Each field is a set of dtypes, and a repertoire has the casts among all that it names. NVRTC
 * takes about 4 ms for each cast or operation, of which the first row has 150 and the last 490. */
static const struct repertoire {
    uint32_t usual;    /* these have the usual operations */
    uint32_t complete; /* these have all */
} repertoires[FR_REPERTOIRE_COUNT] = {
    {COMMON},
    {COMMON | SET(COMPLEX64) | SET(COMPLEX128),
     SET(BOOL) | SET(INT64) | SET(UINT64) | SET(FLOAT64)},
    {COMMON | SET(COMPLEX64), SET(BOOL) | SET(INT32) | SET(UINT64) | SET(FLOAT32)},
    {COMMON | NARROW | SET(UINT64)},
};

static bool has(uint32_t set, fr_dtype dtype)
{
    return (set >> dtype) & 1;
}

fr_computation fr_cast_computation(fr_dtype from, fr_dtype to)
{
    fr_computation cast = {FR_FIRST_COMPUTING_CODE + (int)(to * FR_DTYPE_COUNT + from)};
    for (int r = 0; r < FR_REPERTOIRE_COUNT && from != to; r++) {
        uint32_t named = repertoires[r].usual | repertoires[r].complete;
        cast.repertoires |= (unsigned)(has(named, from) && has(named, to)) << r;
    }
    return cast;
}

fr_computation fr_op_computation(fr_op op, fr_dtype computed)
{
    fr_computation apply = {FIRST_OP_CODE + (int)(computed * FR_OP_COUNT + op)};
    if (!fr_op_takes(op, computed))
        return apply;
    /* On complex numbers and 16-bit floats, exp is the only usual elementary function. */
    bool is_elementary = fr_op_cost(op, FR_FLOAT64) >= fr_op_cost(FR_OP_SQRT, FR_FLOAT64);
    bool is_rare = is_elementary && op != FR_OP_EXP && fr_dtype_kind(computed) >= FR_KIND_FLOAT &&
                   !has(COMMON, computed);
    for (int r = 0; r < FR_REPERTOIRE_COUNT; r++) {
        uint32_t dtypes =
            repertoires[r].complete | (is_usual[op] && !is_rare ? repertoires[r].usual : 0);
        apply.repertoires |= (unsigned)has(dtypes, computed) << r;
    }
    return apply;
}

int fr_generic_buffer_count(const fr_target *target)
{
    int room = target->max_argument_bytes - (int)sizeof(fr_generic_arguments);
    return (int)fr_smaller(room / BUFFER_ARGUMENT_BYTES - 1, FR_MOST_GENERIC_BUFFERS);
}

/* ---- The source ---- */

/* The definition of COMPUTING_CASES in the making, and the bodies that it needs. */
typedef struct cases {
    unsigned repertoire; /* as a set of one */
    fr_text text;
    fr_lane_needs needs;
} cases;

/* Write a CASE up to its value, if the repertoire has it. */
static bool start_case(cases *c, fr_computation computation, fr_dtype result)
{
    const char *name = fr_dtype_name(result);
    if (!(computation.repertoires & c->repertoire))
        return false;
    fr_text_print(&c->text, " \\\n    CASE(%d, SET_%s, %s, ", computation.code,
                  fr_dtype_kind(result) == FR_KIND_COMPLEX ? name : "REAL", name);
    return true;
}

static void add_cast(cases *c, fr_dtype from, fr_dtype to)
{
    if (!start_case(c, fr_cast_computation(from, to), to))
        return;
    fr_lanes_need_cast(&c->needs, from, to);
    fr_text_print(&c->text, "lane_%s_from_%s(X(%s)))", fr_dtype_name(to), fr_dtype_name(from),
                  fr_dtype_name(from));
}

static void add_op(cases *c, fr_op op, fr_dtype computed)
{
    const char *name = fr_dtype_name(computed);
    if (!start_case(c, fr_op_computation(op, computed), fr_op_result(op, computed)))
        return;
    fr_lanes_need_op(&c->needs, op, computed);
    fr_text_print(&c->text, "lane_%s_%s(X(%s)", fr_op_name(op), name,
                  op == FR_OP_WHERE ? "bool" : name);
    for (int k = 1; k < fr_op_arity(op); k++)
        fr_text_print(&c->text, ", %c(%s)", "XYZ"[k], name);
    fr_text_add(&c->text, "))");
}

static bool computes_in(const fr_device *device, fr_dtype dtype)
{
    fr_error ignored;
    return fr_device_check_dtype(device, dtype, &ignored) == FR_OK;
}

char *fr_generic_source(const fr_device *device, int repertoire)
{
    cases c = {.repertoire = 1U << repertoire};
    fr_text_add(&c.text, "#define COMPUTING_CASES");
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++) {
        if (!computes_in(device, dtype))
            continue;
        for (fr_dtype from = 0; from < FR_DTYPE_COUNT; from++)
            if (computes_in(device, from))
                add_cast(&c, from, dtype);
        for (fr_op op = 0; op < FR_OP_COUNT; op++)
            add_op(&c, op, dtype);
    }
    int buffer_count = fr_generic_buffer_count(&device->target);
    fr_text_print(&c.text, "\n#define BUFFER_COUNT %d\n#define EACH_BUFFER(X)", buffer_count);
    for (int m = 0; m < buffer_count; m++)
        fr_text_print(&c.text, " X(%d, m%d)", m, m);
    fr_text_add(&c.text, "\n");

    char *definitions = fr_text_finish(&c.text);
    fr_text text = {0};
    fr_add_prelude(&text, device->target.dialect, &c.needs);
    fr_text_add(&text, definitions);
    free(definitions);
    fr_text_add(&text, fr_embedded_file("emit/kernels/bytecode.h"));
    fr_text_add(&text, fr_embedded_file("emit/kernels/generic.h"));
    return fr_text_finish(&text);
}
