/* Each test carries the setup and cleanup tests of its fixtures with it. So it can be filtered,
 * sharded, resumed and replayed alone, and a server that a setup starts lasts for as long as it. */
#include "check/ctest.h"

#include "check/gtest.h"

#include <jansson.h>
#include <string.h>

typedef struct entry {
    pp_test *test;
    char **depends, **requires, **sets_up, **cleans_up;
    bool placed;
} entry;

typedef struct suite {
    entry *entries;
    size_t count;
    GHashTable *by_name;
} suite;

static json_t *property(const json_t *test, const char *name) {
    json_t *each;
    size_t index;
    json_array_foreach(json_object_get(test, "properties"), index, each) {
        if (g_strcmp0(json_string_value(json_object_get(each, "name")), name) == 0)
            return json_object_get(each, "value");
    }
    return NULL;
}

/* Null if there are none. */
static char **to_words(const json_t *array) {
    size_t count = json_array_size(array);
    char **words = count ? g_new0(char *, count + 1) : NULL;
    for (size_t index = 0; index < count; index++)
        words[index] = g_strdup(json_string_value(json_array_get(array, index)) ?: "");
    return words;
}

static char **words_of(const json_t *test, const char *name) {
    return to_words(property(test, name));
}

static uint64_t locks_of(const char *space, char **names) {
    uint64_t locks = 0;
    for (; names && *names; names++)
        locks |= pp_test_lock(space, *names);
    return locks;
}

static entry read_entry(const json_t *listed) {
    pp_test *test = g_new(pp_test, 1);
    *test = (pp_test){
        .name = g_strdup(json_string_value(json_object_get(listed, "name")) ?: ""),
        .command = to_words(json_object_get(listed, "command")),
        .folder = g_strdup(json_string_value(property(listed, "WORKING_DIRECTORY"))),
        .environment = words_of(listed, "ENVIRONMENT"),
        .modifications = words_of(listed, "ENVIRONMENT_MODIFICATION"),
        .labels = words_of(listed, "LABELS"),
        .timeout = json_number_value(property(listed, "TIMEOUT")),
        .skipped = json_is_true(property(listed, "DISABLED")) ? "the test is disabled" : NULL,
        .is_among_others = true,
        .will_fail = json_is_true(property(listed, "WILL_FAIL")),
        .skip_status = (int)json_integer_value(property(listed, "SKIP_RETURN_CODE")),
        .pass_patterns = words_of(listed, "PASS_REGULAR_EXPRESSION"),
        .fail_patterns = words_of(listed, "FAIL_REGULAR_EXPRESSION"),
        .skip_patterns = words_of(listed, "SKIP_REGULAR_EXPRESSION"),
        .required_files = words_of(listed, "REQUIRED_FILES"),
    };
    if (test->command)
        test->selects_gtest = pp_gtest_is_selected(test->command);
    else
        test->broken = g_strdup("CTest finds no program for it: build it, or name its "
                                "configuration after the folder, as in `-- -C Debug`");
    entry made = {test,
                  words_of(listed, "DEPENDS"),
                  words_of(listed, "FIXTURES_REQUIRED"),
                  words_of(listed, "FIXTURES_SETUP"),
                  words_of(listed, "FIXTURES_CLEANUP"),
                  false};
    test->resources = words_of(listed, "RESOURCE_LOCK");
    test->locks = json_is_true(property(listed, "RUN_SERIAL"))
                      ? UINT64_MAX
                      : pp_test_lock("test", test->name) | locks_of("test", made.depends) |
                            locks_of("resource", test->resources);
    return made;
}

static bool share_a_word(char **one, char **other) {
    for (; one && other && *one; one++)
        if (g_strv_contains((const char *const *)other, *one))
            return true;
    return false;
}

static bool needs_setup(const entry *user, const entry *setup) {
    return share_a_word(user->requires, setup->sets_up) ||
           share_a_word(user->cleans_up, setup->sets_up);
}

/* A cleanup would undo whatever such a test had left for the one that depends on it. */
static bool prepares(const entry *earlier, const entry *user) {
    return needs_setup(user, earlier) ||
           (user->depends && !user->cleans_up &&
            g_strv_contains((const char *const *)user->depends, earlier->test->name) &&
            (share_a_word(user->requires, earlier->requires) ||
             share_a_word(user->sets_up, earlier->sets_up)));
}

