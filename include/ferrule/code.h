/* Building kernels in the loop IR, and launching them on any device; docs/loops.md is the manual.
 *
 * Code says what one item of a range does. It is built in the order in which it runs:
 *
 *     fr_code *code = fr_code_create("twice", 1, false);
 *     fr_array_id x = fr_code_array_parameter(code, FR_FLOAT32, 1);
 *     fr_value_id i = fr_code_item(code, FR_ITEM_GLOBAL_ID, 0);
 *     fr_value_id element = fr_code_load(code, x, &i);
 *     fr_code_store(code, x, &i, FR_CODE_APPLY(code, FR_OP_ADD, element, element));
 *     fr_code_launch(scope, code, FR_SHAPE(n), FR_NO_DIMS, arguments, 1, NULL);
 *
 * A value can be used until the end of the region in which it was made; parameters, constants and
 * an item's ids, anywhere. The first mistake sticks: later calls do nothing and return
 * FR_CODE_NONE, and the launch reports it. One thread builds; after that any may launch. */
#ifndef FERRULE_CODE_H
#define FERRULE_CODE_H

#include "ferrule/array.h"

typedef struct fr_code fr_code;
typedef int32_t fr_value_id;
typedef int32_t fr_array_id;
typedef int32_t fr_region_id;

enum {
    FR_CODE_NONE = -1,
    FR_CPU_GROUP_ITEMS =
        4096 /* the most in a group on the native CPU, which has no limit of its own */
};

/* Code for a range of `rank` dimensions. Only with `has_groups` has it local ids, local arrays and
 * barriers. NULL if out of memory, which acts as code that has failed for that reason. */
FR_API fr_code *fr_code_create(const char *name, int rank, bool has_groups);

/* Its launches may still be running. */
FR_API void fr_code_free(fr_code *code);

/* FR_OK, or the first mistake, which then fills *error. */
FR_API fr_status fr_code_status(const fr_code *code, fr_error *error);

/* Say where the calls that follow come from, such as "model.py:12", for errors at run time. */
FR_API void fr_code_locate(fr_code *code, const char *place);

/* Whether the indices that follow are checked, as at first they are. */
FR_API void fr_code_check_indices(fr_code *code, bool is_on);

/* ---- Values ---- */

/* The next of the launch's arguments. */
FR_API fr_value_id fr_code_number_parameter(fr_code *code, fr_dtype dtype);

/* `number`, converted as astype does. */
FR_API fr_value_id fr_code_constant(fr_code *code, fr_dtype dtype, fr_number number);
FR_API fr_value_id fr_code_int(fr_code *code, int64_t value);

typedef enum fr_item_query {
    FR_ITEM_GLOBAL_ID,
    FR_ITEM_GLOBAL_SIZE,
    FR_ITEM_LOCAL_ID,
    FR_ITEM_LOCAL_SIZE,
    FR_ITEM_GROUP_ID,
    FR_ITEM_GROUP_COUNT
} fr_item_query;

/* An int64. Neighbours in the last dimension run side by side. */
FR_API fr_value_id fr_code_item(fr_code *code, fr_item_query query, int dimension);

/* op(operands...), with NumPy's promotion. */
FR_API fr_value_id fr_code_apply(fr_code *code, fr_op op, const fr_value_id *operands, int count);
#define FR_CODE_APPLY(code, op, ...)                                                               \
    fr_code_apply(code, op, (const fr_value_id[]){__VA_ARGS__},                                    \
                  (int)(sizeof((const fr_value_id[]){__VA_ARGS__}) / sizeof(fr_value_id)))

FR_API fr_value_id fr_code_cast(fr_code *code, fr_value_id value, fr_dtype dtype);

/* What the C function at an int64 `address` gives, which only the native CPU can run. It takes one
 * or two float64s, or two float32s, and gives the same; or it takes a pointer, as an int64, and
 * gives a float64, a uint32 or a uint64. For one parameter, `b` is FR_CODE_NONE. */
FR_API fr_value_id fr_code_call(fr_code *code, fr_dtype dtype, fr_value_id address, fr_value_id a,
                                fr_value_id b);

/* FR_DEFAULT_DTYPE for what is no value. */
FR_API fr_dtype fr_code_dtype(const fr_code *code, fr_value_id value);

/* A value that can be assigned, and keeps its dtype. As an operand it gives what it holds at that
 * point, which fr_code_read makes a value of its own. */
FR_API fr_value_id fr_code_variable(fr_code *code, fr_value_id initial);
FR_API fr_value_id fr_code_read(fr_code *code, fr_value_id variable);
FR_API void fr_code_assign(fr_code *code, fr_value_id variable, fr_value_id value);

/* ---- Regions, each closed by fr_code_end ---- */

