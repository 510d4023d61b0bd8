/* Views, indexing, assignment and joining, through the public API. */
#include "arrays.h"

static void views_share_memory_and_values_do_not(void **state)
{
    fr_scope *s = *state;
    fr_array *x = counting(s, FR_INT32, FR_SHAPE(2, 3));
    fr_array *element = fr_index(s, x, FR_SUBSCRIPTS(FR_AT(-1), FR_AT(0)));
    fr_array *view = fr_index(s, x, FR_SUBSCRIPTS(FR_AT(1), FR_SLICE(FR_END, FR_BEGIN, -2)));
    assert_true(fr_may_share_memory(x, view));
    fr_assign(s, view, VECTOR(s, 50, 30));
    assert_elements(s, x, 0, 1, 2, 30, 4, 50);

    fr_assign(s, fr_reshape(s, element, FR_SHAPE(1)), fr_int(s, 9));
    assert_true(fr_array_is_value(element));
    assert_elements(s, element, 3);
    assert_dims(fr_array_shape(fr_index(s, x, FR_SUBSCRIPTS(FR_ELLIPSIS, FR_NEWAXIS))), 2, 3, 1);
    assert_elements(s, fr_index(s, view, FR_SUBSCRIPTS(FR_SLICE(FR_END, FR_BEGIN, INT64_MIN))), 30);
}

static void a_view_is_computed_when_its_array_is(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_negative(s, counting(s, FR_INT32, FR_SHAPE(100000)));
    fr_array *view = fr_index(s, x, FR_SUBSCRIPTS(FR_SLICE(1, FR_END, 2)));
    assert_false(fr_array_is_computed(view));
    assert_int_equal(fr_sync(s, (const fr_array *[]){x}, 1), FR_OK);
    assert_true(fr_array_is_computed(view));
    assert_true(fr_array_is_computed(fr_int(s, 1)));
    assert_false(fr_array_is_computed(NULL));
}

static void bad_subscripts_are_refused_and_write_nothing(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 1, 2, 3), *zero = fr_int(s, 0);
    assert_refused(s, fr_index(s, x, FR_SUBSCRIPTS(FR_AT(3))), FR_ERROR_INDEX, "index 3");
    assert_refused(s, fr_index(s, x, FR_SUBSCRIPTS(FR_AT(0), FR_WHOLE)), FR_ERROR_INDEX,
                   "too many");
    assert_refused(s, fr_index(s, x, FR_SUBSCRIPTS(FR_SLICE(0, 1, 0))), FR_ERROR_VALUE, "step");
    assert_refused(s, fr_take(s, x, VECTOR(s, 0, -4), 0), FR_ERROR_INDEX, "take: index -4");
    assert_refused(s, fr_take(s, x, counting(s, FR_INT32, FR_SHAPE(5000)), 0), FR_ERROR_INDEX,
                   "index 4999");
    assert_refused(s, fr_assign_at(s, x, FR_SUBSCRIPTS(FR_BY(VECTOR(s, 0, 3))), zero),
                   FR_ERROR_INDEX, "assign: index 3");
    assert_refused(s, fr_assign(s, x, VECTOR(s, 1, 2)), FR_ERROR_VALUE, "broadcast");
    assert_elements(s, x, 1, 2, 3);
}

static void an_index_that_was_checked_is_checked_again_after_a_write(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 7, 8, 9), *indices = counting(s, FR_INT64, FR_SHAPE(3));
    assert_elements(s, fr_take(s, x, indices, 0), 7, 8, 9);
    fr_update(s, FR_OP_ADD, indices, fr_int(s, 1));
    assert_refused(s, fr_take(s, x, indices, 0), FR_ERROR_INDEX, "index 3");
    assert_elements(s, fr_take(s, x, fr_index(s, indices, FR_SUBSCRIPTS(FR_SLICE(0, 2, 1))), 0), 8,
                    9);
    assert_refused(s, fr_take(s, x, indices, 0), FR_ERROR_INDEX, "index 3");
}

static void arrays_and_masks_pick_elements(void **state)
{
    fr_scope *s = *state;
    fr_array *x = counting(s, FR_INT32, FR_SHAPE(2, 3, 2)), *ends = VECTOR(s, -1, 0);
    assert_elements(s, fr_index(s, x, FR_SUBSCRIPTS(FR_BY(ends), FR_WHOLE, FR_AT(1))), 7, 9, 11, 1,
                    3, 5);
    fr_array *is_large = fr_greater(s, x, fr_int(s, 8));
    assert_elements(s, fr_index(s, x, FR_SUBSCRIPTS(FR_BY(is_large))), 9, 10, 11);
    fr_array *places[3];
    assert_int_equal(fr_nonzero(s, is_large, places), FR_OK);
    assert_elements(s, fr_stack(s, (const fr_array **)places, 3, -1), 1, 1, 1, 1, 2, 0, 1, 2, 1);

    fr_assign_at(s, x, FR_SUBSCRIPTS(FR_BY(is_large)), fr_int(s, -1));
    fr_assign_at(s, x, FR_SUBSCRIPTS(FR_WHOLE, FR_BY(VECTOR(s, 0, 0)), FR_AT(0)),
                 VECTOR(s, 40, 41));
    assert_elements(s, x, 41, 1, 2, 3, 4, 5, 41, 7, 8, -1, -1, -1);
}

