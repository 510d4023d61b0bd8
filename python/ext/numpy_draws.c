/* A few draws from one of NumPy's generators, by the C functions that its methods call. Most of
 * such a method's time goes on its arguments. numpy/random/distributions.h declares those
 * functions, and the module of Generator exports them. Parameters anywhere near a limit are left to
 * the method. */
#include "random.h"

#include <dlfcn.h>
#include <math.h>

enum {
    MOST_DRAWS = 2048 /* with more, the method's own cost does not show, and it releases the GIL */
};

/* bitgen_t, of numpy/random/bitgen.h. */
typedef struct numpy_bits {
    void *state;
    uint64_t (*next_uint64)(void *state);
    uint32_t (*next_uint32)(void *state);
    double (*next_double)(void *state);
} numpy_bits;

/* aug_bitgen_t, in which a RandomState keeps the second of a pair of normal numbers. */
typedef struct numpy_legacy_state {
    numpy_bits *bits;
    int has_gauss;
    double gauss;
} numpy_legacy_state;

/* Room for a binomial_t, which starts as zeros. */
typedef struct binomial_cache {
    double room[32];
} binomial_cache;

typedef union element {
    double real;
    int64_t integer;
} element;

/* Each is NULL if NumPy lacks it. */
static struct {
    void *distributions[FR_DISTRIBUTION_COUNT];
    void (*normal_fill)(numpy_bits *bits, intptr_t count, element *out);
    uint64_t (*interval)(numpy_bits *bits, uint64_t most);
    void (*bounded_fill)(numpy_bits *bits, uint64_t least, uint64_t range, intptr_t count,
                         bool by_masking, element *out);
    void (*multinomial)(numpy_bits *bits, int64_t trials, int64_t *counts, double *chances,
                        intptr_t outcomes, binomial_cache *cache);
} numpys;

static PyObject *bits_name;

static void *function_named(void *library, const char *name)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "random_%s", name);
    return library ? dlsym(library, symbol) : NULL;
}

PyObject *fr_py_find_numpy_draws(PyObject *Py_UNUSED(module), PyObject *file)
{
    PyObject *path = PyUnicode_EncodeFSDefault(file);
    if (!path)
        return NULL;
    void *library = dlopen(PyBytes_AS_STRING(path), RTLD_NOW | RTLD_NOLOAD);
    Py_DECREF(path);
    for (fr_distribution number = 0; number < FR_DISTRIBUTION_COUNT; number++)
        numpys.distributions[number] = function_named(library, fr_distribution_name(number));
    numpys.interval = function_named(library, "interval");
    numpys.bounded_fill = function_named(library, "bounded_uint64_fill");
    numpys.multinomial = function_named(library, "multinomial");
    numpys.normal_fill = function_named(library, "standard_normal_fill");
    return (bits_name = PyUnicode_InternFromString("_bit_generator")) ? Py_NewRef(Py_None) : NULL;
}

/* In a RandomState, it comes just after the copy of the bitgen_t that it points to. NULL if this
 * NumPy lays it out in another way, or may round products and sums together. */
static numpy_legacy_state *find_legacy_state(PyObject *generator)
{
#ifndef FP_FAST_FMA
    const size_t bits_size = sizeof(numpy_bits) + sizeof(void *); /* it has next_raw too */
    char *end = (char *)generator + Py_TYPE(generator)->tp_basicsize;
    for (char *at = (char *)(generator + 1) + bits_size; at + sizeof(numpy_legacy_state) <= end;
         at += sizeof(void *))
        if ((char *)((numpy_legacy_state *)at)->bits == at - bits_size)
            return (numpy_legacy_state *)at;
#endif
    (void)generator;
    return NULL;
}

fr_py_seeded fr_py_seeded_of(PyObject *generator, bool is_legacy)
{
    return (fr_py_seeded){Py_NewRef(generator), is_legacy,
                          is_legacy ? find_legacy_state(generator) : NULL};
}

void fr_py_seeded_clear(fr_py_seeded *seeded)
{
    Py_CLEAR(seeded->bits);
    Py_CLEAR(seeded->acquire);
    Py_CLEAR(seeded->release);
}

