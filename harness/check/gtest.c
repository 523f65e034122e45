#include "check/gtest.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

/* Where a char is signed, the report writes each byte of a name as a character of its own. */
static char *as_spelt(const char *name) {
    g_autoptr(GString) bytes = g_string_new("");
    const char *at = name;
    for (; *at && g_utf8_get_char(at) <= 0xff; at = g_utf8_next_char(at))
        g_string_append_c(bytes, (char)g_utf8_get_char(at));
    return g_strdup(!*at && g_utf8_validate(bytes->str, -1, NULL) ? bytes->str : name);
}

static bool read_report(const char *path, GPtrArray *names) {
    json_t *report = json_load_file(path, 0, NULL), *suite, *test;
    size_t outer, inner;
    json_array_foreach(json_object_get(report, "testsuites"), outer, suite) {
        json_array_foreach(json_object_get(suite, "testsuite"), inner, test) {
            g_autofree char *name =
                g_strjoin(".", json_string_value(json_object_get(suite, "name")),
                          json_string_value(json_object_get(test, "name")), NULL);
            g_ptr_array_add(names, as_spelt(name));
        }
    }
    json_decref(report);
    return names->len;
}

static const char *skip_word(const char *at) {
    while (g_ascii_isalnum(*at) || (unsigned char)*at >= 0x80 || (*at && strchr("_/$-", *at)))
        at++;
    return at;
}

/* A suite's line ends in a dot, and its tests follow, indented. Either may have a comment. The
 * program may print anything else around them. */
static void read_text(const char *text, GPtrArray *names) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    const char *suite = NULL;
    for (char **line = lines; *line; line++) {
        char *comment = strstr(*line, "  # ");
        if (comment)
            *comment = '\0';
        bool indented = g_str_has_prefix(*line, "  ");
        const char *word = *line + (indented ? 2 : 0), *rest = skip_word(word);
        if (rest != word && !indented && strcmp(rest, ".") == 0)
            suite = word;
        else if (rest != word && indented && !*rest && suite)
            g_ptr_array_add(names, g_strconcat(suite, word, NULL));
    }
}

static bool is_set(char **command, const char *flag, const char *variable) {
    const char *value = g_getenv(variable);
    for (size_t length = strlen(flag); *command; command++)
        if (g_str_has_prefix(*command, flag) && strchr("=", (*command)[length]))
            value = (*command)[length] ? *command + length + 1 : "1";
    return value && !strchr("0fF", *value);
}

/* A later flag overrides an earlier one, and the environment. */
static pp_test *make_test(char **command, const char *name) {
    g_autofree char *filter = g_strconcat("--gtest_filter=", name, NULL);
    g_strdelimit(strchr(filter, '='), "-:", '?'); /* a filter has no way to quote these */
    pp_test *test = g_new0(pp_test, 1);
    test->name = g_strdup(name);
    test->command =
        pp_words_joined(command, (const char *[]){filter, "--gtest_repeat=1", "--gtest_color=no",
                                                  "--gtest_output=", NULL});
    test->selects_gtest = test->is_among_others = true;
    test->locks = pp_test_lock("test", name);
    if ((g_str_has_prefix(name, "DISABLED_") || strstr(name, ".DISABLED_") ||
         strstr(name, "/DISABLED_")) &&
        !is_set(command, "--gtest_also_run_disabled_tests", "GTEST_ALSO_RUN_DISABLED_TESTS"))
        test->skipped = "the test is disabled";
    return test;
}

/* The report cannot be confused by what else the program prints, but old releases write none. */
static char *list_names(char **command, GPtrArray *names) {
    g_autofree char *folder = g_dir_make_tmp("poolproof-XXXXXX", NULL);
    g_autofree char *report = g_build_filename(folder ?: "/dev/null", "tests.json", NULL);
    g_autofree char *flag = g_strconcat("--gtest_output=", folder ? "json:" : NULL, report, NULL);
    g_auto(GStrv) lister =
        pp_words_joined(command, (const char *[]){"--gtest_list_tests", flag, NULL});
    char *problem = NULL;
    g_autofree char *text = pp_test_run_lister(NULL, lister, &problem);
    if (text && !read_report(report, names))
        read_text(text, names);
    if (folder) {
        g_unlink(report);
        g_rmdir(folder);
    }
    return problem;
}