static void reshape_copies_only_when_it_must(void **state)
{
    fr_scope *s = *state;
    fr_array *x = counting(s, FR_INT32, FR_SHAPE(2, 4)), *turned = fr_matrix_transpose(s, x);
    assert_dims(fr_array_strides(fr_reshape(s, turned, FR_SHAPE(2, 2, -1))), 2, 1, 4);
    assert_false(fr_may_share_memory(x, fr_reshape(s, turned, FR_SHAPE(8))));
    assert_elements(s, fr_reshape(s, turned, FR_SHAPE(8)), 0, 4, 1, 5, 2, 6, 3, 7);
    assert_non_null(fr_reshape_with(s, turned, FR_SHAPE(8), FR_ORDER_F, FR_COPY_NEVER));
    assert_refused(s, fr_reshape_with(s, turned, FR_SHAPE(8), FR_ORDER_C, FR_COPY_NEVER),
                   FR_ERROR_VALUE, "no view");
    assert_refused(s, fr_reshape(s, x, FR_SHAPE(3, -1)), FR_ERROR_VALUE, "size 8");
}

static void strided_views_stay_within_their_array(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 1, 2, 3, 4);
    fr_array *windows = fr_as_strided(s, x, FR_SHAPE(3, 2), FR_SHAPE(1, 1));
    assert_elements(s, windows, 1, 2, 2, 3, 3, 4);
    assert_false(fr_array_is_writable(windows));
    assert_elements(s, fr_diagonal(s, windows, -1, 0, 1), 2, 4);
    assert_refused(s, fr_as_strided(s, x, FR_SHAPE(3), FR_SHAPE(2)), FR_ERROR_VALUE, "outside");
    assert_refused(s, fr_as_strided(s, x, FR_SHAPE(2), FR_SHAPE(-1)), FR_ERROR_VALUE, "outside");
    assert_refused(s, fr_as_strided(s, x, FR_SHAPE(5), FR_SHAPE(INT64_MIN)), FR_ERROR_VALUE,
                   "outside");
}

static void arrays_join_roll_and_repeat(void **state)
{
    fr_scope *s = *state;
    fr_array *x = counting(s, FR_INT8, FR_SHAPE(2, 2));
    const fr_array *pieces[] = {x, VECTOR(s, 300)};
    assert_elements(s, fr_concat(s, pieces, 2, FR_FLATTENED), 0, 1, 2, 3, 300);
    assert_refused(s, fr_concat(s, pieces, 2, 0), FR_ERROR_VALUE, "(2, 2) and (1,)");
    assert_elements(s, fr_roll(s, x, FR_SHAPE(-1), FR_AXES(0, 1)), 3, 2, 1, 0);
    assert_elements(s, fr_roll(s, x, FR_SHAPE(5), FR_ALL_AXES), 3, 0, 1, 2);
    assert_elements(s, fr_repeat(s, x, VECTOR(s, 0, 2), 1), 1, 1, 3, 3);
    assert_elements(s, fr_tile(s, x, FR_SHAPE(2)), 0, 1, 0, 1, 2, 3, 2, 3);
}

static void updates_apply_as_often_as_an_index_occurs(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 1, 2, 3), *places = VECTOR(s, 2, 0, 2);
    fr_update_at(s, FR_OP_MULTIPLY, x, FR_SUBSCRIPTS(FR_BY(places)), VECTOR(s, 2, 5, 7));
    assert_elements(s, x, 5, 2, 42);
    assert_refused(s, fr_update_at(s, FR_OP_LESS, x, FR_SUBSCRIPTS(FR_BY(places)), x),
                   FR_ERROR_TYPE, "does not compute in int64");
    assert_elements(s, fr_bincount(s, places, NULL, 4), 1, 0, 2, 0);
    assert_elements(s, fr_bincount(s, places, x, 0), 2, 0, 47);
    assert_refused(s, fr_bincount(s, VECTOR(s, -1), NULL, 0), FR_ERROR_VALUE, "negative");
    assert_refused(s, fr_partial_sort(s, x, 0, FR_SHAPE(3)), FR_ERROR_VALUE, "out of bounds");
}

