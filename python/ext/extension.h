/* What the files of the extension module ferrule._core share. All of it needs the GIL.
 * A function that returns NULL, false or 0 for failure has set a Python exception. */
#ifndef FR_PY_EXTENSION_H
#define FR_PY_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "ferrule/ferrule.h"

/* module.c */

/* A new reference to an attribute of another package's module, which is imported if need be. */
PyObject *fr_py_import(const char *module, const char *name);

/* Make a type from its spec and add it to the module. Python code may add methods to it. */
bool fr_py_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type);

/* Give a type the metaclass `Shared`, of the types that also stand for NumPy's of the same name. */
void fr_py_share_with_numpy(PyTypeObject *type);

/* The functions that the package hands to the extension, by `set_hooks`, for what is easier said in
 * Python. _interop/hooks.py says which they are. */
typedef enum fr_py_hook_name {
    FR_PY_AS_ARRAY,
    FR_PY_FIRST_ARRAY,
    FR_PY_AS_INDEX,
    FR_PY_AS_ELEMENTS,
    FR_PY_ARRAY_UFUNC,
    FR_PY_RECOVER,
    FR_PY_RESPOND,
    FR_PY_WARN_OF_IMAGINARY_PARTS,
    FR_PY_HOOK_COUNT
} fr_py_hook_name;

/* Borrowed. */
PyObject *fr_py_hook(fr_py_hook_name name);

/* loan.c */

/* What a library has been lent for one call. Declare one with FR_PY_LOAN, which ends it. */
typedef struct fr_py_loan {
    PyObject *lender;     /* each is made on demand */
    PyObject *swaps;      /* a list of the items that were swapped in place, in rows */
    PyObject *containers; /* a list of those that were lent */
} fr_py_loan;

void fr_py_end_loan(fr_py_loan *loan);
#define FR_PY_LOAN __attribute__((cleanup(fr_py_end_loan))) fr_py_loan

extern PyObject *fr_py_lender_type;

/* What a library is to see in place of `value`. */
PyObject *fr_py_lend(fr_py_loan *loan, PyObject *value);

/* PyObject_Call, with the arguments lent. */
PyObject *fr_py_call_on_loan(fr_py_loan *loan, PyObject *function, PyObject *arguments,
                             PyObject *keywords);

/* Replace *array, which is NumPy's, with the program's. False with an exception set. */
bool fr_py_take_array(fr_py_loan *loan, PyObject **array);

/* boundary.c */

/* Whether a program that knows only NumPy is running, whose arrays must then behave alike on any
 * device. */
extern bool fr_py_stands_in;

/* Counts the calls of ferrule, and those of other libraries from rewritten code. */
extern uint64_t fr_py_activity;
extern PyObject *fr_py_activity_hook; /* to call once, after the next of those */
void fr_py_call_activity_hook(void);

static inline void fr_py_note_activity(void)
{
    fr_py_activity++;
    if (fr_py_activity_hook)
        fr_py_call_activity_hook();
}

bool fr_py_init_boundary(PyObject *module);

/* signals.c */

bool fr_py_is_interrupted(void);
bool fr_py_init_signals(PyObject *module);

/* callers.c */

typedef enum fr_py_caller {
    FR_PY_PROGRAM,
    FR_PY_LIBRARY, /* an installed one: answered as a program is, but for an array's class */
    FR_PY_PANDAS,  /* likewise: see get_class in array.c */
    FR_PY_STANDARD_LIBRARY, /* one that works through the array API standard */
    FR_PY_PACKAGE
} fr_py_caller;

/* Whose Python code is running. No exception may be set. */
fr_py_caller fr_py_find_caller(void);

/* Whether the module with these globals is an installed library's. */
bool fr_py_is_installed(PyObject *globals);

static inline bool fr_py_gets_scalars(void)
{
    return fr_py_find_caller() <= FR_PY_PANDAS;
}

/* routine.c */

/* A public call has failed, and its exception is set. Gives what NumPy makes of it, or raises. */
PyObject *fr_py_recover(PyObject *function, PyObject *const *arguments, Py_ssize_t count,
                        PyObject *names);

/* Likewise for the operator that has this name in Python's module `operator`. */
PyObject *fr_py_recover_operator(const char *name, PyObject *const *operands, Py_ssize_t count);

/* shortcut.c */

typedef struct fr_py_shortcut fr_py_shortcut;

