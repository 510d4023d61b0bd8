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

static bool fill_module(PyObject *module)
{
    return fr_py_init_calls(module) && fr_py_init_dtypes(module) && fr_py_init_operands(module) &&
           fr_py_init_array(module) && fr_py_init_ufuncs(module) && fr_py_init_devices(module) &&
           fr_py_init_queues(module) && fr_py_init_gemm(module) && fr_py_init_code(module) &&
           PyModule_AddFunctions(module, fr_py_creation_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_custom_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_manipulation_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_computation_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_profile_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_runtime_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_thread_functions) == 0 &&
           PyModule_AddFunctions(module, fr_py_dlpack_functions) == 0 &&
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
