/* Fusions: the planner's form of a kernel, before it is scheduled and lowered.
 *
 * A fusion has loop variables, and terms, which are expressions over those variables. Every view,
 * from a slice to a broadcast, becomes an affine index, so a term means "this node, at this index".
 * For `y = exp(x.T)`, where `x` has the shape (3, 5) and `y` is in C order:
 *
 *     v0 < 5, v1 < 3
 *     t0 = load x[v0 + 5*v1]
 *     t1 = exp(t0)
 *     store y[3*v0 + v1] = t1
 *
 * Two uses of a node at the same index share one term. A new term is open: it only names its node.
 * When the partition reaches that node, the term becomes a load if the node is stored, or else is
 * expanded into the node's operation on further open terms. FERRULE_DUMP prints real fusions. */
#ifndef FR_FUSE_FUSION_H
#define FR_FUSE_FUSION_H

#include "core/arena.h"
#include "fuse/work.h"

enum {
    FR_MAX_VARIABLES = 62,
    FR_NO_VARIABLE = -1,
    FR_MOST_FUSED_PIECES = 8 /* a longer concatenation is always stored */
};

/* A set of a fusion's variables: bit v stands for variable v. */
typedef uint64_t fr_variables;

static inline fr_variables fr_only(int variable)
{
    return variable == FR_NO_VARIABLE ? 0 : (fr_variables)1 << variable;
}

/* An extra bit in fr_term.depends: the term must be computed inside the task, even if it uses no
 * variable. Stores and reductions have this bit, and so does whatever uses a reduction. */
#define FR_IN_TASK ((fr_variables)1 << FR_MAX_VARIABLES)

#define FR_EACH_VARIABLE(variable, set)                                                            \
    for (int variable = fr_next_variable(set, 0); (variable) != FR_NO_VARIABLE;                    \
         (variable) = fr_next_variable(set, (variable) + 1))

/* The lowest variable in `set` that is at least `from`, or FR_NO_VARIABLE. */
static inline int fr_next_variable(fr_variables set, int from)
{
    set = set >> from << from;
    return set ? __builtin_ctzll(set) : FR_NO_VARIABLE;
}

/* An index into flat memory, in elements: offset + the sum of steps[v] * v over the variables.
 * `uses` is the set of variables whose step is not 0. */
typedef struct fr_affine {
    int64_t offset;
    fr_variables uses;
    int64_t steps[FR_MAX_VARIABLES];
} fr_affine;

typedef enum fr_variable_kind {
    FR_VARIABLE_PARALLEL, /* runs over the results, which are independent of each other */
    FR_VARIABLE_SERIAL,   /* a reduced axis that each lane walks on its own */
    FR_VARIABLE_ROW,      /* a reduced axis that is shared out among the lanes */
    FR_VARIABLE_INDEX     /* not a loop: its value is loaded from a gather's index array */
} fr_variable_kind;

/* A variable takes the values from 0 up to `extent`. */
typedef struct fr_variable {
    fr_variable_kind kind;
    int64_t extent;
    bool is_pinned; /* something refers to it by number, so it may be neither split nor merged */

    /* One step of a parallel variable moves `scale` places along `axis` of the fusion's shape. */
    int axis;
    int64_t scale;

    /* For the other kinds: the variables that have a value wherever this one has. */
    fr_variables within;

    /* For a reduction in chunks: where the variable `chunk_counter` is c, this variable covers only
     * the `chunk` values from c * chunk on. `chunk` is 0 if there are no chunks. */
    int64_t chunk;
    int chunk_counter;

    const struct fr_guard *guard; /* the reductions over this variable stand under this guard */
    struct fr_term *index;        /* the term that gives an index variable its value */
} fr_variable;

/* A condition under which a term is computed: begin <= variable < end, and `outer` too. Each piece
 * of a fused concatenation has one. NULL stands for no condition. */
typedef struct fr_guard {
    const struct fr_guard *outer;
    int variable;
    int64_t begin, end;
} fr_guard;

typedef enum fr_term_kind {
    FR_TERM_OPEN,     /* `value` at the index; whether to load or compute it is still undecided */
    FR_TERM_LOAD,     /* reads the memory of `value` at the index */
    FR_TERM_STORE,    /* writes its operand to the memory of `value` at the index */
    FR_TERM_ARGUMENT, /* a scalar from the work's arguments, which may differ from run to run */
    FR_TERM_LITERAL,  /* a scalar that is part of the kernel */
    FR_TERM_POSITION, /* the index itself, as arange needs */
    FR_TERM_PRODUCT,  /* the element at the index of the matrix product that the fusion follows */
    FR_TERM_APPLY,    /* op(operands...) */
    FR_TERM_CAST,     /* its operand converted; with the same dtype, just another name for it */
    FR_TERM_FOLD,     /* its operand reduced with `op` over `variable` */
    FR_TERM_FIND,     /* the value of `variable` at which its operand is first greatest or least */
    FR_TERM_SELECT    /* the one operand whose guard, in `pieces`, holds */
} fr_term_kind;