/* numpy.random.set_bit_generator may have changed it since the last call. */
static bool follow_bit_generator(fr_py_seeded *seeded)
{
    PyObject *bits = PyObject_GetAttr(seeded->generator, bits_name);
    if (!bits || bits == seeded->bits) {
        Py_XDECREF(bits);
        return bits != NULL;
    }
    fr_py_seeded_clear(seeded);
    PyObject *capsule = PyObject_GetAttrString(bits, "capsule");
    PyObject *lock = capsule ? PyObject_GetAttrString(bits, "lock") : NULL;
    if (lock && (seeded->interface = PyCapsule_GetPointer(capsule, "BitGenerator")) &&
        (seeded->acquire = PyObject_GetAttrString(lock, "acquire")) &&
        (seeded->release = PyObject_GetAttrString(lock, "release")))
        seeded->bits = Py_NewRef(bits);
    Py_XDECREF(capsule);
    Py_XDECREF(lock);
    Py_DECREF(bits);
    return seeded->bits != NULL;
}

/* A bit generator whose lock is held. Other threads may run while that is waited for. */
typedef struct held_bits {
    numpy_bits *interface;
    PyObject *owner, *release;
} held_bits;

static void let_go(held_bits *held)
{
    Py_XDECREF(held->interface ? PyObject_CallNoArgs(held->release) : NULL);
    Py_DECREF(held->owner);
    Py_DECREF(held->release);
}

static bool hold(fr_py_seeded *seeded, held_bits *held)
{
    if (!follow_bit_generator(seeded))
        return false;
    *held = (held_bits){seeded->interface, Py_NewRef(seeded->bits), Py_NewRef(seeded->release)};
    PyObject *acquire = Py_NewRef(seeded->acquire), *is_held = PyObject_CallNoArgs(acquire);
    Py_DECREF(acquire);
    if (!is_held) {
        held->interface = NULL;
        let_go(held);
        return false;
    }
    Py_DECREF(is_held);
    return true;
}

/* How many draws; 0 if that is none or too many. */
static int64_t count_of(const fr_py_draw *draw)
{
    int64_t count = draw->size.dims.count < 0 ? 1 : fr_shape_size(draw->size.dims);
    return draw->size.dims.count != 0 && count > 0 && count <= MOST_DRAWS ? count : 0;
}

static PyObject *answer(fr_scope *scope, const fr_py_draw *draw, const element *drawn,
                        fr_dtype dtype)
{
    if (draw->size.dims.count > 0)
        return fr_py_wrap(scope, fr_from_host(scope, drawn, dtype, draw->size.dims));
    return dtype == FR_INT64 ? fr_py_single_integer(draw, drawn->integer)
                             : PyFloat_FromDouble(drawn->real);
}

/* ---- Distributions ---- */

static bool has_location(fr_distribution distribution)
{
    return distribution == FR_RANDOM_NORMAL || distribution == FR_RANDOM_LOGNORMAL ||
           distribution == FR_RANDOM_GUMBEL || distribution == FR_RANDOM_LAPLACE ||
           distribution == FR_RANDOM_LOGISTIC || distribution == FR_RANDOM_VONMISES;
}

static bool is_moderate(double number)
{
    return number > 1e-100 && number < 1e9;
}

static bool is_well_within_domain(const fr_py_draw *draw)
{
    const double *given = draw->numbers;
    int64_t trials;
    switch (draw->distribution) {
    case FR_RANDOM_UNIFORM:
        return given[1] > given[0] && isfinite(given[1] - given[0]);
    case FR_RANDOM_TRIANGULAR:
        return given[0] <= given[1] && given[1] <= given[2] && is_moderate(given[2] - given[0]);
    case FR_RANDOM_BINOMIAL:
        return fr_py_read_int64(draw->parameters[0], &trials) && is_moderate(given[0]) &&
               given[1] > 0 && given[1] < 1;
    case FR_RANDOM_NEGATIVE_BINOMIAL:
        return is_moderate(given[0]) && given[1] > 1e-6 && given[1] < 1;
    case FR_RANDOM_GEOMETRIC:
    case FR_RANDOM_LOGSERIES:
        return is_moderate(given[0]) && given[0] < 1;
    case FR_RANDOM_ZIPF:
        return is_moderate(given[0] - 1);
    case FR_RANDOM_HYPERGEOMETRIC:
        return false;
    default:
        for (int k = has_location(draw->distribution); k < draw->arity; k++)
            if (!is_moderate(given[k]))
                return false;
        return true;
    }
}

