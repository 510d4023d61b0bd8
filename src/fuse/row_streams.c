/* One core reads memory about a third faster along several rows than along one, and a matrix times
 * a vector then loads the vector less often. So the rows are cut into equal parts, and a task that
 * would only fold one row folds one of each part, in the same pass. */
#include "fuse/passes.h"
#include "host/isa.h"
#include "host/loops.h"

enum {
    MOST_STREAMS = 4,
    PARTIAL_VECTORS = 8, /* of all the streams, which must stay in registers */
    FEWEST_ROWS = 128,   /* which leave tasks enough for the threads */
    LEAST_ROW_BYTES = 1024,
    MOST_TERMS = 16 /* with more, arithmetic is the limit */
};

/* The fusion's only reduction; NULL if it has several, or any guard or gather. */
static const fr_term *plain_fold(const fr_fusion *fusion)
{
    const fr_term *fold = NULL;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        bool gathers =
            term->kind != FR_TERM_STORE && fr_term_has_index(term) && term->operand_count > 0;
        if (gathers || term->guard || (fold && fr_term_reduces(term)))
            return NULL;
        fold = fr_term_reduces(term) ? term : fold;
    }
    return fold;
}

static bool reads_one_matrix(const fr_fusion *fusion, int row, int along)
{
    int64_t count = 0, length = fusion->variables[along].extent;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        count += term->kind == FR_TERM_LOAD && term->index.steps[row] &&
                 term->index.steps[along] == 1 &&
                 length * (int64_t)fr_dtype_size(term->dtype) >= LEAST_ROW_BYTES;
    }
    return count == 1;
}

static int64_t count_streams(const fr_fusion *fusion, int row)
{
    const fr_variable *rows = &fusion->variables[row];
    const fr_term *fold = fusion->terms.count <= MOST_TERMS ? plain_fold(fusion) : NULL;
    if (!fold || rows->is_pinned || rows->extent < FEWEST_ROWS ||
        fusion->variables[fold->variable].chunk || !reads_one_matrix(fusion, row, fold->variable))
        return 1;
    int64_t partial_bytes = FR_FOLD_LANES * (int64_t)fr_dtype_size(fold->dtype);
    int64_t count = MOST_STREAMS;
    while (count > 1 && (rows->extent % count != 0 ||
                         count * partial_bytes > PARTIAL_VECTORS * fr_isa()->vector_bytes))
        count--;
    return count;
}

/* Add the fusion's first `count` terms again, for the row that is `distance` further on. */
static void repeat_terms(fr_planner *planner, fr_fusion *fusion, int64_t count, int row,
                         int64_t distance)
{
    fr_term **copies = FR_NEW(&planner->arena, fr_term *, count);
    for (int64_t i = 0; i < count; i++) {
        const fr_term *term = copies[i] = fusion->terms.items[i];
        if (!(term->depends & fr_only(row)))
            continue;
        fr_term *copy = copies[i] = fr_term_new(planner, fusion, term->kind, term->dtype);
        *copy = *term;
        copy->number = (int)fusion->terms.count - 1;
        copy->index.offset += distance * term->index.steps[row];
        copy->operands = FR_NEW(&planner->arena, fr_term *, term->operand_count);
        for (int k = 0; k < term->operand_count; k++)
            copy->operands[k] = copies[term->operands[k]->number];
        if (term->kind == FR_TERM_STORE)
            FR_PUSH(&planner->arena, fusion->stores, copy);
    }
}

void fr_add_row_streams(fr_planner *planner, fr_fusion *fusion)
{
    if (planner->target->is_gpu || !fusion->has_rows || fusion->parallel_count == 0 ||
        fr_variable_along_row(fusion) != FR_NO_VARIABLE)
        return;
    int row = fusion->parallel[fusion->parallel_count - 1];
    int64_t streams = count_streams(fusion, row), terms = fusion->terms.count;
    int64_t part = fusion->variables[row].extent /= streams;
    for (int64_t k = 1; k < streams; k++)
        repeat_terms(planner, fusion, terms, row, k * part);
    fusion->has_row_streams = streams > 1;
}