/* From what the decorator `shortcut` has put on a function. */
fr_py_shortcut *fr_py_shortcut_new(PyObject *description);
void fr_py_shortcut_free(fr_py_shortcut *shortcut);

/* Make the call if it is plain, and set *result, to NULL after an error. False, with no exception,
 * if it is left to the Python function. */
bool fr_py_take_shortcut(const fr_py_shortcut *shortcut, PyObject *const *arguments,
                         Py_ssize_t count, PyObject *names, PyObject **result);

/* scalar.c and float64.c */

/* fr_py_wrap, but a program gets a scalar where NumPy would give one and the CPU has the value. */
PyObject *fr_py_wrap_for_caller(fr_scope *scope, fr_array *result);

/* Likewise for an ndarray, or those in a tuple or list. Takes over `result`, which may be NULL. */
PyObject *fr_py_for_caller(PyObject *result);

/* Whether a program would get an element of this array as a scalar, and the CPU has its memory. */
bool fr_py_gives_scalars(const fr_array *array);

/* That scalar. */
PyObject *fr_py_scalar(fr_dtype dtype, const void *element);

PyObject *fr_py_numpy_scalar(fr_dtype dtype, const void *element);

/* The element of a scalar to which fr_py_scalar_dtype gives a dtype. */
void *fr_py_scalar_element(PyObject *scalar);

extern PyTypeObject *fr_py_float64_type;

PyObject *fr_py_float64(double value);

/* Read a scalar of float64, or one of Python's real numbers that is exactly such a value. */
bool fr_py_read_real(PyObject *object, double *real);

/* calls.c: entering the library, and coming back with its errors */

/* This thread's scope, placed on the default queue. Its results belong to the caller. */
fr_scope *fr_py_scope(void);

/* Where this thread makes arrays when nothing says otherwise; borrowed. */
fr_queue *fr_py_default_queue(void);

/* Whether the thread's scope, as last asked for, is on the default queue, and not on the CPU for
 * lack of that. */
bool fr_py_is_placed(void);

/* Whether the program has asked, through errstate, that floating-point events be looked for. */
bool fr_py_has_traps(void);

fr_status fr_py_find_cpu_queue(fr_queue **queue, fr_error *error);

bool fr_py_is_native(const fr_queue *queue);

/* Raise the scope's error and clear it, or raise `error`. Both return NULL. */
PyObject *fr_py_raise_scope(fr_scope *scope);
PyObject *fr_py_raise(const fr_error *error);

/* A converter for "O&": the status that is raised as this class of exception. */
int fr_py_to_status(PyObject *exception, int *status);

/* None for FR_OK; otherwise as fr_py_raise_scope. */
PyObject *fr_py_none_or_raise(fr_scope *scope, fr_status status);

/* array.c */

typedef struct fr_py_array {
    PyObject ob_base;
    fr_array *array;
    PyObject *weak_references;
    PyObject *base;   /* NULL, or the first ndarray over its memory, whose tag that holds */
    PyObject *former; /* NULL, or a list of what it stood for while other threads could see it */
} fr_py_array;

extern PyTypeObject *fr_py_array_type;

/* The array inside `object`, borrowed; NULL, with no exception, if it is not an ndarray. */
static inline fr_array *fr_py_unwrap(PyObject *object)
{
    return Py_IS_TYPE(object, fr_py_array_type) ? ((fr_py_array *)object)->array : NULL;
}

/* An ndarray that owns `result`. If that is NULL, raises the scope's error. */
PyObject *fr_py_wrap(fr_scope *scope, fr_array *result);

/* Likewise for several, as a tuple. */
PyObject *fr_py_wrap_several(fr_scope *scope, fr_array **results, int count);

/* The method _become of ndarray. */
PyObject *fr_py_become(PyObject *self, PyObject *other);

/* The slots of ndarray that other files supply; each list ends with a zero. */
extern const PyType_Slot fr_py_operator_slots[], fr_py_number_slots[], fr_py_indexing_slots[],
    fr_py_buffer_slots[];

/* flatiter.c: the attribute `flat` of ndarray */

PyObject *fr_py_get_flat(PyObject *array, void *closure);
int fr_py_set_flat(PyObject *array, PyObject *values, void *closure);

/* indexing.c */

/* Requires one of Python's slices. */
bool fr_py_read_slice(PyObject *object, fr_subscript *item);