static element next_by_function(numpy_bits *bits, const fr_py_draw *draw, binomial_cache *cache)
{
    void *function = numpys.distributions[draw->distribution];
    double a = draw->numbers[0], b = draw->numbers[1], c = draw->numbers[2];
    if (draw->distribution == FR_RANDOM_BINOMIAL)
        return (element){
            .integer = ((int64_t(*)(numpy_bits *, double, int64_t, binomial_cache *))function)(
                bits, b, (int64_t)a, cache)};
    if (draw->distribution == FR_RANDOM_NEGATIVE_BINOMIAL)
        return (element){.integer =
                             ((int64_t(*)(numpy_bits *, double, double))function)(bits, a, b)};
    if (draw->distribution > FR_RANDOM_BINOMIAL)
        return (element){.integer = ((int64_t(*)(numpy_bits *, double))function)(bits, a)};
    if (draw->arity == 0)
        return (element){((double (*)(numpy_bits *))function)(bits)};
    if (draw->arity == 1)
        return (element){((double (*)(numpy_bits *, double))function)(bits, a)};
    if (draw->arity == 2)
        return (element){((double (*)(numpy_bits *, double, double))function)(
            bits, a, draw->distribution == FR_RANDOM_UNIFORM ? b - a : b)};
    return (element){((double (*)(numpy_bits *, double, double, double))function)(bits, a, b, c)};
}

/* RandomState has its own code for most, which is not exported. That of three is short. */
static bool can_draw(const fr_py_seeded *seeded, fr_distribution distribution)
{
    switch (distribution) {
    case FR_RANDOM_UNIFORM:
    case FR_RANDOM_LAPLACE:
    case FR_RANDOM_GUMBEL:
    case FR_RANDOM_LOGISTIC:
    case FR_RANDOM_TRIANGULAR:
    case FR_RANDOM_POISSON:
    case FR_RANDOM_EXPONENTIAL:
        return numpys.distributions[distribution];
    case FR_RANDOM_NORMAL:
    case FR_RANDOM_LOGNORMAL:
        return seeded->is_legacy ? seeded->legacy != NULL
                                 : numpys.distributions[distribution] != NULL;
    default:
        return !seeded->is_legacy && numpys.distributions[distribution];
    }
}

/* By the polar method, which makes two at a time. */
static double next_legacy_normal(numpy_bits *bits, numpy_legacy_state *state)
{
    double drawn = state->gauss, x, y, square;
    state->gauss = 0;
    state->has_gauss = !state->has_gauss;
    if (!state->has_gauss)
        return drawn;
    do {
        x = 2 * bits->next_double(bits->state) - 1;
        y = 2 * bits->next_double(bits->state) - 1;
        square = x * x + y * y;
    } while (square >= 1 || square == 0);
    double scale = sqrt(-2 * log(square) / square);
    state->gauss = scale * x;
    return scale * y;
}

static void fill(numpy_bits *bits, const fr_py_seeded *seeded, const fr_py_draw *draw,
                 element *drawn, int64_t count)
{
    fr_distribution distribution = draw->distribution;
    double a = draw->numbers[0], b = draw->numbers[1];
    if (distribution == FR_RANDOM_UNIFORM && a == 0 && b == 1) {
        for (int64_t i = 0; i < count; i++)
            drawn[i].real = bits->next_double(bits->state);
    } else if (seeded->is_legacy && distribution == FR_RANDOM_EXPONENTIAL) {
        for (int64_t i = 0; i < count; i++)
            drawn[i].real = a * -log(1 - bits->next_double(bits->state));
    } else if (seeded->is_legacy &&
               (distribution == FR_RANDOM_NORMAL || distribution == FR_RANDOM_LOGNORMAL)) {
        for (int64_t i = 0; i < count; i++) {
            double normal = a + b * next_legacy_normal(bits, seeded->legacy);
            drawn[i].real = distribution == FR_RANDOM_NORMAL ? normal : exp(normal);
        }
    } else if (distribution == FR_RANDOM_NORMAL && a == 0 && b == 1 && numpys.normal_fill) {
        numpys.normal_fill(bits, count, drawn);
    } else {
        binomial_cache cache;
        if (distribution == FR_RANDOM_BINOMIAL)
            cache = (binomial_cache){0};
        for (int64_t i = 0; i < count; i++)
            drawn[i] = next_by_function(bits, draw, &cache);
    }
}