static void sets_and_differences(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 7, 2, 7, 5, 2, 7), *results[4];
    fr_unique(s, x, FR_UNIQUE_INDICES | FR_UNIQUE_INVERSE | FR_UNIQUE_COUNTS, results);
    assert_elements(s, results[0], 2, 5, 7);
    assert_elements(s, results[1], 1, 3, 0);
    assert_elements(s, results[2], 2, 0, 2, 1, 0, 2);
    assert_elements(s, results[3], 2, 1, 3);
    assert_elements(s, fr_isin(s, x, VECTOR(s, 5, 2)), 0, 1, 0, 1, 1, 0);
    assert_elements(s, fr_diff(s, x, 0, 2), 10, -7, -1, 8);
    assert_refused(s, fr_unique(s, x, 16, results), FR_ERROR_VALUE, "flags");
}

static void several_views_at_once(void **state)
{
    fr_scope *s = *state;
    fr_array *matrix = counting(s, FR_INT32, FR_SHAPE(3, 2)), *results[2];
    const fr_array *lines[] = {VECTOR(s, 1, 2), VECTOR(s, 7, 8, 9)};
    fr_unstack(s, matrix, -1, results, 2);
    assert_elements(s, results[1], 1, 3, 5);
    fr_meshgrid(s, lines, 2, results);
    assert_elements(s, results[0], 1, 1, 1, 2, 2, 2);
    assert_elements(s, results[1], 7, 8, 9, 7, 8, 9);
    fr_broadcast_arrays(s, (const fr_array *[]){lines[0], matrix}, 2, results);
    assert_elements(s, results[0], 1, 2, 1, 2, 1, 2);
    assert_refused(s, fr_broadcast_arrays(s, lines, 2, results), FR_ERROR_VALUE, "broadcast");
    assert_refused(s, fr_unstack(s, matrix, 0, results, 2), FR_ERROR_VALUE, "there are 3");
}

static void flat_writes_repeat_their_values(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_zeros(s, FR_INT32, FR_SHAPE(3, 2)), *turned = fr_matrix_transpose(s, x);
    fr_assign_flat(s, turned, &FR_BY(VECTOR(s, 1, -1, 3)), VECTOR(s, 7, 8));
    assert_elements(s, turned, 0, 7, 0, 7, 0, 8);
    fr_assign_flat(s, x, &FR_SLICE(0, 3, 1), VECTOR(s, 1, 2));
    assert_elements(s, x, 1, 2, 1, 0, 0, 8);
    fr_array *mask = fr_astype(s, VECTOR(s, 0, 1, 0, 1, 1, 0), FR_BOOL);
    fr_assign_flat(s, x, &FR_BY(mask), VECTOR(s, 3, 4));
    assert_elements(s, x, 1, 3, 1, 4, 3, 8);
    fr_put_mask(s, x, mask, VECTOR(s, 5, 6));
    assert_elements(s, x, 1, 6, 1, 6, 5, 8);
    fr_put_mask(s, x, mask, fr_zeros(s, FR_INT32, FR_SHAPE(0)));
    assert_refused(s, fr_assign_flat(s, x, &FR_BY(VECTOR(s, 0, 6)), VECTOR(s, 9)), FR_ERROR_INDEX,
                   "6");
    assert_refused(s, fr_put_mask(s, x, VECTOR(s, 1), VECTOR(s, 9)), FR_ERROR_VALUE, "mask");
    assert_elements(s, x, 1, 6, 1, 6, 5, 8);
}

static void diagonals_are_filled_and_made(void **state)
{
    fr_scope *s = *state;
    fr_array *tall = fr_zeros(s, FR_INT8, FR_SHAPE(4, 3)),
             *cube = fr_zeros(s, FR_FLOAT32, FR_SHAPE(2, 2, 2));
    fr_fill_diagonal(s, tall, VECTOR(s, 1, 2));
    assert_elements(s, tall, 1, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0);
    fr_fill_diagonal(s, cube, fr_int(s, 5));
    assert_elements(s, cube, 5, 0, 0, 0, 0, 0, 0, 5);
    assert_refused(s, fr_fill_diagonal(s, VECTOR(s, 1), fr_int(s, 5)), FR_ERROR_VALUE,
                   "fill_diagonal");
    assert_elements(s, fr_diagonal_matrix(s, VECTOR(s, 1, 2), 1), 0, 1, 0, 0, 0, 2, 0, 0, 0);
    assert_elements(s, fr_diagonal_matrix(s, VECTOR(s, 3), -1), 0, 0, 3, 0);
}