/* Adds what `user` needs, and then itself. `seen` guards against a cycle. */
static void gather(const suite *all, const entry *user, GHashTable *seen, GPtrArray *needed) {
    if (!g_hash_table_add(seen, (void *)user))
        return;
    for (const entry *each = all->entries; each < all->entries + all->count; each++)
        if (!each->test->skipped && prepares(each, user))
            gather(all, each, seen, needed);
    g_ptr_array_add(needed, (void *)user);
}

static void attach_fixtures(const suite *all, const entry *user) {
    if (!user->requires && !user->sets_up && !user->cleans_up)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    gather(all, user, seen, needed);
    pp_test *test = user->test;
    test->before = g_ptr_array_new();
    test->after = g_ptr_array_new();
    for (unsigned index = needed->len; index-- > 0;) {
        const entry *step = needed->pdata[index];
        test->locks |= locks_of("fixture", step->requires) | locks_of("fixture", step->sets_up) |
                       locks_of("fixture", step->cleans_up) | step->test->locks;
        if (step != user)
            g_ptr_array_insert(test->before, 0, step->test);
        for (const entry *each = all->entries; each < all->entries + all->count; each++)
            if ((share_a_word(each->cleans_up, step->sets_up) ||
                 share_a_word(each->cleans_up, step->requires)) &&
                !each->test->skipped && g_hash_table_add(seen, (void *)each))
                g_ptr_array_add(test->after, each->test);
    }
}

static void place(const suite *all, entry *next, GPtrArray *tests) {
    if (!next || next->placed)
        return;
    next->placed = true;
    for (char **name = next->depends; name && *name; name++)
        place(all, g_hash_table_lookup(all->by_name, *name), tests);
    g_ptr_array_add(tests, next->test);
}

/* Tests in different folders may share a name, as they do when two programs have one source. */
static void number_namesakes(const suite *all) {
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (const entry *each = all->entries; each < all->entries + all->count; each++) {
        char *name = each->test->name;
        unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, name)) + 1;
        g_hash_table_insert(uses, name, GUINT_TO_POINTER(use));
        if (use > 1) {
            each->test->name = g_strdup_printf("%s (%u)", name, use);
            g_free(name);
        }
    }
}

static void read_suite(const json_t *listed, GPtrArray *tests) {
    entry *entries = g_new(entry, json_array_size(listed));
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    suite all = {entries, json_array_size(listed), by_name};
    for (size_t index = 0; index < all.count; index++) {
        entries[index] = read_entry(json_array_get(listed, index));
        g_hash_table_insert(by_name, entries[index].test->name, &entries[index]);
    }
    for (size_t index = 0; index < all.count; index++) {
        attach_fixtures(&all, &entries[index]);
        place(&all, &entries[index], tests);
    }
    number_namesakes(&all);
    g_free(entries);
}

char *pp_ctest_list(const char *folder, char **arguments, GPtrArray *tests) {
    g_autofree char *list = g_build_filename(folder, "CTestTestfile.cmake", NULL);
    if (!g_file_test(list, G_FILE_TEST_EXISTS))
        return g_strdup_printf("%s has no CTestTestfile.cmake: --ctest takes the build folder of a "
                               "project that calls enable_testing()",
                               folder);
    g_auto(GStrv) lister = g_strsplit("ctest --show-only=json-v1", " ", 0);
    g_auto(GStrv) command = pp_words_joined(lister, (const char *const *)arguments);
    char *problem = NULL;
    g_autofree char *text = pp_test_run_lister(folder, command, &problem);
    if (!text)
        return problem;
    /* Scripts that discover tests may print before it. */
    const char *start = *text == '{' ? text : strstr(text, "\n{");
    json_error_t error = {.text = "it printed none"};
    json_t *report = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, &error) : NULL;
    if (!report)
        return g_strdup_printf("cannot read ctest's list of tests: %s", error.text);
    read_suite(json_object_get(report, "tests"), tests);
    json_decref(report);
    return tests->len ? NULL : g_strdup_printf("ctest finds no test in %s", folder);
}