static PyObject *draw_numbers(fr_scope *scope, fr_py_seeded *seeded, const fr_py_draw *draw)
{
    fr_distribution distribution = draw->distribution;
    int64_t count = can_draw(seeded, distribution) ? count_of(draw) : 0;
    if (!count || !draw->has_only_numbers || !is_well_within_domain(draw))
        return Py_NotImplemented;
    element drawn[MOST_DRAWS];
    held_bits held;
    if (!hold(seeded, &held))
        return NULL;
    fill(held.interface, seeded, draw, drawn, count);
    let_go(&held);
    return answer(scope, draw, drawn, distribution >= FR_RANDOM_BINOMIAL ? FR_INT64 : FR_FLOAT64);
}

/* ---- Integers and items ---- */

static bool fill_integers(fr_py_seeded *seeded, int64_t first, int64_t last, element *drawn,
                          int64_t count)
{
    held_bits held;
    if (!hold(seeded, &held))
        return false;
    numpys.bounded_fill(held.interface, (uint64_t)first, (uint64_t)last - (uint64_t)first, count,
                        seeded->is_legacy, drawn);
    let_go(&held);
    return true;
}

static PyObject *draw_integers(fr_scope *scope, fr_py_seeded *seeded, const fr_py_draw *draw)
{
    int64_t count = count_of(draw), low, high;
    element drawn[MOST_DRAWS];
    /* The one method with an endpoint is deprecated, and must say so. */
    if (!count || !numpys.bounded_fill || draw->with_endpoint ||
        !fr_py_read_int64(draw->parameters[0], &low) ||
        !fr_py_read_int64(draw->parameters[1], &high) || low >= high)
        return Py_NotImplemented;
    return fill_integers(seeded, low, high - 1, drawn, count) ? answer(scope, draw, drawn, FR_INT64)
                                                              : NULL;
}

/* Fisher and Yates's shuffle of 0, 1, 2, ..., from the end. */
static bool fill_permutation(fr_py_seeded *seeded, element *order, int64_t count)
{
    held_bits held;
    if (!hold(seeded, &held))
        return false;
    for (int64_t i = 0; i < count; i++)
        order[i].integer = i;
    for (int64_t i = count - 1; i > 0; i--) {
        element *other = &order[numpys.interval(held.interface, (uint64_t)i)], own = order[i];
        order[i] = *other;
        *other = own;
    }
    let_go(&held);
    return true;
}

static PyObject *draw_items(fr_scope *scope, fr_py_seeded *seeded, const fr_py_draw *draw)
{
    FR_PY_OPERAND items = {0};
    int64_t population;
    element indices[MOST_DRAWS];
    if (!numpys.interval || !numpys.bounded_fill ||
        !fr_py_read_items(scope, draw->parameters[0], &population, &items) ||
        fr_array_shape(items.array).count > 1)
        return Py_NotImplemented;
    bool is_choice = draw->kind == FR_PY_CHOICE;
    int64_t count = is_choice ? count_of(draw) : population;
    if (count == 0 || count > MOST_DRAWS)
        return Py_NotImplemented;
    if (is_choice ? !fill_integers(seeded, 0, population - 1, indices, count)
                  : !fill_permutation(seeded, indices, count))
        return NULL;
    if (is_choice && draw->size.dims.count < 0)
        return items.array
                   ? fr_py_wrap_for_caller(scope, fr_index(scope, items.array,
                                                           FR_SUBSCRIPTS(FR_AT(indices->integer))))
                   : PyLong_FromLongLong(indices->integer);
    fr_dims shape = is_choice ? draw->size.dims : FR_SHAPE(count);
    return fr_py_pick_items(scope, draw, items.array,
                            fr_from_host(scope, indices, FR_INT64, shape));
}