static void flat_indices_and_coordinates_are_inverses(void **state)
{
    fr_scope *s = *state;
    fr_array *places[3];
    fr_unravel_indices(s, VECTOR(s, 0, 7, 23), FR_SHAPE(2, 3, 4), places);
    assert_elements(s, places[0], 0, 0, 1);
    assert_elements(s, places[1], 0, 1, 2);
    assert_elements(s, places[2], 0, 3, 3);
    const fr_array *coordinates[] = {places[0], places[1], places[2]};
    assert_elements(s, fr_ravel_indices(s, coordinates, FR_SHAPE(2, 3, 4)), 0, 7, 23);
    assert_refused(s, fr_ravel_indices(s, coordinates, FR_SHAPE(2, 2, 4)), FR_ERROR_VALUE, "2");
    assert_refused(s, fr_unravel_indices(s, VECTOR(s, -1), FR_SHAPE(2, 3), places), FR_ERROR_VALUE,
                   "-1");
}

static void choices_broadcast_and_promote(void **state)
{
    fr_scope *s = *state;
    const fr_array *choices[] = {fr_int(s, 9), counting(s, FR_FLOAT32, FR_SHAPE(2, 3))};
    fr_array *chosen = fr_choose(s, VECTOR(s, 1, 0, 1), choices, 2);
    assert_int_equal(fr_array_dtype(chosen), FR_FLOAT32);
    assert_elements(s, chosen, 0, 9, 2, 3, 9, 5);
    assert_refused(s, fr_choose(s, VECTOR(s, 2), choices, 2), FR_ERROR_VALUE, "choose");
}

static void one_element_is_read_by_its_place(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_flip(s, counting(s, FR_INT16, FR_SHAPE(60, 50)), FR_AXES(0));
    int16_t found[2] = {0, 77};
    fr_element_to_host(s, x, FR_SHAPE(1, -2), found);
    assert_true(found[0] == 58 * 50 + 48 && found[1] == 77);
    assert_refused(s, fr_element_to_host(s, x, FR_SHAPE(60, 0), found), FR_ERROR_INDEX, "60");
    assert_refused(s, fr_element_to_host(s, x, FR_SHAPE(0), found), FR_ERROR_INDEX, "");
}

static void swapping_and_ravelling_give_views_where_they_can(void **state)
{
    fr_scope *s = *state;
    fr_array *x = counting(s, FR_INT8, FR_SHAPE(2, 1, 3)), *swapped = fr_swapaxes(s, x, 0, -1);
    assert_dims(fr_array_shape(swapped), 3, 1, 2);
    assert_elements(s, fr_ravel(s, swapped, FR_ORDER_C), 0, 3, 1, 4, 2, 5);
    assert_false(fr_may_share_memory(x, fr_ravel(s, swapped, FR_ORDER_C)));
    for (int i = 0; i < 3; i++) {
        fr_array *row = fr_ravel(s, swapped, (fr_order[]){FR_ORDER_F, FR_ORDER_A, FR_ORDER_K}[i]);
        assert_elements(s, row, 0, 1, 2, 3, 4, 5);
        assert_true(fr_may_share_memory(x, row));
    }
    assert_refused(s, fr_swapaxes(s, x, 0, 3), FR_ERROR_AXIS, "axis 3");
}

static void resizing_repeats_or_cuts(void **state)
{
    fr_scope *s = *state;
    assert_elements(s, fr_resize(s, VECTOR(s, 1, 2, 3), FR_SHAPE(2, 4)), 1, 2, 3, 1, 2, 3, 1, 2);
    assert_elements(s, fr_resize(s, VECTOR(s, 1, 2, 3), FR_SHAPE(2)), 1, 2);
    assert_elements(s, fr_resize(s, fr_ones(s, FR_INT8, FR_SHAPE(0)), FR_SHAPE(2)), 0, 0);
    assert_refused(s, fr_resize(s, VECTOR(s, 1), FR_SHAPE(-1)), FR_ERROR_VALUE, "negative");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(views_share_memory_and_values_do_not),
        SCOPED_TEST(a_view_is_computed_when_its_array_is),
        SCOPED_TEST(bad_subscripts_are_refused_and_write_nothing),
        SCOPED_TEST(an_index_that_was_checked_is_checked_again_after_a_write),
        SCOPED_TEST(arrays_and_masks_pick_elements),
        SCOPED_TEST(updates_apply_as_often_as_an_index_occurs),
        SCOPED_TEST(reshape_copies_only_when_it_must),
        SCOPED_TEST(strided_views_stay_within_their_array),
        SCOPED_TEST(arrays_join_roll_and_repeat),
        SCOPED_TEST(sets_and_differences),
        SCOPED_TEST(several_views_at_once),
        SCOPED_TEST(flat_writes_repeat_their_values),
        SCOPED_TEST(diagonals_are_filled_and_made),
        SCOPED_TEST(flat_indices_and_coordinates_are_inverses),
        SCOPED_TEST(choices_broadcast_and_promote),
        SCOPED_TEST(one_element_is_read_by_its_place),
        SCOPED_TEST(swapping_and_ravelling_give_views_where_they_can),
        SCOPED_TEST(resizing_repeats_or_cuts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
