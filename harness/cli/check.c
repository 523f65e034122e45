#include "cli/check.h"

#include "cli/commands.h"
#include "reports/folder.h"
#include "reports/printable.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

void pp_check_set_up(pp_options *options) {
    pp_setup *setup = &options->run.setup;
    pp_words command = options->run.selection.paths;
    GPtrArray *words = options->made_words = g_ptr_array_new_with_free_func(g_free);
    if (options->command == PP_COMMAND_EXPLORE)
        g_ptr_array_add(words, g_strdup(PP_CHECK_SHORT_FORM));
    if (options->gtest)
        g_ptr_array_add(words, g_strdup(PP_CHECK_GTEST));
    if (options->ctest)
        g_ptr_array_add(words, g_strconcat(PP_CHECK_CTEST, options->ctest, NULL));
    if (options->sweep)
        g_ptr_array_add(words, g_strconcat(PP_CHECK_SWEEP, options->sweep, NULL));
    g_autofree char *owner = options->owner ? g_path_get_basename(options->owner) : NULL;
    if (owner)
        g_ptr_array_add(words, g_strconcat(PP_CHECK_OWNER, owner, NULL));
    if (options->schedules)
        g_ptr_array_add(words, g_strdup_printf(PP_CHECK_SCHEDULES "%" PRIu64, options->schedules));
    for (unsigned i = 0; i < words->len; i++)
        pp_words_add(&setup->options, words->pdata[i]);
    for (size_t i = 0; i < command.count; i++) {
        if (i == 0)
            pp_words_add(&setup->options, "--");
        pp_words_add(&setup->options, command.items[i]);
    }
    setup->flags |= PP_FLAG_CHECK;
    setup->backend = options->ctest ? "ctest" : basename(command.items[0]);
    /* Only one worker can have the standard input. */
    if (!options->gtest && !options->ctest)
        setup->jobs = 1;
}

char *pp_check_gtest_report(const pp_options *options) {
    static const char flag[] = "--gtest_output=";
    pp_words command = options->run.selection.paths;
    const char *value = g_getenv("GTEST_OUTPUT");
    for (size_t i = 0; i < command.count; i++)
        if (g_str_has_prefix(command.items[i], flag))
            value = command.items[i] + strlen(flag);
    if (options->ctest || !value || !*value)
        return NULL;
    int length = (int)strcspn(value, ":");
    const char *path = value + length + (value[length] == ':');
    if (!*path)
        return g_strdup_printf("test_detail.%.*s", length, value);
    return g_str_has_suffix(path, "/")
               ? g_strdup_printf("%s%s.%.*s", path, basename(command.items[0]), length, value)
               : g_strdup(path);
}

/* A CI job that reads GoogleTest's XML gets the run's JUnit there, which has the same form. */
static void replace_gtest_report(const pp_options *options) {
    g_autofree char *path = pp_check_gtest_report(options), *text = NULL;
    g_autofree char *junit = g_build_filename(options->run.out, PP_JUNIT_FILE, NULL);
    g_autoptr(GError) error = NULL;
    gsize length;
    if (!path ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    unlink(path);
    if (!g_str_has_suffix(path, ".json") && g_file_get_contents(junit, &text, &length, NULL) &&
        g_mkdir_with_parents(folder, 0777) == 0 &&
        !g_file_set_contents(path, text, (gssize)length, &error))
        pp_complain("%s", error->message);
}

pp_exit_code pp_check_command(pp_options *options) {
    pp_run_settings *run = &options->run;
    if (options->gtest && options->ctest) {
        pp_complain("`poolproof check` takes only one of --gtest and --ctest");
        return PP_EXIT_USAGE;
    }
    if (!options->ctest && !run->selection.paths.count) {
        pp_complain("no program to check: give `-- PROGRAM [ARG...]`, or --ctest FOLDER");
        return PP_EXIT_USAGE;
    }
    pp_check_set_up(options);
    if (options->list)
        return pp_setup_prepare(&run->setup) ? pp_list_cases(run) : PP_EXIT_USAGE;
    run->out = run->out ? run->out : "reports/latest";
    pp_exit_code code = pp_run_suite(run);
    if (options->gtest || code == PP_EXIT_FAILED || code == PP_EXIT_INCOMPLETE)
        replace_gtest_report(options);
    return code;
}