typedef struct fr_term {
    fr_term_kind kind;
    fr_dtype dtype;
    fr_op op;
    struct fr_fusion *fusion;
    struct fr_planned *value;      /* the node that it loads, stores or computes; may be NULL */
    struct fr_term *next_of_value; /* the next older term in the list value->terms */
    int fusions_before;            /* how many fusions existed when the term was made */
    const fr_guard *guard;
    int argument; /* among the work's arguments: a scalar, or the anchor of the index (work.h) */
    int variable; /* that a reduction runs over, or that a selection tests */
    bool meets_write; /* it may read elements that an update of its value overwrites */
    bool is_in_place; /* set on a load and a store that use the same elements of one buffer */
    fr_scalar literal;
    int operand_count;
    struct fr_term **operands;
    const fr_guard **pieces; /* of a selection: the guard of each operand */

    /* Set by fr_order_terms. */
    int number;           /* its place in fusion->terms */
    fr_variables depends; /* the variables that its result varies with, and perhaps FR_IN_TASK */
    int level; /* the longest chain of reductions that it needs: 2 for the division in softmax */

    fr_affine index;
} fr_term;

typedef FR_LIST(fr_term *) fr_term_list;

typedef struct fr_fusion {
    /* When the fusion runs. Fusions are made from the end of the work, so stage 0 runs last and a
     * larger stage runs earlier. A copy has the stage of the fusion that it prepares for. */
    int stage;

    struct fr_planned *routine; /* if not NULL, the fusion only runs this routine */
    fr_view shape;              /* that the parallel variables span; it has no strides */
    fr_variable variables[FR_MAX_VARIABLES];
    int variable_count;
    int parallel[FR_MAX_VARIABLES]; /* the parallel variables, slowest first */
    int parallel_count;

    const struct fr_planned *follows; /* as in the value for which the fusion was made */
    fr_term *product;     /* if the fusion is a matrix product's epilogue: the product's element */
    fr_term *matrices[2]; /* loads that stand for that product's two operands */

    /* Whether it holds reductions with FR_SWEEP_COLUMN, or with FR_SWEEP_ROW. It never has both. */
    bool has_columns, has_rows;
    /* With rows: the variables that pick a row. They are all the parallel variables, or all but the
     * last, which then runs along the row, as in softmax. */
    fr_variables per_row;
    int row_threads; /* with rows, on a GPU: how many threads share each row */

    bool has_joined_lanes; /* see short_variables.c */
    bool has_row_streams;  /* see row_streams.c */

    fr_term_list terms; /* all of them, the stores included */
    fr_term_list stores;
    FR_LIST(const fr_guard *) guards;

    /* What limits the size of a kernel: see partition.c. */
    int64_t weight;      /* about how many operations there are to compile */
    int accesses;        /* loads, stores and open terms, each of which may need a buffer */
    uint64_t least_hash; /* the least rolling hash among the nodes that came while it filled up */
    bool is_closed;      /* it takes no more nodes */
} fr_fusion;

static inline bool fr_term_has_index(const fr_term *term)
{
    return term->kind == FR_TERM_LOAD || term->kind == FR_TERM_STORE ||
           term->kind == FR_TERM_POSITION || term->kind == FR_TERM_PRODUCT;
}

static inline bool fr_term_reduces(const fr_term *term)
{
    return term->kind == FR_TERM_FOLD || term->kind == FR_TERM_FIND;
}

/* Whether the term is a reduction whose axis is shared out among the lanes. */
static inline bool fr_term_reduces_row(const fr_term *term)
{
    return fr_term_reduces(term) &&
           term->fusion->variables[term->variable].kind != FR_VARIABLE_SERIAL;
}

enum {
    FR_FOREVER = -1 /* the stage after the last, for values that outlive the plan */
};

/* A value: what the planner knows and has decided about one node. Stages count from the end of the
 * plan, so a larger stage is earlier. */
