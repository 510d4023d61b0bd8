/* The functions of ferrule/linalg.h. Members of its enumerations come as integers. */
#include "extension.h"

static PyObject *call_on_matrices(fr_array *(*function)(fr_scope *, const fr_array *),
                                  PyObject *object)
{
    fr_array *a;
    if (!fr_py_to_array(object, &a))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, a));
}

static PyObject *call_on_triangle(fr_array *(*function)(fr_scope *, const fr_array *, fr_triangle),
                                  PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a;
    int triangle;
    if (!fr_py_parse(arguments, count, "O&i", fr_py_to_array, &a, &triangle))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, a, triangle));
}

/* A tuple of those of the results that are not NULL. */
#define WRAP_RESULTS(scope, ...)                                                                   \
    wrap_results(scope, (fr_array *[]){__VA_ARGS__},                                               \
                 sizeof((fr_array *[]){__VA_ARGS__}) / sizeof(fr_array *))

static PyObject *wrap_results(fr_scope *scope, fr_array **results, int count)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        if (results[i])
            results[found++] = results[i];
    return found ? fr_py_wrap_several(scope, results, found) : fr_py_raise_scope(scope);
}

static PyObject *solve(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a, *b;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &a, fr_py_to_array, &b))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_solve(scope, a, b));
}

static PyObject *inv(PyObject *Py_UNUSED(module), PyObject *object)
{
    return call_on_matrices(fr_inv, object);
}

static PyObject *lstsq(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a, *b;
    double rcond;
    if (!fr_py_parse(arguments, count, "O&O&d", fr_py_to_array, &a, fr_py_to_array, &b, &rcond))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_lstsq_result fit = fr_lstsq(scope, a, b, rcond);
    return WRAP_RESULTS(scope, fit.x, fit.residuals, fit.rank, fit.singular_values);
}

static PyObject *det(PyObject *Py_UNUSED(module), PyObject *object)
{
    return call_on_matrices(fr_det, object);
}

static PyObject *slogdet(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *a;
    if (!fr_py_to_array(object, &a))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_slogdet_result found = fr_slogdet(scope, a);
    return WRAP_RESULTS(scope, found.sign, found.logabsdet);
}

static PyObject *cholesky(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return call_on_triangle(fr_cholesky, arguments, count);
}

static PyObject *lu_factor(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *a;
    if (!fr_py_to_array(object, &a))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_lu_result lu = fr_lu_factor(scope, a);
    return WRAP_RESULTS(scope, lu.factors, lu.pivots);
}

static PyObject *lu_solve(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *factors, *pivots, *b;
    int transposition;
    if (!fr_py_parse(arguments, count, "O&O&O&i", fr_py_to_array, &factors, fr_py_to_array, &pivots,
                     fr_py_to_array, &b, &transposition))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_lu_solve(scope, factors, pivots, b, transposition));
}

static PyObject *qr(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a;
    int basis;
    if (!fr_py_parse(arguments, count, "O&i", fr_py_to_array, &a, &basis))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_qr_result found = fr_qr(scope, a, basis);
    return WRAP_RESULTS(scope, found.q, found.r);
}

static PyObject *householder_qr(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *a;
    if (!fr_py_to_array(object, &a))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_householder_result found = fr_householder_qr(scope, a);
    return WRAP_RESULTS(scope, found.reflectors, found.scales);
}

static PyObject *svd(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a;
    int basis;
    if (!fr_py_parse(arguments, count, "O&i", fr_py_to_array, &a, &basis))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_svd_result found = fr_svd(scope, a, basis);
    return WRAP_RESULTS(scope, found.u, found.s, found.vh);
}

static PyObject *svdvals(PyObject *Py_UNUSED(module), PyObject *object)
{
    return call_on_matrices(fr_svdvals, object);
}

static PyObject *eigh(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a;
    int triangle;
    if (!fr_py_parse(arguments, count, "O&i", fr_py_to_array, &a, &triangle))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_eig_result found = fr_eigh(scope, a, triangle);
    return WRAP_RESULTS(scope, found.values, found.vectors);
}

static PyObject *eigvalsh(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return call_on_triangle(fr_eigvalsh, arguments, count);
}

static PyObject *eig(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *a;
    if (!fr_py_to_array(object, &a))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_eig_result found = fr_eig(scope, a);
    return WRAP_RESULTS(scope, found.values, found.vectors);
}

static PyObject *eigvals(PyObject *Py_UNUSED(module), PyObject *object)
{
    return call_on_matrices(fr_eigvals, object);
}

static PyObject *vector_norm(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                             Py_ssize_t count)
{
    fr_array *x;
    double order;
    fr_py_dims axes;
    int keepdims;
    if (!fr_py_parse(arguments, count, "O&dO&p", fr_py_to_array, &x, &order, fr_py_to_axes, &axes,
                     &keepdims))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope,
                      fr_vector_norm(scope, x, order, axes.dims, keepdims ? FR_KEEPDIMS : 0));
}

/* Gives whether the library at that path has LAPACK. */
static PyObject *offer_lapack(PyObject *Py_UNUSED(module), PyObject *object)
{
    PyObject *path;
    if (!PyUnicode_FSConverter(object, &path))
        return NULL;
    fr_error error;
    fr_status status = fr_use_lapack(PyBytes_AS_STRING(path), &error);
    Py_DECREF(path);
    return status == FR_ERROR_MEMORY ? fr_py_raise(&error) : PyBool_FromLong(status == FR_OK);
}

static PyObject *host_visit(const void *Py_UNUSED(items), Py_ssize_t index)
{
    fr_host_visit visit = fr_ran_on_host((int)index);
    return Py_BuildValue("Ns", fr_py_device(visit.device), visit.function);
}

static PyObject *ran_on_host(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    int count = 0;
    while (fr_ran_on_host(count).device)
        count++;
    return fr_py_tuple_by(host_visit, NULL, count);
}

PyMethodDef fr_py_linalg_functions[] = {
    FR_PY_FAST_FUNCTION(cholesky),
    {"det", det, METH_O, NULL},
    {"eig", eig, METH_O, NULL},
    FR_PY_FAST_FUNCTION(eigh),
    {"eigvals", eigvals, METH_O, NULL},
    FR_PY_FAST_FUNCTION(eigvalsh),
    {"householder_qr", householder_qr, METH_O, NULL},
    {"inv", inv, METH_O, NULL},
    FR_PY_FAST_FUNCTION(lstsq),
    {"lu_factor", lu_factor, METH_O, NULL},
    FR_PY_FAST_FUNCTION(lu_solve),
    {"offer_lapack", offer_lapack, METH_O, NULL},
    FR_PY_FAST_FUNCTION(qr),
    {"ran_on_host", ran_on_host, METH_NOARGS, NULL},
    {"slogdet", slogdet, METH_O, NULL},
    FR_PY_FAST_FUNCTION(solve),
    FR_PY_FAST_FUNCTION(svd),
    {"svdvals", svdvals, METH_O, NULL},
    FR_PY_FAST_FUNCTION(vector_norm),
    {0},
};
