/* The lists of allocating functions and operators. */
#include "view/analysis/allocators.h"

#include <fnmatch.h>
#include <string.h>

#include "base/demangle.h"

/* Patterns for a function's name without its return type and parameters. */
static const char *const functions[] = {
    /* C++ and Rust: the standard library's containers, and what they call. */
    "std::*", "__gnu_cxx::*", "alloc::*", "core::*", "hashbrown::*", "__rust*", "__rdl_*",
    /* The C library. */
    "strdup", "strndup", "__strdup", "__strndup", "wcsdup", "*asprintf", "*asprintf_chk",
    "*asprintf_internal", "getdelim", "__getdelim", "getline", "reallocarray",
    /* Wrappers that many programs share. */
    "x[mc]alloc", "xrealloc", "xstrdup", "xstrndup", "xmemdup", "g_malloc*", "g_realloc*",
    "g_strdup*", "_PyMem_*", "PyMem_*", "_PyObject_[MC]alloc", "_PyObject_Realloc",
    "PyObject_[MC]alloc", "PyObject_Realloc", "CRYPTO_[mz]alloc", "CRYPTO_realloc",
    "c10::alloc_cpu", "c10::*Allocator::*"};

/* Rust names a trait's method "<TYPE as TRAIT>::METHOD". */
static const char *const whole_names[] = {"operator new*",    "<alloc::*",     "<std::*",
                                          "<core::*",         "<hashbrown::*", "<* as alloc::*",
                                          "<*GlobalAlloc>::*"};

/* For code that has no symbol, or was inlined under its bare name. */
static const char *const libraries[] = {"libstdc++.so*", "libc++.so*", "libc++abi.so*"};
static const char *const files[] = {"*/include/c++/*", "/rustc/*"};

static const char *const operators[] = {"aten::empty*", "aten::new_empty*", "aten::resize_*",
                                        "aten::_resize_output*"};

static bool fits_any(const char *text, const char *const *patterns, size_t count) {
    for (size_t at = 0; at < count; at++)
        if (fnmatch(patterns[at], text, 0) == 0)
            return true;
    return false;
}

#define FITS(text, patterns) fits_any(text, patterns, COUNT_OF(patterns))

bool frame_is_allocator(const StackFrame *frame) {
    char bare[256];
    function_bare_name(frame->name, bare, sizeof bare);
    return FITS(bare, functions) || FITS(frame->name, whole_names) ||
           FITS(frame->library, libraries) || FITS(frame->file, files);
}

bool operator_is_allocator(const char *name) {
    return FITS(name, operators);
}