/* Runs if the condition is not 0. fr_code_else closes it and opens the one for the other case. */
FR_API fr_region_id fr_code_if(fr_code *code, fr_value_id condition);
FR_API fr_region_id fr_code_else(fr_code *code);

/* A loop over Python's range(start, stop, step). The region is also the int64 value that counts. */
FR_API fr_region_id fr_code_for(fr_code *code, fr_value_id start, fr_value_id stop,
                                fr_value_id step);

/* A loop over range(count) whose turns can run in any order, or at once: none writes an element
 * that another reaches, assigns a variable from outside, or leaves. A CPU may make them the lanes
 * of vectors. If the range has one item, many threads may share them. */
FR_API fr_region_id fr_code_for_each(fr_code *code, fr_value_id count);

/* A loop that runs until it is left, and a region that runs once. */
FR_API fr_region_id fr_code_loop(fr_code *code);
FR_API fr_region_id fr_code_block(fr_code *code);

/* Go on after the end of a region that is open: `break`, and with a block `continue` or `return`.
 */
FR_API void fr_code_leave(fr_code *code, fr_region_id region);

FR_API void fr_code_end(fr_code *code);

/* Have fr_code_forecast tell of this region's work. It may be open or closed. */
FR_API void fr_code_note_work(fr_code *code, fr_region_id region);

/* Unless the condition holds, the item fails, as for a bad index but with this error. */
FR_API void fr_code_require(fr_code *code, fr_value_id condition, fr_status status,
                            const char *message);

/* ---- Arrays ----
 *
 * A negative index counts back from the end. An item with an index out of range writes no more, and
 * the launch fails with FR_ERROR_INDEX. Each launch drops the checks that its sizes make needless.
 */

/* The next of the launch's arguments, which may have any strides. */
FR_API fr_array_id fr_code_array_parameter(fr_code *code, fr_dtype dtype, int rank);

/* Uninitialised memory that a group shares, or that each item has. The launch's arguments must put
 * bounds on the shape. */
FR_API fr_array_id fr_code_local_array(fr_code *code, fr_dtype dtype, const fr_value_id *shape,
                                       int rank);
FR_API fr_array_id fr_code_private_array(fr_code *code, fr_dtype dtype, const fr_value_id *shape,
                                         int rank);

FR_API fr_value_id fr_code_extent(fr_code *code, fr_array_id array, int axis);
FR_API fr_value_id fr_code_stride(fr_code *code, fr_array_id array, int axis); /* in elements */

/* Views: one place along an axis, and Python's slice. Its ends may be FR_CODE_NONE. */
FR_API fr_array_id fr_code_select(fr_code *code, fr_array_id array, int axis, fr_value_id index);
FR_API fr_array_id fr_code_slice(fr_code *code, fr_array_id array, int axis, fr_value_id start,
                                 fr_value_id stop, int64_t step);

/* A view with all of the array's axes in another order, and one of extent 1 for each FR_CODE_NONE.
 */
FR_API fr_array_id fr_code_arrange(fr_code *code, fr_array_id array, const int *axes, int rank);

/* There is an index for each axis. A stored value is converted as astype does. */
FR_API fr_value_id fr_code_load(fr_code *code, fr_array_id array, const fr_value_id *indices);
FR_API void fr_code_store(fr_code *code, fr_array_id array, const fr_value_id *indices,
                          fr_value_id value);

/* Likewise for indices that the caller knows to be from 0 up to the extents. They get no checks. */
FR_API fr_value_id fr_code_load_within(fr_code *code, fr_array_id array,
                                       const fr_value_id *indices);
FR_API void fr_code_store_within(fr_code *code, fr_array_id array, const fr_value_id *indices,
                                 fr_value_id value);

typedef enum fr_atomic {
    FR_ATOMIC_ADD,
    FR_ATOMIC_SUBTRACT,
    FR_ATOMIC_MINIMUM,
    FR_ATOMIC_MAXIMUM,
    FR_ATOMIC_AND,
    FR_ATOMIC_OR,
    FR_ATOMIC_XOR,
    FR_ATOMIC_EXCHANGE,
    FR_ATOMIC_COMPARE_EXCHANGE, /* stores the value if the element has the bits of `expected` */
    FR_ATOMIC_LOAD,
    FR_ATOMIC_STORE
} fr_atomic;

/* Change an integer or float of 32 or 64 bits in one step, and give what it was. It orders no other
 * access. Operands that the operation has no use for are FR_CODE_NONE. */
FR_API fr_value_id fr_code_atomic(fr_code *code, fr_atomic operation, fr_array_id array,
                                  const fr_value_id *indices, fr_value_id value,
                                  fr_value_id expected);

/* Other items see this one's earlier accesses before its later ones; on OpenCL, only the items of
 * its group. */
