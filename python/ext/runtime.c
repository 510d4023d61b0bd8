/* Running pending work, seeing it, and the engine's settings. */
#include "extension.h"

static PyObject *sync_arrays(PyObject *Py_UNUSED(module), PyObject *sequence)
{
    FR_PY_ARRAYS arrays = {0};
    if (!fr_py_to_arrays(sequence, &arrays))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_sync(scope, arrays.items, arrays.count));
}

static PyObject *traffic_object(const void *list, Py_ssize_t i)
{
    const fr_traffic *traffic = (const fr_traffic *)list + i;
    return Py_BuildValue("isLNN", traffic->array, fr_dtype_name(traffic->dtype),
                         (long long)traffic->bytes, PyBool_FromLong(traffic->is_write),
                         PyBool_FromLong(traffic->is_result));
}

static PyObject *kernel_object(const void *kernels, Py_ssize_t i)
{
    const fr_kernel_report *kernel = (const fr_kernel_report *)kernels + i;
    return Py_BuildValue("ssLLzN", kernel->form, kernel->operations, (long long)kernel->bytes_read,
                         (long long)kernel->bytes_written, kernel->source,
                         fr_py_tuple_by(traffic_object, kernel->traffic, kernel->traffic_count));
}

PyObject *fr_py_kernels(const fr_explanation *explanation)
{
    return fr_py_tuple_by(kernel_object, explanation->kernels, explanation->count);
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    FR_PY_ARRAYS arrays = {0};
    int with_source;
    fr_explanation explanation;
    if (!PyArg_ParseTuple(arguments, "O&p", fr_py_to_arrays, &arrays, &with_source))
        return NULL;
    fr_scope *scope = fr_py_scope();
    if (fr_explain(scope, arrays.items, arrays.count, with_source, &explanation) != FR_OK)
        return fr_py_raise_scope(scope);
    PyObject *result =
        Py_BuildValue("NL", fr_py_kernels(&explanation), (long long)explanation.temporary_bytes);
    fr_explanation_free(&explanation);
    return result;
}

#define COUNTER(name) #name, (long long)totals.name

static PyObject *counters(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    fr_counters totals = fr_get_counters();
    return Py_BuildValue("{sLsLsLsLsL}", COUNTER(plans_made), COUNTER(kernels_compiled),
                         COUNTER(kernels_launched), COUNTER(native_launches),
                         COUNTER(pending_nodes));
}

/* Change a setting, and give its old value. */
static PyObject *swap_setting(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    long long value;
    int64_t old;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "sL", &name, &value))
        return NULL;
    if (fr_get_setting(name, &old, &error) != FR_OK || fr_set_setting(name, value, &error) != FR_OK)
        return fr_py_raise(&error);
    return PyLong_FromLongLong(old);
}

static PyObject *missing_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    char *lines = NULL;
    fr_error error;
    return fr_list_missing_devices(&lines, &error) == FR_OK ? fr_py_take_text(lines)
                                                            : fr_py_raise(&error);
}

static PyObject *describe_cache(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    fr_cache_report report;
    fr_error error;
    if (fr_cache_describe(&report, &error) != FR_OK)
        return fr_py_raise(&error);
    return Py_BuildValue("NLLL", PyUnicode_DecodeFSDefault(report.folder),
                         (long long)report.kernels, (long long)report.bytes,
                         (long long)report.max_bytes);
}

static PyObject *clear_cache(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    fr_error error;
    return fr_cache_clear(&error) == FR_OK ? Py_NewRef(Py_None) : fr_py_raise(&error);
}

static PyObject *thread_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return PyLong_FromLong(fr_thread_count());
}

PyMethodDef fr_py_runtime_functions[] = {
    {"thread_count", thread_count, METH_NOARGS, NULL},
    {"missing_devices", missing_devices, METH_NOARGS, NULL},
    {"describe_cache", describe_cache, METH_NOARGS, NULL},
    {"clear_cache", clear_cache, METH_NOARGS, NULL},
    {"sync", sync_arrays, METH_O, NULL},
    {"explain", explain, METH_VARARGS, NULL},
    {"counters", counters, METH_NOARGS, NULL},
    {"swap_setting", swap_setting, METH_VARARGS, NULL},
    {0},
};
