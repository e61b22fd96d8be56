/* A profile travels in a capsule, options as pairs of bytes, and output as bytes. */
#include "python/convert.h"

#define PROFILE_CAPSULE "scopetab.profile"

static void capsule_free(PyObject *capsule) {
    profile_free(PyCapsule_GetPointer(capsule, PROFILE_CAPSULE));
}

PyObject *profile_wrap(Profile *profile) {
    PyObject *capsule = PyCapsule_New(profile, PROFILE_CAPSULE, capsule_free);
    if (!capsule)
        profile_free(profile);
    return capsule;
}

int profile_unwrap(PyObject *object, void *result) {
    const Profile *profile = PyCapsule_GetPointer(object, PROFILE_CAPSULE);
    *(const Profile **)result = profile;
    return profile != NULL;
}

/* The message spells names as keywords are spelled, with underscores. */
static bool unknown_option(const char *name, const Option *own, const char *taken) {
    Error error;
    error_format(&error, "unknown option '%.40s'; the options are:", name);
    for (const Option *option = own; option && option->name; option++)
        if (*option->help && !option_is_listed(option, "output strict"))
            error_format(&error, "%s %s", error.message, option->name);
    for (const Option *option = report_options; option->name; option++)
        if (!taken || option_is_listed(option, taken))
            error_format(&error, "%s %s", error.message, option->name);
    for (char *dash = error.message; (dash = strchr(dash, '-'));)
        *dash = '_';
    return python_fail("OptionError", error.message);
}

bool options_take(PyObject *pairs, const Option *own, void *own_target, ReportOptions *options,
                  const char *taken) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(pairs); i++) {
        const char *name, *value;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "yy", &name, &value))
            return false;
        const Option *option = option_find(own, name);
        void *target = option ? own_target : options;
        if (!option) {
            option = option_find(report_options, name);
            if (!option || (taken && !option_is_listed(option, taken)))
                return unknown_option(name, own, taken);
        }
        Error error;
        if (!option_apply(option, target, value, &error))
            return python_fail("OptionError", error.message);
    }
    return true;
}

bool capture_open(Capture *capture) {
    *capture = (Capture){0};
    capture->stream = open_memstream(&capture->bytes, &capture->size_bytes);
    return capture->stream || PyErr_NoMemory();
}

PyObject *capture_close(Capture *capture, bool wanted) {
    bool whole = !ferror(capture->stream);
    whole = fclose(capture->stream) == 0 && whole;
    PyObject *result = NULL;
    if (wanted)
        result = whole ? PyBytes_FromStringAndSize(capture->bytes, (Py_ssize_t)capture->size_bytes)
                       : PyErr_NoMemory();
    free(capture->bytes);
    return result;
}