/* array[place], with an index for each axis: a scalar, if the caller gets those. */
PyObject *fr_py_element(const fr_array *array, fr_dims place);

/* The module's update_at(ufunc, array, key, value, takes_any_dtype). */
PyObject *fr_py_update_at(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

/* The module's assign_flat(array, key, values). */
PyObject *fr_py_assign_flat(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

/* number.c */

/* Whether it is what NumPy would return as an integer scalar. */
bool fr_py_is_integer_value(const fr_array *array);

PyObject *fr_py_number_object(fr_number number);

/* The one element of an ndarray, as a Python number. */
PyObject *fr_py_item(PyObject *self, PyObject *unused);

/* The module's item(array, place): likewise for the element at a flat index or at coordinates. */
PyObject *fr_py_item_at(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

/* dtype.c */

/* NumPy's dtype, or ferrule.bfloat16; borrowed. */
PyObject *fr_py_dtype_object(fr_dtype dtype);

/* The inverse; FR_DEFAULT_DTYPE, with no exception, for any other object. */
fr_dtype fr_py_dtype_of_object(PyObject *object);

/* The type of NumPy's scalars of that dtype; borrowed. */
PyObject *fr_py_scalar_type(fr_dtype dtype);

/* The dtype of a scalar; FR_DEFAULT_DTYPE, with no exception, for anything else. */
fr_dtype fr_py_scalar_dtype(PyObject *object);

/* Give NumPy's warning if converting `source`, which may be NULL, drops imaginary parts. False if
 * the warning is an error. */
bool fr_py_check_conversion(const fr_array *source, fr_dtype dtype);

/* operand.c */

/* An array made from whatever Python passed. Declare one with FR_PY_OPERAND, which frees it. */
typedef struct fr_py_operand {
    const fr_array *array;
    fr_array *temporary;
    PyObject *owner;
} fr_py_operand;

void fr_py_operand_clear(fr_py_operand *operand);

#define FR_PY_OPERAND __attribute__((cleanup(fr_py_operand_clear))) fr_py_operand

/* Read a bool, an int of at most 64 bits, a float or a complex: Python's own and no subclass.
 * False, with no exception, for anything else. */
bool fr_py_read_number(PyObject *object, fr_number *number);

/* Likewise for a scalar of float64, int64 or bool, whose element such a number holds exactly. */
bool fr_py_read_scalar(PyObject *object, fr_number *number);

/* The one element of an array. False with an exception. */
bool fr_py_read_item(const fr_array *array, fr_number *number);

/* Copy nested lists of real numbers, if the scope makes arrays on the CPU. `dtype` may be
 * FR_DEFAULT_DTYPE. If *copy is then NULL, the scope has failed. False for anything else, with an
 * exception only if a value could not be read. */
bool fr_py_copy_literal(fr_scope *scope, PyObject *object, fr_dtype dtype, fr_array **copy);

/* Convert `object`, which is used beside the ndarray `partner`, or NULL. Python's numbers are weak,
 * NumPy's scalars are values, and lists go to the partner's queue. */
bool fr_py_read_operand(PyObject *object, PyObject *partner, fr_py_operand *operand);

/* The same for an operand of `op`. Comparisons and division take an int of any size. */
bool fr_py_read_operand_of(fr_op op, PyObject *object, PyObject *partner, fr_py_operand *operand);

/* Give the warnings that a number, as an operand of `op` beside `array`, is sure to cause. It is
 * the divisor if `is_last`. False if one is an error. */
bool fr_py_check_number(fr_op op, const fr_array *array, const fr_number *number, bool is_last);

/* Convert an operand that has been read to bools. */
bool fr_py_take_truth(fr_py_operand *operand);

/* Convert by one of the hooks, to which C leaves lists and NumPy's arrays. */
bool fr_py_convert(fr_py_hook_name conversion, PyObject *object, PyObject *partner,
                   fr_py_operand *operand);

/* The ndarray among `objects` that decides where they run, or NULL if there is none. */
PyObject *fr_py_find_partner(PyObject *const *objects, Py_ssize_t count);

/* Whether it is an ndarray, a number, a scalar, or NumPy's array and of no subclass. */
bool fr_py_is_plain(PyObject *object);

bool fr_py_is_numpy_array(PyObject *object);

/* Likewise, but not of a subclass. */
bool fr_py_is_numpys_own_array(PyObject *object);

/* Whether a finite number becomes an infinity in that dtype. */
bool fr_py_overflows(fr_dtype dtype, double value);

/* ufunc.c */

/* op(objects...). Returns `out`, an ndarray, if that is not NULL. `options` may be NULL. */
PyObject *fr_py_apply(fr_op op, PyObject *const *objects, PyObject *out,
                      const fr_apply_options *options);

/* The method __array_ufunc__ of ndarray. */
PyObject *fr_py_array_ufunc(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                            PyObject *names);

/* device.c and queue.c */

/* A new Device or Queue. */
PyObject *fr_py_device(fr_device *device);
PyObject *fr_py_queue(fr_queue *queue);

/* arguments.c, and the files of the types: converters for "O&" in PyArg_ParseTuple */

typedef struct fr_py_dims {
    fr_dims dims; /* points to `values` */
    int64_t values[FR_MAX_RANK];
} fr_py_dims;

/* A list or tuple of ndarrays. Declare one with FR_PY_ARRAYS, which frees it. */
typedef struct fr_py_arrays {
    const fr_array **items;
    int count;
    PyObject *owner;
} fr_py_arrays;

void fr_py_arrays_clear(fr_py_arrays *arrays);

#define FR_PY_ARRAYS __attribute__((cleanup(fr_py_arrays_clear))) fr_py_arrays

int fr_py_to_array(PyObject *object, fr_array **array);
int fr_py_to_arrays(PyObject *object, fr_py_arrays *arrays);
/* None gives no array. */
int fr_py_to_operand(PyObject *object, fr_py_operand *operand);
/* TypeError for all but an ndarray, and Python's numbers, which are weak. */
int fr_py_to_array_or_number(PyObject *object, fr_py_operand *operand);
/* A list or tuple of those. */
int fr_py_to_weak_arrays(PyObject *object, fr_py_arrays *arrays);
/* An integer or a sequence of them; for axes, also None. */
int fr_py_to_dims(PyObject *object, fr_py_dims *dims);
int fr_py_to_axes(PyObject *object, fr_py_dims *axes);
/* None is FR_FLATTENED. */
int fr_py_to_axis(PyObject *object, int *axis);
/* None is FR_DEFAULT_DTYPE. */
int fr_py_to_dtype(PyObject *object, fr_dtype *dtype);
/* None is FR_ORDER_K. */
int fr_py_to_order(PyObject *object, fr_order *order);
int fr_py_to_casting(PyObject *object, fr_casting *casting);
int fr_py_to_memory_kind(PyObject *object, fr_memory_kind *kind);
int fr_py_to_layout(PyObject *object, fr_layout *layout);
int fr_py_to_op(PyObject *ufunc, fr_op *op);
/* A Device, a Queue or a filter. A Device or filter gives its cached queue; None gives NULL. */
int fr_py_to_device(PyObject *object, fr_device **device);
int fr_py_to_queue(PyObject *object, fr_queue **queue);

/* The queue inside `object`, borrowed; NULL, with no exception, if it is not a Queue. */
fr_queue *fr_py_unwrap_queue(PyObject *object);

/* A tuple of the values, each times `scale`. */
PyObject *fr_py_tuple_of(fr_dims dims, int64_t scale);

PyObject *fr_py_tuple_of_objects(PyObject *const *objects, Py_ssize_t count);

/* A tuple of item(items, 0), item(items, 1) and so on. */
PyObject *fr_py_tuple_by(PyObject *(*item)(const void *items, Py_ssize_t i), const void *items,
                         Py_ssize_t count);

/* A str of `text`, which is freed. */
PyObject *fr_py_take_text(char *text);

/* host_data.c. `partner` is an ndarray to make the result beside, or NULL. */

/* Copy a list of numbers or a small array of NumPy's, if it goes to the CPU and has `dtype`, which
 * may be FR_DEFAULT_DTYPE. False for anything else. After an error *copy is NULL. */
bool fr_py_copy_small(PyObject *object, PyObject *partner, fr_dtype dtype, fr_array **copy);

/* Likewise wherever `scope` makes arrays, though a list goes only to the CPU. */
bool fr_py_copy_small_with(fr_scope *scope, PyObject *object, fr_dtype dtype, fr_array **copy);

/* Likewise as an ndarray, or NotImplemented, for any short lists of the host's data. Unless it
 * `copies`, NumPy's array is shared. */
PyObject *fr_py_from_plain_host(PyObject *object, PyObject *partner, fr_dtype dtype, bool copies);

/* An ndarray over NumPy's, which fuses once nothing else holds that or the owner of its memory.
 * NotImplemented if it is not aligned. */
PyObject *fr_py_share(fr_scope *scope, PyObject *object, fr_dtype dtype);

/* Any object as an ndarray. A number becomes a value, and on the CPU NumPy's array is shared. */
PyObject *fr_py_as_array(PyObject *object, PyObject *partner);

/* A copy of an ndarray as NumPy's array, in C order. bfloat16 comes as its bits. */
PyObject *fr_py_download(PyObject *module, PyObject *object);

/* gemm.c */

/* fr_py_wrap_for_caller for a matrix product, which warns if its device's tuning results were
 * ignored. */
PyObject *fr_py_wrap_product(fr_scope *scope, fr_array *result);

/* runtime.c */

/* The fields of ferrule.Kernel, for each kernel. */
PyObject *fr_py_kernels(const fr_explanation *explanation);

/* creation.c */

/* A converter for "O&": a new scope that creates arrays at a place. A call that may run Python's
 * code needs one, since that code may use the thread's own. */
int fr_py_to_own_scope(PyObject *place, fr_scope **scope);

/* A list or a tuple of ndarrays with axes and one dtype, as one array; or else NotImplemented. */
PyObject *fr_py_stacked(PyObject *list);

/* profile.c */

extern bool fr_py_is_profiling;

void fr_py_mark_line(void);

/* Tell an open profile which line is calling the library. fr_py_scope does this. */
static inline void fr_py_note_call(void)
{
    if (fr_py_is_profiling)
        fr_py_mark_line();
}

/* What each file adds to the module */

/* For the functions that are so quick that parsing a tuple of arguments would show. */
#define FR_PY_FAST_FUNCTION_AS(name, function)                                                     \
    {                                                                                              \
        name, (PyCFunction)(void (*)(void))function, METH_FASTCALL, NULL                           \
    }
#define FR_PY_FAST_FUNCTION(name) FR_PY_FAST_FUNCTION_AS(#name, name)

/* PyArg_ParseTuple for the arguments of those, with the formats O, O!, O&, L, d, i and p. */
bool fr_py_parse(PyObject *const *arguments, Py_ssize_t count, const char *format, ...);

/* Not a subclass, which may give its items in its own way. */
static inline bool fr_py_is_list_or_tuple(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

static inline bool fr_py_check_count(Py_ssize_t count, Py_ssize_t wanted)
{
    if (count != wanted)
        PyErr_Format(PyExc_TypeError, "got %zd arguments, but takes %zd", count, wanted);
    return count == wanted;
}

extern PyMethodDef fr_py_custom_functions[], fr_py_flat_functions[], fr_py_host_functions[];
extern PyMethodDef fr_py_fft_functions[], fr_py_file_functions[], fr_py_text_functions[];
extern PyMethodDef fr_py_composed_functions[], fr_py_method_functions[], fr_py_linalg_functions[];
extern PyMethodDef fr_py_statistics_functions[], fr_py_convolution_functions[],
    fr_py_einsum_functions[];

bool fr_py_init_calls(PyObject *module);
bool fr_py_init_callers(PyObject *module);
bool fr_py_init_routines(PyObject *module);
bool fr_py_init_scalars(PyObject *module);
bool fr_py_init_float64(PyObject *module);
bool fr_py_init_operands(PyObject *module);
bool fr_py_init_array(PyObject *module);
bool fr_py_init_flatiter(PyObject *module);
bool fr_py_init_ufuncs(PyObject *module);
bool fr_py_init_devices(PyObject *module);
bool fr_py_init_queues(PyObject *module);
bool fr_py_init_gemm(PyObject *module);
bool fr_py_init_streams(PyObject *module);
bool fr_py_init_draws(PyObject *module);
bool fr_py_init_code(PyObject *module);
bool fr_py_init_signatures(PyObject *module);

extern PyMethodDef fr_py_creation_functions[], fr_py_manipulation_functions[],
    fr_py_computation_functions[], fr_py_profile_functions[], fr_py_runtime_functions[],
    fr_py_dlpack_functions[], fr_py_dtype_functions[];

#endif
