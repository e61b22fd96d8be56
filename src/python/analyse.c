/* scopetab._analyse: reading profiles and traces, and reporting on them. It holds no recorder.
 *
 * Each function lets go of the GIL while it works. A profile may be used by one thread at a time,
 * which the package's classes see to. */
#include "python/convert.h"

#include "base/os/file.h"
#include "import/import.h"
#include "model/file/sctab.h"
#include "model/merge.h"
#include "request/diff.h"
#include "write/explain.h"

static PyObject *load(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *paths;
    int events, pytorch;
    if (!PyArg_ParseTuple(arguments, "O!pp", &PyTuple_Type, &paths, &events, &pytorch))
        return NULL;
    size_t count = (size_t)PyTuple_Size(paths);
    char **texts = calloc(count + 1, sizeof *texts);
    if (!texts)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        texts[i] = PyBytes_AsString(PyTuple_GetItem(paths, (Py_ssize_t)i));
        if (!texts[i]) {
            free(texts);
            return NULL;
        }
    }
    Error error;
    ImportOptions options = {.events = events, .pytorch_rules = pytorch};
    PyThreadState *thread = PyEval_SaveThread();
    Profile *profile = import_paths(texts, count, &options, &error);
    PyEval_RestoreThread(thread);
    free(texts);
    return profile ? profile_wrap(profile) : python_fail("FileError", error.message);
}

/* Joins the bytes of .sctab files, which are sessions of one process, oldest first. */
static PyObject *decode(PyObject *module, PyObject *files) {
    (void)module;
    Profile *sum = NULL;
    Error error = {"there is nothing to decode"};
    bool ok = true;
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(files); i++) {
        char *bytes;
        Py_ssize_t size_bytes;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(files, i), &bytes, &size_bytes) != 0)
            break;
        PyThreadState *thread = PyEval_SaveThread();
        Profile *part = profile_decode((const uint8_t *)bytes, (size_t)size_bytes, true, &error);
        ok = part != NULL;
        if (!sum) {
            sum = part;
        } else if (part) {
            bool continues = sum->processes.count == 1 && part->processes.count == 1;
            ok = (continues ? profile_continue : profile_merge)(sum, part, &error);
            profile_free(part);
        }
        PyEval_RestoreThread(thread);
    }
    if (ok && sum && !PyErr_Occurred())
        return profile_wrap(sum);
    profile_free(sum);
    return PyErr_Occurred() ? NULL : python_fail("Error", error.message);
}

/* What one call writes, and where. */
typedef struct Job {
    const Profile *profile;
    ReportOptions options;
    const char *path; /* NULL to return the bytes */
    bool misused;     /* it failed over its options, not over the output */
    Error error;
} Job;

typedef bool JobWriter(Job *job, FILE *out);

static bool report_job(Job *job, FILE *out) {
    Report report;
    job->misused = !report_build(&report, job->profile, &job->options, &job->error);
    bool ok = !job->misused && report_write(&report, out, &job->error);
    report_free(&report);
    return ok;
}

static bool explain_job(Job *job, FILE *out) {
    job->misused = !explain_write(job->profile, &job->options, NULL, out, &job->error);
    return !job->misused;
}

static bool encode_job(Job *job, FILE *out) {
    Report report = {.options = &job->options, .profile = job->profile};
    job->misused = !report_narrow(&report, &job->error);
    bool ok = !job->misused && profile_encode(report.profile, out, &job->error);
    report_free(&report);
    return ok;
}

static PyObject *job_fail(const Job *job) {
    return python_fail(job->misused ? "OptionError" : "FileError", job->error.message);
}

static PyObject *job_to_file(Job *job, JobWriter *write) {
    OutputFile output = {0};
    PyThreadState *thread = PyEval_SaveThread();
    bool ok = output_open(&output, job->path, &job->error) && write(job, output.stream) &&
              output_commit(&output, &job->error);
    output_discard(&output);
    PyEval_RestoreThread(thread);
    return ok ? Py_NewRef(Py_None) : job_fail(job);
}

static PyObject *job_to_bytes(Job *job, JobWriter *write) {
    Capture capture;
    if (!capture_open(&capture))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    bool ok = write(job, capture.stream);
    PyEval_RestoreThread(thread);
    PyObject *bytes = capture_close(&capture, ok);
    return ok ? bytes : job_fail(job);
}

/* The widths that key_averages().table() takes. */
static const Option pytorch_options[] = {
    {"max-name-column-width", "N", "",
     OPTION_FIELD(ReportOptions, pytorch_name_width, option_count)},
    {"max-shapes-column-width", "N", "",
     OPTION_FIELD(ReportOptions, pytorch_shapes_width, option_count)},
    {"max-src-column-width", "N", "",
     OPTION_FIELD(ReportOptions, pytorch_stack_width, option_count)},
    {0},
};

