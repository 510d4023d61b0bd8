#include "ops/products/subscripts.h"

#include <inttypes.h>

/* A symbol is a letter, in the order of ASCII, or an axis of "..." counted from its end. */
enum {
    LETTERS = 52,
    SYMBOLS = LETTERS + FR_MAX_RANK,
    NO_DOTS = -1
};

typedef struct reader {
    fr_scope *scope;
    const char *text, *next;
    fr_equation *equation;
    int label_count, unnamed_axes;
    uint64_t letters, repeated_letters; /* as bits, of those in the operands' subscripts */
    int8_t labels[SYMBOLS];             /* of each symbol, plus 1; 0 until it is met */
} reader;

/* The subscripts of one array, as they are written. */
typedef struct written {
    int count;
    int dots; /* how many letters come before "...", or NO_DOTS */
    int8_t letters[FR_MAX_RANK];
} written;

static bool refuse(const reader *state, const char *fault)
{
    return fr_refuse(state->scope, FR_ERROR_VALUE, "in the subscripts '%.200s', %s", state->text,
                     fault);
}

/* Move past `word` if it comes next, with any spaces. */
static bool takes(reader *state, const char *word)
{
    const char *next = state->next;
    for (; *word; word++, next++) {
        while (*next == ' ')
            next++;
        if (*next != *word)
            return false;
    }
    state->next = next;
    return true;
}

static bool read_written(reader *state, written *term)
{
    term->count = 0;
    term->dots = NO_DOTS;
    for (;;) {
        char next = *state->next;
        int letter = next >= 'a' && next <= 'z'   ? next - 'a' + LETTERS / 2
                     : next >= 'A' && next <= 'Z' ? next - 'A'
                                                  : -1;
        if (letter >= 0 && term->count == FR_MAX_RANK)
            return refuse(state, "one term has more letters than an array can have axes");
        if (letter >= 0)
            term->letters[term->count++] = (int8_t)letter;
        if (letter >= 0 || next == ' ')
            state->next++;
        else if (term->dots == NO_DOTS && takes(state, "..."))
            term->dots = term->count;
        else
            return true;
    }
}

static int symbol_at(const written *term, int unnamed_axes, int axis)
{
    if (term->dots == NO_DOTS || axis < term->dots)
        return term->letters[axis];
    int later = term->dots + unnamed_axes - 1 - axis;
    return later >= 0 ? LETTERS + later : term->letters[axis - unnamed_axes];
}

/* The label of `symbol`, where an operand has it with this extent. -1 after an error. */
static int label_with_extent(reader *state, int symbol, int64_t extent)
{
    int64_t *extents = state->equation->extents;
    if (!state->labels[symbol]) {
        if (state->label_count == FR_MOST_LABELS)
            return refuse(state, "there are more than 64 different axes") - 1;
        extents[state->label_count] = extent;
        state->labels[symbol] = (int8_t)++state->label_count;
    }
    int label = state->labels[symbol] - 1;
    if (extents[label] == 1)
        extents[label] = extent;
    if (extent == 1 || extent == extents[label])
        return label;
    char letter = (char)(symbol < LETTERS / 2 ? 'A' + symbol : 'a' + symbol - LETTERS / 2);
    fr_refuse(state->scope, FR_ERROR_VALUE, "the axis '%s' has sizes %" PRId64 " and %" PRId64,
              symbol < LETTERS ? (char[]){letter, 0} : "...", extents[label], extent);
    return -1;
}

static bool read_operand(reader *state, const fr_array *operand, int number)
{
    written term;
    if (!read_written(state, &term))
        return false;
    int unnamed = operand->rank - term.count;
    if (unnamed < 0 || (unnamed > 0 && term.dots == NO_DOTS))
        return fr_refuse(state->scope, FR_ERROR_VALUE,
                         "in the subscripts '%.200s', operand %d has %d letters, but %d axes",
                         state->text, number, term.count, operand->rank);
    state->unnamed_axes = (int)fr_larger(state->unnamed_axes, unnamed);
    fr_labels *labels = &state->equation->operands[number];
    labels->count = operand->rank;
    for (int axis = 0; axis < operand->rank; axis++) {
        int symbol = symbol_at(&term, unnamed, axis);
        int label = label_with_extent(state, symbol, operand->shape[axis]);
        if (label < 0)
            return false;
        labels->items[axis] = (int8_t)label;
        for (int earlier = 0; earlier < axis; earlier++)
            if (labels->items[earlier] == label && operand->shape[earlier] != operand->shape[axis])
                return refuse(state, "axes of one operand have one letter but different sizes");
        uint64_t bit = symbol < LETTERS ? (uint64_t)1 << symbol : 0;
        state->repeated_letters |= state->letters & bit;
        state->letters |= bit;
    }
    return true;
}

/* Without "->", the result has the unnamed axes and then the letters that occur once. */
static bool imply_result(const reader *state, written *term)
{
    uint64_t once = state->letters & ~state->repeated_letters;
    if (!fr_check_rank(state->scope, __builtin_popcountll(once)))
        return false;
    for (term->count = term->dots = 0; once; once &= once - 1)
        term->letters[term->count++] = (int8_t)__builtin_ctzll(once);
    return true;
}

static bool read_result(reader *state)
{
    written term;
    if (!(takes(state, "->") ? read_written(state, &term) : imply_result(state, &term)))
        return false;
    if (*state->next)
        return refuse(state, *state->next == ','
                                 ? "there are more terms than operands"
                                 : "a term has something besides letters and one '...'");
    if (state->unnamed_axes > 0 && term.dots == NO_DOTS)
        return refuse(state, "the result needs '...' for the operands' unnamed axes");
    fr_labels *result = &state->equation->result;
    result->count = term.count + state->unnamed_axes;
    result->set = 0;
    for (int axis = 0; axis < result->count; axis++) {
        int label = state->labels[symbol_at(&term, state->unnamed_axes, axis)] - 1;
        if (label < 0 || (result->set & fr_only_label(label)))
            return refuse(state, "the result repeats a letter, or has one of its own");
        result->items[axis] = (int8_t)label;
        result->set |= fr_only_label(label);
    }
    return fr_check_rank(state->scope, result->count);
}

bool fr_read_equation(fr_scope *scope, const char *text, const fr_array *const *operands, int count,
                      fr_equation *equation)
{
    if (count < 1 || count > FR_MOST_EINSUM_OPERANDS)
        return fr_refuse(scope, FR_ERROR_VALUE, "takes 1 to %d operands, not %d",
                         FR_MOST_EINSUM_OPERANDS, count);
    reader state = {scope, text, text, equation};
    equation->count = count;
    for (int k = 0; k < count; k++) {
        if (k > 0 && !takes(&state, ","))
            return refuse(&state, "there are fewer terms than operands, or one is not all letters");
        if (!read_operand(&state, operands[k], k))
            return false;
    }
    for (int k = 0; k < count; k++) {
        fr_labels *labels = &equation->operands[k];
        labels->set = 0;
        for (int axis = 0; axis < labels->count; axis++)
            if (operands[k]->shape[axis] == equation->extents[labels->items[axis]])
                labels->set |= fr_only_label(labels->items[axis]);
    }
    return read_result(&state);
}
