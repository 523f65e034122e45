#include "reports/frame.h"

#include "reports/fields.h"
#include "reports/memory.h"

#include <glib.h>
#include <inttypes.h>

#define OPERATOR "operator"

static bool begins_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        if (g_str_has_prefix(text, *prefixes))
            return true;
    }
    return false;
}

bool pp_frame_is_harness(const json_t *frame) {
    static const char *const modules[] = {"poolproof-worker",
                                          "libpoolproof-probe",
                                          "libpoolproof-simulator",
                                          "libpoolproof-tap",
                                          "liblua",
                                          NULL};
    return begins_with_any(pp_field_text(frame, "module"), modules);
}

bool pp_frame_is_c_library(const json_t *frame) {
    static const char *const modules[] = {"libc.so", "libasan.so", "libtsan.so", NULL};
    return begins_with_any(pp_field_text(frame, "module"), modules) ||
           pp_field_is(frame, "function", "_start");
}

/* Returns where an operator's symbol ends. It may be made of brackets. */
static const char *skip_operator(const char *at) {
    at += strlen(OPERATOR);
    return g_str_has_prefix(at, "()") ? at + strlen("()") : at + strspn(at, "<>=!+-*/%&|^[]");
}

/* Returns the scopes and the name of a function, as in "ns", "Class", "method". */
static GStrv name_parts(const json_t *frame) {
    g_autoptr(GString) name = g_string_new("");
    bool has_parameters = false;
    int depth = 0;
    for (const char *at = pp_field_text(frame, "function"); *at;) {
        bool at_start = !name->len || name->str[name->len - 1] == ':';
        if (!depth && at_start && g_str_has_prefix(at, OPERATOR)) {
            const char *end = skip_operator(at);
            g_string_append_len(name, at, end - at);
            at = end + (*end == ' ');
            continue;
        }
        char letter = *at++;
        if (strchr("<([{", letter)) {
            has_parameters |= !depth++ && letter == '(' && !at_start;
        } else if (strchr(">)]}", letter)) {
            depth -= depth > 0;
        } else if (depth) {
            continue;
        } else if (letter == '.') { /* a clone, as in "grow.part.0" */
            break;
        } else if (letter == ' ' && has_parameters) { /* "const", perhaps before an inner scope */
            at += strcspn(at, ":");
        } else if (letter == ' ') { /* that was the return type */
            g_string_truncate(name, 0);
        } else {
            g_string_append_c(name, letter);
        }
    }
    /* What stood in brackets alone, such as an anonymous namespace, has left an empty scope. */
    while (g_string_replace(name, "::::", "::", 0))
        continue;
    return g_strsplit(name->str + strspn(name->str, ":"), "::", 0);
}

bool pp_frame_is_run_time(const json_t *frame) {
    static const char *const modules[] = {"libstdc++", "libc++", "libgcc_s", "ld-linux", NULL};
    static const char *const mangled[] = {"_ZSt", "_ZNSt", "_ZNKSt", NULL};
    g_auto(GStrv) parts = name_parts(frame);
    return begins_with_any(pp_field_text(frame, "module"), modules) ||
           strstr(pp_field_text(frame, "file"), "/c++/") ||
           begins_with_any(pp_field_text(frame, "function"), mangled) ||
           g_strcmp0(parts[0], "std") == 0 || g_strcmp0(parts[0], "__gnu_cxx") == 0;
}

bool pp_frame_is_driver(const json_t *frame) {
    static const char *const modules[] = {"libcuda.so", "libcudart.so", "libze_", NULL};
    return begins_with_any(pp_field_text(frame, "module"), modules);
}

bool pp_frame_is_under_test(const json_t *frame) {
    return !pp_frame_is_harness(frame) && !pp_frame_is_c_library(frame) &&
           !pp_frame_is_driver(frame) && !pp_frame_is_run_time(frame);
}

static char *describe(const json_t *frame, const char *function) {
    const char *file = pp_field_text(frame, "file"), *module = pp_field_text(frame, "module");
    if (*file)
        return pp_format("%s (%s:%" PRIu64 ")", *function ? function : "?", basename(file),
                         pp_field_count(frame, "line"));
    if (*function)
        return pp_format("%s (%s)", function, module);
    return pp_format("%s%s0x%" PRIx64, module, *module ? "+" : "", pp_field_count(frame, "offset"));
}

char *pp_describe_frame(const json_t *frame) {
    return describe(frame, pp_field_text(frame, "function"));
}

char *pp_describe_frame_briefly(const json_t *frame) {
    g_auto(GStrv) parts = name_parts(frame);
    g_autofree char *function = g_strjoinv("::", parts);
    return describe(frame, function);
}

/* Returns how many parts are left without the calls of lambdas and functors, and at least one. */
static size_t count_named_parts(char **parts) {
    size_t count = g_strv_length(parts);
    while (count > 1 && strcmp(parts[count - 1], OPERATOR "()") == 0)
        count--;
    return count;
}

/* A lambda of a test is the test's own code, where its callers serve every test alike. */
char *pp_frame_bare_name(const json_t *frame) {
    g_auto(GStrv) parts = name_parts(frame);
    if (!parts[0])
        return pp_copy("");
    const char *last = parts[g_strv_length(parts) - 1],
               *named = parts[count_named_parts(parts) - 1];
    bool of_test = strcmp(named, "TestBody") == 0 || strcmp(named, "main") == 0;
    return pp_copy(of_test ? named : strcmp(last, OPERATOR "()") == 0 ? "" : last);
}

static char *unnamed(const json_t *frame) {
    const char *module = pp_field_text(frame, "module");
    const char *key = json_object_get(frame, "start") ? "start" : "offset";
    /* An address outside any module differs from run to run. */
    if (!*module)
        return pp_copy("unknown-code");
    return pp_format("%.*s+0x%" PRIx64, (int)strcspn(module, "."), module,
                     pp_field_count(frame, key));
}

char *pp_frame_lasting_name(const json_t *frame) {
    g_auto(GStrv) parts = name_parts(frame);
    size_t count = count_named_parts(parts);
    if (!count)
        return unnamed(frame);
    /* Debug information gives an inlined function no scope. GoogleTest's all have one name. */
    if (json_object_get(frame, "file") && strcmp(parts[count - 1], "TestBody") != 0)
        return pp_format("%s@%s", parts[count - 1], basename(pp_field_text(frame, "file")));
    if (count > 1)
        return pp_format("%s::%s", parts[count - 2], parts[count - 1]);
    return pp_copy(parts[count - 1]);
}