FR_API void fr_code_fence(fr_code *code);

/* ---- Folding as fr_reduce does, to the last bit ---- */

/* The axis of an array that is folded: its length, how many results the other axes have, and how
 * many of those the faster axes span. */
typedef struct fr_fold_axis {
    fr_value_id length, results, width;
} fr_fold_axis;

typedef enum fr_fold_method {
    FR_FOLD_IN_ORDER, /* total = op(total, element), from the identity on */
    FR_FOLD_AS_ROW,   /* as fr_code_fold_row does */
    FR_FOLD_OTHERWISE
} fr_fold_method;

/* An int64: the fr_fold_method by which the device folds such an axis. */
FR_API fr_value_id fr_code_fold_method(fr_code *code, const fr_device *device,
                                       const fr_fold_axis *axis);

/* A bool, true only if several axes of an array in C order are folded from the last to the first.
 * Its `rank` and its `last_extent` leave out the axes of extent 1. */
FR_API fr_value_id fr_code_folds_last_axis_first(fr_code *code, fr_value_id rank, fr_value_id size,
                                                 fr_value_id last_extent);

/* A bool, true only if fr_matmul folds the (m, k, n) products of two matrices along their second
 * axis. Its kernels for larger matrices fuse multiplications with additions. */
FR_API fr_value_id fr_code_product_is_fold(fr_code *code, fr_value_id m, fr_value_id n,
                                           fr_value_id k);

typedef struct fr_code_row {
    fr_op op;
    fr_dtype dtype;
    fr_value_id length;
    /* Builds the element at an index. It may be called several times, each in a new region. */
    fr_value_id (*element)(void *context, fr_value_id index);
    void *context;
} fr_code_row;

/* The fold of a row, by this item alone, with the partial results of the device's lanes or threads.
 */
FR_API fr_value_id fr_code_fold_row(fr_code *code, const fr_device *device, const fr_code_row *row);

/* ---- Working together ---- */

/* Wait for the whole group, and see all that it wrote. All of its items must come here or none. */
FR_API void fr_code_barrier(fr_code *code);

typedef enum fr_group_fold {
    FR_GROUP_REDUCE,
    FR_GROUP_INCLUSIVE_SCAN,
    FR_GROUP_EXCLUSIVE_SCAN
} fr_group_fold;

/* Fold the values of a group's items, in C order of their local ids, with an operation of
 * fr_reduce. It includes barriers. */
FR_API fr_value_id fr_code_group_fold(fr_code *code, fr_group_fold kind, fr_op op,
                                      fr_value_id value);

/* The value that leaves any other as it is under such an operation. */
FR_API fr_value_id fr_code_identity(fr_code *code, fr_op op, fr_dtype dtype);

/* Give the launch one more result: the fold of all the values that come here, in an order that
 * depends only on the code, the device and the range. */
FR_API void fr_code_reduce(fr_code *code, fr_op op, fr_value_id value);

/* ---- Launching ---- */

/* Start the code for each item of the range `global`, in groups of the shape `local` if it has
 * them, on the queue of its arrays or else of the scope. Pending work that it needs runs first, and
 * pending readers of what it writes still see the old elements. `results` gets a 0-d array for each
 * fr_code_reduce. No more can be built after this.
 *
 * A number's argument is any 0-d array, such as fr_int makes. On the CPU a failed item fails this
 * call; elsewhere, the next that reads from the device or waits for it. */
FR_API fr_status fr_code_launch(fr_scope *scope, fr_code *code, fr_dims global, fr_dims local,
                                const fr_array *const *arguments, int count, fr_array **results);

/* Compile what the same call of fr_code_launch would, and run nothing. Another thread can do this
 * ahead of the launch. */
FR_API fr_status fr_code_compile(fr_scope *scope, fr_code *code, fr_dims global, fr_dims local,
                                 const fr_array *const *arguments, int count);

/* What can be told of a launch from its sizes and numbers. Work counts additions, roughly. */
typedef struct fr_forecast {
    bool can_fail;    /* some check may fail */
    bool is_compiled; /* the launch will not wait for a compiler */
    double item_work;
    /* The most for one run of a region of fr_code_note_work. Where threads share the loops of
     * fr_code_for_each it is one thread's, and on a GPU the mean. */
    double noted_work;
} fr_forecast;

/* Fill in the forecast for the same call of fr_code_launch. It compiles and runs nothing. */
FR_API fr_status fr_code_forecast(fr_scope *scope, fr_code *code, fr_dims global, fr_dims local,
                                  const fr_array *const *arguments, int count,
                                  fr_forecast *forecast);

/* The source that the latest launch ran, less the shared headers; the caller frees it. NULL if
 * there was none, or memory ran out. */
FR_API char *fr_code_source(const fr_code *code);

#endif