/* ---- Multinomial ---- */

/* The method allows the sum of all but the last to exceed 1 by 1e-12. */
static bool are_surely_chances(const double *chances, int64_t count)
{
    long double sum = 0;
    bool are_within = true;
    for (int64_t i = 0; i < count; i++) {
        are_within &= chances[i] >= 0 && chances[i] <= 1;
        sum += i + 1 < count ? chances[i] : 0;
    }
    return are_within && sum <= 1 + 5e-13;
}

/* `room` has zeros for the counts of each of the `rows`, and then the chances. */
static PyObject *count_outcomes(fr_scope *scope, fr_py_seeded *seeded, int64_t trials, int64_t rows,
                                fr_dims shape, element *room)
{
    int64_t outcomes = shape.values[shape.count - 1];
    double *chances = &room[rows * outcomes].real;
    binomial_cache cache = {0};
    held_bits held;
    if (!are_surely_chances(chances, outcomes))
        return Py_NotImplemented;
    if (!hold(seeded, &held))
        return NULL;
    for (int64_t row = 0; row < rows; row++)
        numpys.multinomial(held.interface, trials, &room[row * outcomes].integer, chances, outcomes,
                           &cache);
    let_go(&held);
    return fr_py_wrap(scope, fr_from_host(scope, room, FR_INT64, shape));
}

static PyObject *draw_multinomial(fr_scope *scope, fr_py_seeded *seeded, const fr_py_draw *draw)
{
    const int64_t most_counts = 1 << 16;
    FR_PY_OPERAND chances = {0};
    int64_t trials, rows = count_of(draw);
    fr_py_dims shape = draw->size;
    int rank = Py_MAX(shape.dims.count, 0);
    if (seeded->is_legacy || !numpys.multinomial || !rows || rank == FR_MAX_RANK ||
        !fr_py_read_int64(draw->parameters[0], &trials) || trials < 0 ||
        !fr_py_read_parameter(scope, draw->parameters[1], &chances) ||
        fr_array_dtype(chances.array) != FR_FLOAT64 || fr_array_shape(chances.array).count != 1)
        return Py_NotImplemented;
    int64_t outcomes = shape.values[rank] = fr_array_size(chances.array);
    if (outcomes == 0 || outcomes > most_counts / rows)
        return Py_NotImplemented;
    element *room = PyMem_Calloc((size_t)((rows + 1) * outcomes), sizeof *room);
    if (!room)
        return PyErr_NoMemory();
    PyObject *counts =
        fr_to_host(scope, chances.array, room + rows * outcomes, outcomes * sizeof *room) == FR_OK
            ? count_outcomes(scope, seeded, trials, rows, (fr_dims){rank + 1, shape.values}, room)
            : fr_py_raise_scope(scope);
    PyMem_Free(room);
    return counts;
}

PyObject *fr_py_draw_as_numpy(fr_scope *scope, fr_py_seeded *seeded, const fr_py_draw *draw)
{
    if (draw->dtype != FR_DEFAULT_DTYPE)
        return Py_NotImplemented;
    switch (draw->kind) {
    case FR_PY_DISTRIBUTION:
        return draw_numbers(scope, seeded, draw);
    case FR_PY_INTEGERS:
        return draw_integers(scope, seeded, draw);
    case FR_PY_PERMUTATION:
    case FR_PY_SHUFFLE:
    case FR_PY_CHOICE:
        return draw_items(scope, seeded, draw);
    case FR_PY_MULTINOMIAL:
        return draw_multinomial(scope, seeded, draw);
    default:
        return Py_NotImplemented;
    }
}

PyObject *fr_py_copy_drawn(fr_scope *scope, PyObject *drawn)
{
    fr_array *copy;
    if (drawn && fr_py_is_numpys_own_array(drawn) &&
        fr_py_copy_small_with(scope, drawn, FR_DEFAULT_DTYPE, &copy))
        Py_SETREF(drawn, copy ? fr_py_wrap(scope, copy) : NULL);
    return drawn;
}