char *pp_gtest_list(char **command, GPtrArray *tests) {
    /* With these, a run of one test would pass without running it. */
    g_unsetenv("GTEST_TOTAL_SHARDS");
    g_unsetenv("GTEST_SHARD_INDEX");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    char *problem = list_names(command, names);
    for (unsigned index = 0; index < names->len; index++)
        g_ptr_array_add(tests, make_test(command, names->pdata[index]));
    if (problem || names->len)
        return problem;
    return g_strdup_printf("%s lists no test when given --gtest_list_tests: its filter matches "
                           "none, or it is not a GoogleTest program",
                           command[0]);
}

bool pp_gtest_is_selected(char **command) {
    while (*command && !g_str_has_prefix(*command, "--gtest_filter="))
        command++;
    return *command;
}

char *pp_gtest_repeat_flag(uint64_t times) {
    return g_strdup_printf("--gtest_repeat=%" PRIu64, times);
}

bool pp_gtest_did_repeat(const char *output) {
    const char *summary = strstr(output, "[  PASSED  ]");
    return strstr(output, "Repeating all tests (iteration 2)") ||
           (summary && strstr(summary + 1, "[  PASSED  ]"));
}

/* GoogleTest prints "FILE:LINE: Skipped", and the message on the next line. */
static char *reason_for_skip(const char *output) {
    const char *mark = strstr(output, ": Skipped\n");
    const char *message = mark ? mark + strlen(": Skipped\n") : "";
    int length = g_str_has_prefix(message, "[") ? 0 : (int)strcspn(message, "\n");
    return g_strdup_printf("the test skipped itself%s%.*s", length ? ": " : "", length, message);
}

pp_test_verdict pp_gtest_judge(const char *output, char **reason) {
    if (strstr(output, "[==========] 0 tests from") && !strstr(output, "DISABLED TEST")) {
        *reason = g_strdup("GoogleTest ran no test: none matches its filter");
        return PP_TEST_SKIPPED;
    }
    const char *summary = g_strrstr(output, "[  PASSED  ] "); /* a test may print others */
    bool none_passed = summary && g_str_has_prefix(summary, "[  PASSED  ] 0 tests");
    bool environment_skipped = strstr(output, ": Skipped\n") && !strstr(output, "[ RUN      ]") &&
                               strstr(output, "Global test environment set-up");
    if (!none_passed && !environment_skipped)
        return PP_TEST_PASSED;
    *reason = strstr(output, "[==========] 0 tests from") ? g_strdup("the test is disabled")
                                                          : reason_for_skip(output);
    return PP_TEST_SKIPPED;
}

/* GoogleTest prints "FILE:LINE: Failure", and then explains until its next heading or failure. */
void pp_gtest_explain(const char *output, pp_finding *finding) {
    static const char mark[] = ": Failure\n";
    const int most_lines = 8;
    const char *found = strstr(output, mark), *place = found;
    if (!found)
        return;
    while (place > output && place[-1] != '\n')
        place--;
    const char *text = found + strlen(mark), *end = text;
    for (int lines = 0; lines < most_lines && *end && *end != '[' && *end != '\n'; lines++) {
        size_t length = strcspn(end, "\n");
        if (memmem(end, length + (end[length] == '\n'), mark, strlen(mark)))
            break;
        end += length + (end[length] == '\n');
    }
    g_autofree char *message = g_strchomp(g_strndup(text, (size_t)(end - text)));
    g_autofree char *location = g_strndup(place, (size_t)(found - place));
    if (*message)
        g_strlcpy(finding->message, message, sizeof finding->message);
    if (strcmp(location, "unknown file") != 0)
        g_strlcpy(finding->location, location, sizeof finding->location);
}
