/* The module ferrule._core. Its functions take plain positional arguments; the package gives them
 * NumPy's signatures. */
#include "extension.h"

PyObject *fr_py_import(const char *module, const char *name)
{
    PyObject *imported = PyImport_ImportModule(module);
    if (!imported)
        return NULL;
    PyObject *attribute = PyObject_GetAttrString(imported, name);
    Py_DECREF(imported);
    return attribute;
}

bool fr_py_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static PyTypeObject *shared_type;

/* PyType_FromMetaclass would do this, from Python 3.12 on. The metaclass adds no fields. */
void fr_py_share_with_numpy(PyTypeObject *type)
{
    Py_SET_TYPE(type, (PyTypeObject *)Py_NewRef(shared_type));
}

static bool add_shared_type(PyObject *module)
{
    static PyType_Slot slots[] = {{Py_tp_base, &PyType_Type}, {0}};
    static PyType_Spec spec = {"ferrule._core.Shared", 0, 0, Py_TPFLAGS_DEFAULT, slots};
    return fr_py_add_type(module, &spec, &shared_type);
}

static PyObject *hooks[FR_PY_HOOK_COUNT];

PyObject *fr_py_hook(fr_py_hook_name name)
{
    return hooks[name];
}

static PyObject *set_hooks(PyObject *Py_UNUSED(module), PyObject *functions)
{
    if (PyTuple_GET_SIZE(functions) != FR_PY_HOOK_COUNT)
        return PyErr_Format(PyExc_TypeError, "set_hooks takes %d functions", FR_PY_HOOK_COUNT);
    for (int i = 0; i < FR_PY_HOOK_COUNT; i++)
        Py_XSETREF(hooks[i], Py_NewRef(PyTuple_GET_ITEM(functions, i)));
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"set_hooks", set_hooks, METH_VARARGS, NULL},
    {0},
};

static bool fill_module(PyObject *module)
{
    return add_shared_type(module) && PyModule_AddFunctions(module, functions) == 0 &&
           fr_py_init_callers(module) && fr_py_init_routines(module) &&
           fr_py_init_scalars(module) && fr_py_init_float64(module) && fr_py_init_calls(module) &&
           fr_py_init_operands(module) && fr_py_init_array(module) && fr_py_init_ufuncs(module) &&
           fr_py_init_devices(module) && fr_py_init_queues(module) && fr_py_init_gemm(module) &&
           fr_py_init_code(module) && fr_py_init_boundary(module) && fr_py_init_signals(module) &&
           fr_py_init_streams(module) && fr_py_init_draws(module) && fr_py_init_flatiter(module) &&
           PyModule_AddFunctions(module, fr_py_creation_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_composed_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_custom_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_flat_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_host_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_linalg_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_manipulation_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_method_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_computation_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_statistics_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_convolution_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_einsum_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_profile_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_runtime_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_dlpack_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_file_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_text_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_fft_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_dtype_functions) == 0 &&
           PyModule_AddStringConstant(module, "version", fr_version()) == 0 &&
           PyModule_AddIntConstant(module, "MAX_RANK", FR_MAX_RANK) == 0;
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "ferrule._core",
    .m_doc = "Bindings to the ferrule C library.",
    .m_size = -1,
};

PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
