/* One check at the end is enough: whatever a failed call gives can be used until then. */
#include "arrays.h"
#include "core/arithmetic.h"

static void a_missing_array_can_be_described(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_reshape(s, VECTOR(s, 1, 2, 3), FR_SHAPE(2, 2));
    assert_null(x);
    fr_description described = fr_describe(x);
    fr_dims lists[] = {fr_array_shape(x), fr_array_strides(x), described.shape, described.strides};
    for (int i = 0; i < FR_COUNT_OF(lists); i++) {
        assert_int_equal(lists[i].count, 0);
        for (int axis = -FR_MAX_RANK; axis < FR_MAX_RANK; axis++)
            assert_int_equal(lists[i].values[axis], 0);
    }
    char shown[8];
    fr_shape_print(fr_array_shape(x), shown, sizeof shown);
    assert_string_equal(shown, "{}");
    assert_string_equal(fr_array_text(s, x, NULL), "");
    assert_string_equal(fr_dtype_name(fr_array_dtype(x)), "unknown");
    assert_string_equal(fr_layout_name(described.layout), "none");
    assert_string_equal(fr_memory_kind_name(fr_array_memory_kind(x)), "device");
    assert_int_equal(fr_array_size(x) | fr_array_offset(x), 0);
    assert_int_equal(fr_dtype_size(described.dtype), 0);
    assert_false(fr_array_is_writable(x) || fr_array_is_value(x) || fr_array_is_placeless(x) ||
                 fr_array_is_computed(x) || fr_array_is_shared(x) ||
                 fr_array_is_contiguous(x, FR_ORDER_C) || fr_may_share_memory(x, x));
    assert_true(!fr_array_tag(x) && !fr_retain(x) && !fr_detach(x));
    fr_unmap(x);
    fr_unexport(x);
    fr_release(x);
    assert_refused(s, fr_zeros(s, described.dtype, described.shape), FR_ERROR_VALUE, "reshape");
}

static void a_missing_device_can_be_described(void **state)
{
    (void)state;
    fr_scope *s = fr_scope_open("native:99");
    fr_queue *queue = fr_array_queue(fr_ones(s, FR_FLOAT32, FR_SHAPE(2)));
    assert_ptr_equal(queue, fr_scope_queue(s));
    fr_device *device = fr_queue_device(queue);
    assert_string_equal(fr_queue_name(queue), "");
    assert_string_equal(fr_device_filter_string(device), "");
    assert_string_equal(fr_device_backend_name(device), "");
    assert_string_equal(fr_device_get_info(device)->name, "");
    assert_int_equal(fr_device_get_info(device)->memory_bytes, 0);
    assert_int_equal(fr_device_memory_usage(device).used_bytes, 0);
    assert_null(fr_queue_native_handle(queue));
    assert_int_equal(fr_scope_status(s), FR_ERROR_NO_DEVICE);
    fr_scope_close(s);
}

static void assert_zeros(const void *bytes, size_t count)
{
    static const char zeros[64];
    assert_memory_equal(bytes, zeros, count);
}

/* `call` sets all of `result`, which starts as rubbish, to zeros. */
#define assert_cleared(result, call)                                                               \
    (memset(&(result), 0x55, sizeof(result)), (void)(call), assert_zeros(&(result), sizeof(result)))

/* In a scope that has failed, and where the call is the first to fail. */
static void results_of_a_failed_call_are_null(void **state)
{
    fr_scope *s = *state;
    fr_array *matrix = counting(s, FR_INT64, FR_SHAPE(2, 2)), *two[2];
    const fr_array *misfits[] = {matrix, VECTOR(s, 1, 2, 3)}, *missing[] = {matrix, NULL};
    assert_cleared(two, fr_unstack(s, misfits[1], 0, two, 2));
    assert_cleared(two, fr_nonzero(s, matrix, two));
    fr_number number;
    fr_buffer buffer;
    fr_explanation explanation;
    void *first;
#define assert_cleared_twice(result, call)                                                         \
    (fr_scope_clear_error(s), assert_cleared(result, call), assert_cleared(result, call))
    assert_cleared_twice(two, fr_unstack(s, NULL, 0, two, 2));
    assert_cleared_twice(two, fr_broadcast_arrays(s, misfits, 2, two));
    assert_cleared_twice(two, fr_meshgrid(s, missing, 2, two));
    assert_cleared_twice(two, fr_unique(s, matrix, FR_UNIQUE_COUNTS | 64, two));
    assert_cleared_twice(two, fr_unravel_indices(s, matrix, FR_SHAPE(-1, 2), two));
    assert_cleared_twice(two[0], fr_nonzero(s, NULL, two));
    assert_cleared_twice(first, fr_map(s, NULL, &first));
    assert_cleared_twice(buffer, fr_export(s, NULL, &buffer));
    assert_cleared_twice(explanation, fr_explain(s, missing, 2, false, &explanation));
    assert_cleared_twice(number.integer, fr_item(s, matrix, &number));
    assert_true(number.real == 0 && number.imag == 0);
    fr_scope_clear_error(s);
}

static void members_of_a_failed_factorisation_are_null(void **state)
{
    fr_scope *s = *state;
    fr_array *row = VECTOR(s, 1, 2, 3);
    fr_lstsq_result fit;
    fr_slogdet_result determinant;
    fr_lu_result lu;
    fr_qr_result qr;
    fr_householder_result raw;
    fr_svd_result svd;
    fr_eig_result eig;
    assert_cleared_twice(fit, fit = fr_lstsq(s, row, row, FR_DEFAULT_RCOND));
    assert_cleared_twice(determinant, determinant = fr_slogdet(s, row));
    assert_cleared_twice(lu, lu = fr_lu_factor(s, row));
    assert_cleared_twice(qr, qr = fr_qr(s, row, FR_BASIS_REDUCED));
    assert_cleared_twice(raw, raw = fr_householder_qr(s, row));
    assert_cleared_twice(svd, svd = fr_svd(s, row, FR_BASIS_REDUCED));
    assert_cleared_twice(eig, eig = fr_eigh(s, row, FR_LOWER));
    assert_cleared_twice(eig, eig = fr_eig(s, row));
    assert_int_equal(fr_array_shape(svd.vh).values[1], 0);
    assert_refused(s, fr_matmul(s, qr.q, qr.r), FR_ERROR_LINALG, "eig");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(a_missing_array_can_be_described),
        SCOPED_TEST(a_missing_device_can_be_described),
        SCOPED_TEST(results_of_a_failed_call_are_null),
        SCOPED_TEST(members_of_a_failed_factorisation_are_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
