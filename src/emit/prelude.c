#include "emit/prelude.h"

#include <stdio.h>
#include <string.h>

#include "core/embedded.h"
#include "host/isa.h"

static bool has(uint32_t set, fr_dtype dtype)
{
    return (set >> dtype) & 1;
}

/* Add an embedded file, with the files that it includes in their places. */
static void add_file(fr_text *text, const char *folder, const char *name)
{
    static const char directive[] = "#include \"";
    char path[64];
    snprintf(path, sizeof path, "%s%.*s", folder, (int)strcspn(name, "\""), name);
    const char *rest = fr_embedded_file(path);
    for (const char *found; (found = strstr(rest, directive)); rest = strchr(found, '\n')) {
        fr_text_print(text, "%.*s", (int)(found - rest), rest);
        add_file(text, "", found + strlen(directive));
    }
    fr_text_add(text, rest);
}

static void add_bodies(fr_text *text, const char *name)
{
    add_file(text, "elementwise/", name);
}

static void add_primitives(fr_text *text, fr_dialect dialect, const fr_lane_needs *needs)
{
    static const char *const headers[] = {[FR_DIALECT_IR] = "c.h",
                                          [FR_DIALECT_C] = "c.h",
                                          [FR_DIALECT_CUDA] = "cuda.h",
                                          [FR_DIALECT_HIP] = "cuda.h",
                                          [FR_DIALECT_OPENCL] = "opencl.h"};
    add_file(text, "emit/dialects/", headers[dialect]);
    if (dialect == FR_DIALECT_IR)
        fr_text_print(text,
                      "#define LANE_VECTOR_BYTES %d\n#define LANE_COUNT %d\n"
                      "#define LANE_MASK_BITS %d\n",
                      fr_isa()->vector_bytes, fr_lane_count(needs), 8 * fr_widest_component(needs));
    add_bodies(text, dialect == FR_DIALECT_IR ? "vector.h" : "scalar.h");
    if (dialect == FR_DIALECT_C && needs->uses_math_table) {
        fr_text_print(text, "#define LANE_VECTOR_BYTES %d\n", fr_isa()->vector_bytes);
        add_bodies(text, "math_calls.h");
    }
}

static void add_real_bodies(fr_text *text, fr_dtype dtype, bool elementary)
{
    if (dtype == FR_FLOAT16 || dtype == FR_BFLOAT16)
        add_bodies(text, dtype == FR_FLOAT16 ? "float16.h" : "bfloat16.h");
    add_bodies(text, "real.h");
    if (fr_dtype_kind(dtype) == FR_KIND_FLOAT) {
        add_bodies(text, "float.h");
        if (elementary)
            add_bodies(text, "elementary.h");
    } else {
        add_bodies(text, "bits.h");
        add_bodies(text, dtype == FR_BOOL ? "bool.h" : "integer.h");
    }
}

static void add_dtype(fr_text *text, fr_dialect dialect, fr_dtype dtype, bool elementary)
{
    bool is_complex = fr_dtype_kind(dtype) == FR_KIND_COMPLEX;
    fr_text_print(text, "#define DTYPE %s\n", fr_dtype_name(dtype));
    if (is_complex) {
        add_bodies(text, "complex.h");
        if (elementary)
            add_bodies(text, "complex_elementary.h");
    } else {
        add_real_bodies(text, dtype, elementary);
    }
    if (dialect == FR_DIALECT_IR)
        add_bodies(text, is_complex ? "complex_memory.h" : "memory.h");
    fr_text_add(text, "#undef DTYPE\n");
}

static void add_cast(fr_text *text, fr_dtype from, fr_dtype to)
{
    fr_text_print(text, "#define FROM %s\n#define DTYPE %s\n", fr_dtype_name(from),
                  fr_dtype_name(to));
    add_bodies(text, "cast.h");
    fr_text_add(text, "#undef FROM\n#undef DTYPE\n");
}

void fr_add_prelude(fr_text *text, fr_dialect dialect, const fr_lane_needs *needs)
{
    add_primitives(text, dialect, needs);
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++)
        if (has(needs->dtypes, dtype))
            add_dtype(text, dialect, dtype, has(needs->elementary, dtype));
    for (fr_dtype to = 0; to < FR_DTYPE_COUNT; to++)
        for (fr_dtype from = 0; from < FR_DTYPE_COUNT; from++)
            if (has(needs->casts_to[to], from))
                add_cast(text, from, to);
    add_bodies(text, "end.h");
}
