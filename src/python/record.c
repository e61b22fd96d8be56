/* scopetab._record: scopes, steps and blocks, over libscopetab's public functions.
 *
 * It links the shared library, so that a process has one recorder, whether `scopetab run`, this
 * module or a C extension of the program's loaded it first. */
#include "python/python.h"

#include <dlfcn.h>
#include <scopetab/scopetab.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "python/scope.h"

#define BLOCK_CAPSULE "scopetab.block"

static PyObject *step(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    sctab_step();
    Py_RETURN_NONE;
}

static PyObject *mark(PyObject *module, PyObject *name) {
    (void)module;
    const char *text = scope_name_text(name);
    if (!text)
        return NULL;
    sctab_mark(text);
    Py_RETURN_NONE;
}

static PyObject *span_begin(PyObject *module, PyObject *name) {
    (void)module;
    const char *text = scope_name_text(name);
    if (!text)
        return NULL;
    sctab_async span = sctab_async_begin(text);
    return Py_BuildValue("KK", (unsigned long long)span.opaque[0],
                         (unsigned long long)span.opaque[1]);
}

static PyObject *span_end(PyObject *module, PyObject *arguments) {
    (void)module;
    unsigned long long first, second;
    if (!PyArg_ParseTuple(arguments, "(KK)", &first, &second))
        return NULL;
    sctab_async_end((sctab_async){{first, second}});
    Py_RETURN_NONE;
}

static PyObject *cause_here(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyLong_FromUnsignedLongLong(sctab_cause_here().opaque);
}

static PyObject *begin_for(PyObject *module, PyObject *arguments) {
    (void)module;
    unsigned long long cause;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "Ks", &cause, &name))
        return NULL;
    return PyLong_FromUnsignedLongLong(sctab_scope_begin_for((sctab_cause){cause}, name));
}

static PyObject *end(PyObject *module, PyObject *arguments) {
    (void)module;
    unsigned long long token;
    if (!PyArg_ParseTuple(arguments, "K", &token))
        return NULL;
    sctab_scope_end(token);
    Py_RETURN_NONE;
}

static PyObject *has_cuda_driver(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyBool_FromLong(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != NULL);
}

/* The GIL is held throughout: the PyTorch and Python sources call into the interpreter. */
static PyObject *block_begin(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *options;
    if (!PyArg_ParseTuple(arguments, "s", &options))
        return NULL;
    sctab_block *block = sctab_block_begin(options);
    return block ? PyCapsule_New(block, BLOCK_CAPSULE, NULL)
                 : python_fail("OptionError", sctab_error());
}

static PyObject *file_bytes(int file) {
    struct stat facts;
    void *bytes = fstat(file, &facts) == 0
                      ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return PyErr_SetFromErrno(PyExc_OSError);
    PyObject *result = PyBytes_FromStringAndSize(bytes, facts.st_size);
    munmap(bytes, (size_t)facts.st_size);
    return result;
}

/* A profile leaves as the bytes of a .sctab file, since the library may be of another release than
 * the package, as under another release's `scopetab run`. */
static PyObject *profile_bytes(const sctab_profile *profile) {
    int file = memfd_create("scopetab", MFD_CLOEXEC);
    if (file < 0)
        return PyErr_SetFromErrno(PyExc_OSError);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    PyThreadState *thread = PyEval_SaveThread();
    int status = sctab_save(profile, path);
    PyEval_RestoreThread(thread);
    PyObject *result = status == 0 ? file_bytes(file) : python_fail("Error", sctab_error());
    close(file);
    return result;
}

static PyObject *block_end(PyObject *module, PyObject *capsule) {
    (void)module;
    sctab_block *block = PyCapsule_GetPointer(capsule, BLOCK_CAPSULE);
    /* The new name keeps a second call from freeing the block again. */
    if (!block || PyCapsule_SetName(capsule, "scopetab.ended_block") != 0)
        return NULL;
    sctab_profile *profile = sctab_block_end(block);
    PyObject *result = profile ? profile_bytes(profile) : python_fail("Error", sctab_error());
    sctab_profile_free(profile);
    return result;
}

static PyMethodDef functions[] = {
    {"scope", scope_get, METH_O,
     "scope(name, /)\n--\n\n"
     "A named scope: use it in `with` or `async with`, or as a decorator.\n\n"
     "In a coroutine that awaits inside the scope, write `async with`. Other tasks run\n"
     "meanwhile, so that gives a row with calls and a total, and no self time."},
    {"step", step, METH_NOARGS, "step()\n--\n\nEnds a step and begins the next."},
    {"mark", mark, METH_O,
     "mark(name, /)\n--\n\nRecords an instant: a row with calls and no time."},
    {"span_begin", span_begin, METH_O, NULL},
    {"span_end", span_end, METH_VARARGS, NULL},
    {"cause_here", cause_here, METH_NOARGS, NULL},
    {"begin_for", begin_for, METH_VARARGS, NULL},
    {"end", end, METH_VARARGS, NULL},
    {"has_cuda_driver", has_cuda_driver, METH_NOARGS, NULL},
    {"block_begin", block_begin, METH_VARARGS, NULL},
    {"block_end", block_end, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "scopetab._record", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__record(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (!scope_type_add(module) ||
                   PyModule_AddStringConstant(module, "version", SCOPETAB_VERSION) != 0))
        Py_CLEAR(module);
    return module;
}