typedef struct fr_planned {
    fr_node *node;
    fr_term *terms;  /* the node's uses in all fusions, newest first */
    int64_t cost;    /* of computing one element, with all that would be fused into it (cost.c) */
    int64_t traffic; /* the bytes that computing one element loads */
    int forks;       /* the most values with several readers on one path of that computation */
    uint64_t rolling_hash; /* of the work's nodes up to this one: see fr_roll_hash */
    bool must_store;       /* it ends up in memory, whatever the cost model says */
    bool is_repeated;      /* it is, or is made from, something too dear to compute once more */
    const struct fr_planned *follows; /* the matrix product whose epilogue it could be part of */

    /* The fewest and the most reduction loops on any path from this value to a store. Each such
     * loop computes the value afresh, unless the kernel keeps it along a row. */
    int fewest_loops, most_loops;

    /* The latest stage that may store the value. Readers that have no term for it set this:
     * routines, updates and matrix products need all of it in memory before they start. */
    int stored_by;
    /* The last stage that needs the value, after which its memory is free; or FR_FOREVER. */
    int needed_until;

    /* If the plan stores the value: the first and the last fusion that write its memory. They
     * differ if it is stored in pieces, or after a copy. Both are NULL otherwise. */
    fr_fusion *first, *home;
    fr_term *store;   /* its store in `home`; NULL for a concatenation in pieces, or a routine */
    bool is_in_place; /* it is an update that overwrites the old version, and so needs no copy */

    int slot;            /* of the plan, if the value is or will be in memory */
    bool slot_is_reused; /* another value takes over the slot when this one has died */
} fr_planned;

typedef FR_LIST(fr_fusion *) fr_fusion_list;

/* The state that the passes share while they make one plan. */
typedef struct fr_planner {
    const fr_work *work;
    const fr_target *target;
    fr_arena arena;
    fr_planned *values;  /* by node number */
    fr_planned *scratch; /* for repacked loads, or NULL; its node belongs to no graph */
    fr_fusion_list fusions;
} fr_planner;

static inline fr_planned *fr_value_of(const fr_planner *planner, const fr_node *node)
{
    return &planner->values[node->notes.number];
}

/* index += factor * other */
void fr_affine_add(fr_affine *index, const fr_affine *other, int64_t factor);
void fr_affine_set_step(fr_affine *index, int variable, int64_t step);
bool fr_affines_are_equal(const fr_affine *a, const fr_affine *b);

/* A fusion with a parallel variable for each axis of `shape` that is longer than 1. */
fr_fusion *fr_fusion_new(fr_planner *planner, const fr_view *shape);

fr_variables fr_parallel_variables(const fr_fusion *fusion);

/* In a fusion with rows: the parallel variable that runs along the row, or FR_NO_VARIABLE. */
int fr_variable_along_row(const fr_fusion *fusion);

/* The index of `view`, which has the fusion's shape, at the parallel variables. */
fr_affine fr_index_over(const fr_fusion *fusion, const fr_view *view);

/* Whether `index` reaches each of `count` elements exactly once. */
bool fr_index_covers(const fr_fusion *fusion, const fr_affine *index, int64_t count);

/* Replace a parallel variable v by `extent` * w + v, where w is a new variable, in every term of
 * the fusion. `extent` divides the old extent. A reshape from (6) to (2, 3) splits at 3. */
void fr_split_variable(fr_fusion *fusion, int variable, int64_t extent);

/* The range of `variable` under `guard`, in the `begin` and `end` of the result. */
fr_guard fr_range_under(const fr_fusion *fusion, const fr_guard *guard, int variable);

/* The least and the greatest value that `index` takes under `guard`. */
fr_interval fr_index_bounds(const fr_fusion *fusion, const fr_affine *index, const fr_guard *guard);

/* The fusion's only copy of `guard`, so that guards can be compared by address. */
const fr_guard *fr_shared_guard(fr_planner *planner, fr_fusion *fusion, fr_guard guard);

fr_term *fr_term_new(fr_planner *planner, fr_fusion *fusion, fr_term_kind kind, fr_dtype dtype);

/* Whether the edge views the real or the imaginary parts of a complex node that can be fused. */
bool fr_views_complex_part(const fr_edge *edge);

/* The term for what `edge` reads at `index`: an equal term of the fusion if there is one, or else a
 * new one, which is open unless the edge is a constant. */
fr_term *fr_term_for(fr_planner *planner, fr_fusion *fusion, const fr_edge *edge,
                     const fr_affine *index, const fr_guard *guard);

/* Give a term its kind and operands, which are copied. The term is open, or a load to replace. */
void fr_define_term(fr_planner *planner, fr_term *term, fr_term_kind kind, fr_term *const *operands,
                    int count);

/* Add a load of a stored `value` at `index`, whose anchor is `argument`. */
fr_term *fr_add_load(fr_planner *planner, fr_fusion *fusion, fr_dtype dtype, fr_planned *value,
                     const fr_affine *index, int argument);

/* Add a store of `term` to `value` at `index`, whose anchor is `argument`. */
fr_term *fr_add_store(fr_planner *planner, fr_term *term, fr_planned *value, const fr_affine *index,
                      int argument);

/* The variables that must have a value before the term's index and guard can be evaluated. */
fr_variables fr_context_of(const fr_term *term);

#endif