/* The arguments are a profile, its options and, to write a file, the path. */
static PyObject *job_run(PyObject *arguments, JobWriter *write) {
    Job job = {.options = {.warnings_in_footer = true}};
    PyObject *options;
    if (!PyArg_ParseTuple(arguments, "O&O!|y", profile_unwrap, &job.profile, &PyTuple_Type,
                          &options, &job.path) ||
        !options_take(options, pytorch_options, &job.options, &job.options, NULL))
        return NULL;
    if (!report_resolve(&job.options, &job.error))
        return python_fail("OptionError", job.error.message);
    return job.path ? job_to_file(&job, write) : job_to_bytes(&job, write);
}

static PyObject *report(PyObject *module, PyObject *arguments) {
    (void)module;
    return job_run(arguments, report_job);
}

static PyObject *explain(PyObject *module, PyObject *arguments) {
    (void)module;
    return job_run(arguments, explain_job);
}

static PyObject *encode(PyObject *module, PyObject *arguments) {
    (void)module;
    return job_run(arguments, encode_job);
}

/* A side is a tuple of paths, as bytes, and profiles. */
static bool side_add(DiffRequest *request, Side side, PyObject *runs) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(runs); i++) {
        PyObject *run = PyTuple_GetItem(runs, i);
        const Profile *profile = NULL;
        const char *path = PyBytes_Check(run) ? PyBytes_AsString(run) : NULL;
        if (!path && !profile_unwrap(run, &profile))
            return false;
        Error error;
        PyThreadState *thread = PyEval_SaveThread();
        bool ok = path ? diff_add_path(request, side, path, &error)
                       : diff_add_profile(request, side, profile, &error);
        PyEval_RestoreThread(thread);
        if (!ok)
            return python_fail(path ? "FileError" : "OptionError", error.message);
    }
    return true;
}

static PyObject *comparison_bytes(DiffRequest *request) {
    Capture capture;
    if (!capture_open(&capture))
        return NULL;
    Report report;
    Error error;
    PyThreadState *thread = PyEval_SaveThread();
    bool ok =
        diff_report(request, &report, &error) && report_write(&report, capture.stream, &error);
    PyEval_RestoreThread(thread);
    PyObject *bytes = capture_close(&capture, ok);
    PyObject *result = !ok     ? python_fail("OptionError", error.message)
                       : bytes ? Py_BuildValue("Nz", bytes, request->gate.found)
                               : NULL;
    report_free(&report);
    return result;
}

/* Gives the output, and the names of the regressions or None. */
static PyObject *diff(PyObject *module, PyObject *arguments) {
    (void)module;
    DiffRequest request = DIFF_REQUEST_INIT;
    PyObject *before, *after, *options;
    Error error;
    request.options.warnings_in_footer = true;
    if (!PyArg_ParseTuple(arguments, "O!O!O!", &PyTuple_Type, &before, &PyTuple_Type, &after,
                          &PyTuple_Type, &options) ||
        !options_take(options, diff_options, &request, &request.options, DIFF_REPORT_OPTIONS))
        return NULL;
    if (request.output || request.strict)
        return python_fail("OptionError", "output and strict are options of the command only");
    if (!diff_resolve(&request, &error))
        return python_fail("OptionError", error.message);
    bool read = side_add(&request, SIDE_BEFORE, before) && side_add(&request, SIDE_AFTER, after);
    PyObject *result = read ? comparison_bytes(&request) : NULL;
    diff_free(&request);
    return result;
}

static PyObject *format_of(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    ReportOptions options = {0};
    format_follow_path(&options, path);
    return Py_BuildValue("z", options.format);
}

static PyObject *has_timeline(PyObject *module, PyObject *capsule) {
    (void)module;
    const Profile *profile;
    return profile_unwrap(capsule, &profile) ? PyBool_FromLong(profile->timeline.kept) : NULL;
}

static PyMethodDef functions[] = {
    {"load", load, METH_VARARGS, NULL},
    {"decode", decode, METH_O, NULL},
    {"encode", encode, METH_VARARGS, NULL},
    {"report", report, METH_VARARGS, NULL},
    {"explain", explain, METH_VARARGS, NULL},
    {"diff", diff, METH_VARARGS, NULL},
    {"format_of", format_of, METH_VARARGS, NULL},
    {"has_timeline", has_timeline, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "scopetab._analyse",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__analyse(void) {
    return PyModule_Create(&definition);
}
