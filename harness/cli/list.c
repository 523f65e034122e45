#include "cli/commands.h"

#include "contract/contract.h"
#include "reports/fields.h"
#include "reports/printable.h"
#include "runner/layout.h"

static pp_exit_code list_backends(void) {
    json_t *names = pp_layout_backend_names();
    for (size_t i = 0; i < json_array_size(names); i++)
        puts(pp_json_text(json_array_get(names, i)));
    json_decref(names);
    return PP_EXIT_OK;
}

static pp_exit_code list_clauses(pp_words paths) {
    pp_sources sources;
    bool read = pp_discover(&sources, paths) && pp_sources_read_clauses(&sources);
    pp_sources_free(&sources);
    if (!read)
        return PP_EXIT_USAGE;
    size_t count;
    const pp_clause *clauses = pp_contract_clauses(&count);
    for (size_t i = 0; i < count; i++)
        printf("%s\t%s\t%s\n", clauses[i].id, clauses[i].must ? "MUST" : "SHOULD", clauses[i].text);
    return PP_EXIT_OK;
}

pp_exit_code pp_list_cases(const pp_run_settings *settings) {
    pp_plan plan;
    pp_exit_code code =
        pp_plan_make(&plan, &settings->setup, &settings->selection) ? PP_EXIT_OK : PP_EXIT_USAGE;
    for (size_t i = 0; i < plan.case_count; i++) {
        if (plan.cases[i]->error) {
            pp_complain("%s: %s", plan.cases[i]->id, plan.cases[i]->error);
            code = PP_EXIT_FAILED;
        } else {
            puts(plan.cases[i]->id);
        }
    }
    pp_plan_free(&plan);
    return code;
}

pp_exit_code pp_list_command(pp_options *options) {
    if (options->backends && (options->clauses || options->run.selection.paths.count)) {
        pp_complain("`poolproof list` takes neither paths nor --clauses with --backends");
        return PP_EXIT_USAGE;
    }
    if (options->backends)
        return list_backends();
    if (!pp_setup_load_contract())
        return PP_EXIT_USAGE;
    if (options->clauses)
        return list_clauses(options->run.selection.paths);
    /* The cases are the same for every backend, but a wrong name is still a mistake. */
    if (options->run.setup.backend && !pp_setup_prepare(&options->run.setup))
        return PP_EXIT_USAGE;
    return pp_list_cases(&options->run);
}
