/* ferrule/gemm.h: products in the style of BLAS, and the calls that the tuner makes. */
#include "extension.h"

/* Warn if a file of tuning results has been ignored. Takes over `result`, which may be NULL. */
static PyObject *with_warning(PyObject *result)
{
    fr_error warning;
    if (result && fr_gemm_take_warning(&warning) &&
        PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", warning.message) < 0)
        Py_CLEAR(result);
    return result;
}

PyObject *fr_py_wrap_product(fr_scope *scope, fr_array *result)
{
    return with_warning(fr_py_wrap_for_caller(scope, result));
}

static bool read_unless_none(PyObject *object, PyObject *partner, fr_py_operand *operand)
{
    return object == Py_None || fr_py_read_operand(object, partner, operand);
}

static PyObject *gemm(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    unsigned flags;
    PyObject *given_alpha, *a, *given_beta, *given_c;
    fr_array *b;
    fr_dtype dtype;
    FR_PY_OPERAND alpha = {0};
    FR_PY_OPERAND beta = {0};
    FR_PY_OPERAND c = {0};
    if (!PyArg_ParseTuple(arguments, "IOO!O&OOO&", &flags, &given_alpha, fr_py_array_type, &a,
                          fr_py_to_array, &b, &given_beta, &given_c, fr_py_to_dtype, &dtype) ||
        !read_unless_none(given_alpha, a, &alpha) || !read_unless_none(given_beta, a, &beta) ||
        !read_unless_none(given_c, a, &c))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_product(
        scope, fr_gemm(scope, flags, alpha.array, fr_py_unwrap(a), b, beta.array, c.array, dtype));
}

/* From (input, output, flags, batch, m, n, k). */
static int to_case(PyObject *object, fr_gemm_case *problem)
{
    long long batch, m, n, k;
    if (!PyArg_Parse(object, "(O&O&ILLLL)", fr_py_to_dtype, &problem->input, fr_py_to_dtype,
                     &problem->output, &problem->flags, &batch, &m, &n, &k))
        return 0;
    *problem = (fr_gemm_case){problem->input, problem->output, problem->flags, batch, m, n, k};
    return 1;
}

static PyObject *parameters(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    PyObject *table = PyDict_New();
    for (int i = 0; table && fr_gemm_parameter_name(i); i++) {
        PyObject *help = PyUnicode_FromString(fr_gemm_parameter_help(i));
        if (!help || PyDict_SetItemString(table, fr_gemm_parameter_name(i), help) < 0)
            Py_CLEAR(table);
        Py_XDECREF(help);
    }
    return table;
}

static PyObject *parameter_applies(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_device *device;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", fr_py_to_device, &device, &name))
        return NULL;
    return PyBool_FromLong(fr_gemm_parameter_applies(device, name));
}

static PyObject *candidates(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_device *device;
    fr_gemm_case problem;
    char *lines;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&", fr_py_to_device, &device, to_case, &problem))
        return NULL;
    if (fr_gemm_list_candidates(device, &problem, &lines, &error) != FR_OK)
        return fr_py_raise(&error);
    return fr_py_take_text(lines);
}

static PyObject *complete(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_device *device;
    fr_gemm_case problem;
    const char *candidate;
    char *completed;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&s", fr_py_to_device, &device, to_case, &problem,
                          &candidate))
        return NULL;
    if (fr_gemm_check_candidate(device, &problem, candidate, &completed, &error) != FR_OK)
        return fr_py_raise(&error);
    return fr_py_take_text(completed);
}

static PyObject *chosen(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_device *device;
    fr_gemm_case problem;
    char *candidate;
    bool is_tuned;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&", fr_py_to_device, &device, to_case, &problem))
        return NULL;
    if (fr_gemm_chosen_candidate(device, &problem, &candidate, &is_tuned, &error) != FR_OK)
        return fr_py_raise(&error);
    return with_warning(Py_BuildValue("NN", fr_py_take_text(candidate), PyBool_FromLong(is_tuned)));
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *candidate;
    unsigned flags;
    fr_array *a, *b;
    fr_dtype dtype;
    int repeats;
    double seconds = 0;
    if (!PyArg_ParseTuple(arguments, "sIO&O&O&i", &candidate, &flags, fr_py_to_array, &a,
                          fr_py_to_array, &b, fr_py_to_dtype, &dtype, &repeats))
        return NULL;
    fr_scope *scope = fr_py_scope();
    PyObject *result = fr_py_wrap(
        scope, fr_gemm_run_candidate(scope, candidate, flags, a, b, dtype, repeats, &seconds));
    return result ? Py_BuildValue("Nd", result, seconds) : NULL;
}

static PyObject *source(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *target, *candidate;
    fr_gemm_case problem;
    char *text;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "sO&z", &target, to_case, &problem, &candidate))
        return NULL;
    if (fr_gemm_source(target, &problem, candidate, &text, &error) != FR_OK)
        return fr_py_raise(&error);
    return fr_py_take_text(text);
}

static PyObject *results_path(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_device *device;
    char *path;
    fr_error error;
    if (!fr_py_to_device(object, &device))
        return NULL;
    if (fr_gemm_results_path(device, &path, &error) != FR_OK)
        return fr_py_raise(&error);
    return fr_py_take_text(path);
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_device *device;
    fr_gemm_case problem;
    const char *candidate;
    double seconds;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&sd", fr_py_to_device, &device, to_case, &problem,
                          &candidate, &seconds))
        return NULL;
    if (fr_gemm_save_result(device, &problem, candidate, seconds, &error) != FR_OK)
        return fr_py_raise(&error);
    return with_warning(Py_NewRef(Py_None));
}

static PyMethodDef functions[] = {
    {"gemm", gemm, METH_VARARGS, NULL},
    {"gemm_parameters", parameters, METH_NOARGS, NULL},
    {"gemm_parameter_applies", parameter_applies, METH_VARARGS, NULL},
    {"gemm_candidates", candidates, METH_VARARGS, NULL},
    {"gemm_complete", complete, METH_VARARGS, NULL},
    {"gemm_chosen", chosen, METH_VARARGS, NULL},
    {"gemm_run", run, METH_VARARGS, NULL},
    {"gemm_source", source, METH_VARARGS, NULL},
    {"gemm_results_path", results_path, METH_O, NULL},
    {"gemm_save", save, METH_VARARGS, NULL},
    {0},
};

#define ADD_FLAG(name) (PyModule_AddIntConstant(module, #name, FR_##name) == 0)

bool fr_py_init_gemm(PyObject *module)
{
    return ADD_FLAG(GEMM_CONJUGATE_A) && ADD_FLAG(GEMM_CONJUGATE_B) && ADD_FLAG(GEMM_TRANSPOSE_A) &&
           ADD_FLAG(GEMM_TRANSPOSE_B) && ADD_FLAG(GEMM_ALLOW_TF32) && ADD_FLAG(GEMM_INT8X4) &&
           PyModule_AddFunctions(module, functions) == 0;
}
