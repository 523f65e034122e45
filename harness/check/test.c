#include "check/test.h"

#include "text/name_hash.h"

#include <errno.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

char **pp_words_joined(char **first, const char *const *second) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (; *first; first++)
        g_strv_builder_add(words, *first);
    for (; *second; second++)
        g_strv_builder_add(words, *second);
    return g_strv_builder_end(words);
}

uint64_t pp_test_lock(const char *space, const char *name) {
    uint64_t hash = pp_name_hash(space, strlen(space)) + pp_name_hash(name, strlen(name));
    return UINT64_C(1) << hash % 64;
}

static char **modify(char **variables, char **unmodified, const char *modification) {
    g_auto(GStrv) parts = g_strsplit(modification, "=", 2);
    g_auto(GStrv) action = g_strsplit(parts[0] && parts[1] ? parts[1] : "", ":", 2);
    if (!action[0] || !action[1])
        return variables;
    const char *name = parts[0], *operation = action[0], *value = action[1];
    const char *old = g_environ_getenv(variables, name);
    if (strcmp(operation, "reset") == 0)
        value = g_environ_getenv(unmodified, name);
    if (!value || strcmp(operation, "unset") == 0)
        return g_environ_unsetenv(variables, name);
    const char *joint = g_str_has_prefix(operation, "path_list")    ? ":"
                        : g_str_has_prefix(operation, "cmake_list") ? ";"
                                                                    : "";
    g_autofree char *whole =
        !old || !*old                             ? g_strdup(value)
        : g_str_has_suffix(operation, "_append")  ? g_strconcat(old, joint, value, NULL)
        : g_str_has_suffix(operation, "_prepend") ? g_strconcat(value, joint, old, NULL)
                                                  : g_strdup(value);
    return g_environ_setenv(variables, name, whole, true);
}

/* The run's choice of drivers is the first folder of this list. It must stay so, unless the test
 * itself chooses among Poolproof's. */
static char **keep_drivers_first(char **variables) {
    static const char name[] = "LD_LIBRARY_PATH";
    const char *given = g_getenv(name) ?: "", *now = g_environ_getenv(variables, name) ?: "";
    g_autofree char *chosen = g_strndup(given, strcspn(given, ":"));
    g_autofree char *home = g_path_get_dirname(chosen);
    if (!*chosen || g_str_has_prefix(now, home))
        return variables;
    g_autofree char *list = g_strjoin(":", chosen, *now ? now : NULL, NULL);
    return g_environ_setenv(variables, name, list, true);
}

char **pp_test_environment(const pp_test *test) {
    char **variables = g_get_environ();
    for (char **each = test->environment; each && *each; each++) {
        g_auto(GStrv) parts = g_strsplit(*each, "=", 2);
        if (parts[0] && *parts[0])
            variables = parts[1] ? g_environ_setenv(variables, parts[0], parts[1], true)
                                 : g_environ_unsetenv(variables, parts[0]);
    }
    g_auto(GStrv) unmodified = g_strdupv(variables);
    for (char **each = test->modifications; each && *each; each++)
        variables = modify(variables, unmodified, *each);
    return keep_drivers_first(variables);
}

char *pp_test_find_program(const pp_test *test) {
    const char *name = test->command[0];
    errno = ENOENT;
    if (!strchr(name, '/'))
        return g_find_program_in_path(name);
    g_autofree char *path =
        *name == '/' ? g_strdup(name) : g_build_filename(test->folder ?: ".", name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        errno = EISDIR;
    else if (access(path, X_OK) == 0)
        return g_steal_pointer(&path);
    return NULL;
}

bool pp_test_has_patterns(const pp_test *test) {
    return test->pass_patterns || test->fail_patterns || test->skip_patterns;
}

/* In CMake's patterns braces are plain, and a backslash only takes a character's meaning away. */
static char *as_posix(const char *pattern) {
    GString *text = g_string_new("");
    for (const char *at = pattern; *at; at++) {
        if (*at == '[') {
            const char *first = at + 1 + (at[1] == '^');
            const char *end = *first ? strchr(first + 1, ']') : NULL;
            g_string_append_len(text, at, end ? end - at + 1 : 1);
            at = end ? end : at;
            continue;
        }
        bool quoted = *at == '\\' && at[1];
        at += quoted;
        if (strchr(quoted ? "^$.[()|*+?\\{" : "{", *at))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at);
    }
    return g_string_free(text, false);
}

static const char *first_match(char **patterns, const char *output) {
    for (; patterns && *patterns; patterns++) {
        g_autofree char *posix = as_posix(*patterns);
        regex_t compiled;
        if (regcomp(&compiled, posix, REG_EXTENDED | REG_NOSUB) != 0)
            continue;
        bool matches = regexec(&compiled, output, 0, NULL, 0) == 0;
        regfree(&compiled);
        if (matches)
            return *patterns;
    }
    return NULL;
}

static char *find_failure(const pp_test *test, int status, const char *output) {
    const char *pattern = first_match(test->fail_patterns, output);
    if (pattern)
        return g_strdup_printf("its output matches the FAIL_REGULAR_EXPRESSION '%s'", pattern);
    if (!test->pass_patterns)
        return status ? g_strdup_printf("exited with status %d", status) : NULL;
    return first_match(test->pass_patterns, output)
               ? NULL
               : g_strdup_printf("its output does not match the PASS_REGULAR_EXPRESSION '%s'%s",
                                 test->pass_patterns[0],
                                 test->pass_patterns[1] ? ", or any other" : "");
}

pp_test_verdict pp_test_judge(const pp_test *test, int status, const char *output, char **reason) {
    const char *pattern = first_match(test->skip_patterns, output);
    if (pattern || (status && status == test->skip_status)) {
        *reason = pattern ? g_strdup("its output matches its SKIP_REGULAR_EXPRESSION")
                          : g_strdup_printf("exited with its SKIP_RETURN_CODE, %d", status);
        return PP_TEST_SKIPPED;
    }
    g_autofree char *failure = find_failure(test, status, output);
    if (!failure == !test->will_fail)
        return PP_TEST_PASSED;
    *reason =
        failure ? g_steal_pointer(&failure) : g_strdup("passed, though it is set to WILL_FAIL");
    return PP_TEST_FAILED;
}

char *pp_test_run_lister(const char *folder, char **command, char **problem) {
    const size_t shown = 2048;
    g_autofree char *output = NULL, *errors = NULL, *line = g_strjoinv(" ", command);
    g_autoptr(GError) error = NULL;
    int status;
    if (g_spawn_sync(folder, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &errors,
                     &status, &error) &&
        status == 0)
        return g_steal_pointer(&output);
    g_autofree char *printed = g_strchomp(g_strconcat(output ?: "", errors ?: "", NULL));
    size_t length = strlen(printed);
    *problem = g_strdup_printf(
        "cannot list the tests with `%s`: %s%s%s", line, error ? error->message : "it failed",
        length ? "\nIt printed:\n" : "", printed + (length > shown ? length - shown : 0));
    return NULL;
}
