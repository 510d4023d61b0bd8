/* What the extension's files about random numbers share. */
#ifndef FR_PY_RANDOM_H
#define FR_PY_RANDOM_H

#include "extension.h"

/* stream.c */

typedef struct fr_py_stream {
    PyObject ob_base;
    fr_generator generator;
    PyObject *replacement; /* NULL, or the bit generator of NumPy's whose state it was given */
} fr_py_stream;

extern PyTypeObject *fr_py_stream_type;

/* plain_draw.c */

typedef enum fr_py_draw_kind {
    FR_PY_DISTRIBUTION,
    FR_PY_INTEGERS,    /* low, high */
    FR_PY_PERMUTATION, /* x */
    FR_PY_SHUFFLE,     /* x */
    FR_PY_CHOICE,      /* a */
    FR_PY_DIRICHLET,   /* alpha */
    FR_PY_MULTINOMIAL, /* n, pvals */
    FR_PY_OTHER_DRAW
} fr_py_draw_kind;

/* A call whose arguments have been matched with its method's parameters. */
typedef struct fr_py_draw {
    fr_py_draw_kind kind;
    fr_distribution distribution;
    int arity;
    PyObject *parameters[FR_MAX_DISTRIBUTION_ARITY]; /* borrowed */
    bool has_only_numbers;                           /* all of them are in `numbers` too */
    double numbers[FR_MAX_DISTRIBUTION_ARITY];
    fr_py_dims size; /* FR_SHAPE_OF_PARAMETERS for None */
    fr_dtype dtype;
    bool with_endpoint;
    bool gives_scalar; /* a single integer is NumPy's scalar, and not Python's number */
} fr_py_draw;

/* Each of these gives NotImplemented, borrowed, for a call that it leaves to Python. It has then
 * drawn nothing. `scope` is on the CPU. */
PyObject *fr_py_draw_from_stream(fr_scope *scope, fr_generator *generator, const fr_py_draw *draw);

/* Read one of Python's integers or NumPy's int64. False, with no exception, for anything else. */
bool fr_py_read_int64(PyObject *object, int64_t *integer);

/* A real number, a CPU's array or a list as an array. False, with no exception, for anything
 * else. */
bool fr_py_read_parameter(fr_scope *scope, PyObject *object, fr_py_operand *operand);

/* The items of `x`, an integer or an array with an axis: their number, and the array or NULL. */
bool fr_py_read_items(fr_scope *scope, PyObject *x, int64_t *count, fr_py_operand *items);

/* The result of a permutation, a shuffle or a choice of `items` at `indices`, which it frees. */
PyObject *fr_py_pick_items(fr_scope *scope, const fr_py_draw *draw, const fr_array *items,
                           fr_array *indices);

PyObject *fr_py_single_integer(const fr_py_draw *draw, int64_t integer);

/* numpy_draws.c */

/* The module's find_numpy_draws(file), for the loaded library that has NumPy's Generator. The
 * package calls it before any draw. */
PyObject *fr_py_find_numpy_draws(PyObject *module, PyObject *file);

/* One of NumPy's generators, and what has been looked up for its present bit generator. */
typedef struct fr_py_seeded {
    PyObject *generator;
    bool is_legacy;
    struct numpy_legacy_state *legacy; /* inside the generator; may be NULL */
    PyObject *bits, *acquire, *release;
    struct numpy_bits *interface;
} fr_py_seeded;

/* It takes a reference to the generator, which fr_py_seeded_clear leaves. */
fr_py_seeded fr_py_seeded_of(PyObject *generator, bool is_legacy);
void fr_py_seeded_clear(fr_py_seeded *seeded);

PyObject *fr_py_draw_as_numpy(fr_scope *scope, fr_py_seeded *seeded, const fr_py_draw *draw);

/* For what one of NumPy's methods returned, which it takes over: a small array becomes ours. */
PyObject *fr_py_copy_drawn(fr_scope *scope, PyObject *drawn);

#endif
