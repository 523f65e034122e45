#include "cli/commands.h"

#include "reports/fields.h"
#include "runner/inspect.h"
#include "runner/layout.h"

#include <hwloc.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_wrapped(const char *title, const json_t *words) {
    const size_t width = 100;
    if (!json_array_size(words))
        return;
    int column = printf("    %s:", title);
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = pp_json_text(json_array_get(words, i));
        if ((size_t)column + 1 + strlen(word) > width)
            column = printf("\n     ") - 1;
        column += printf(" %s", word);
    }
    putchar('\n');
}

static bool print_backend(pp_setup setup, const char *name) {
    setup.backend = name;
    setup.backend_path = pp_layout_find_backend(name);
    if (!setup.backend_path)
        return false;
    json_t *backend = pp_inspect_backend(&setup);
    bool usable = !json_object_get(backend, "problem");
    if (usable) {
        const char *version = pp_field_text(backend, "version");
        printf("  %s: %s%s%s\n", pp_field_text(backend, "name"), pp_field_text(backend, "library"),
               *version ? " " : "", version);
        print_wrapped("offers", json_object_get(backend, "capabilities"));
        print_wrapped("lacks", json_object_get(backend, "lacks"));
        print_wrapped("designs", json_object_get(backend, "designs"));
    } else {
        printf("  %s: unusable: %s\n", pp_field_text(backend, "name"),
               pp_field_text(backend, "problem"));
    }
    json_decref(backend);
    free(setup.backend_path);
    return usable;
}

/* Returns false if a backend that was asked for by name is unusable. */
static bool print_backends(const pp_setup *setup) {
    printf("\nBackends, from %s/backends:\n", pp_layout_library());
    if (setup->backend)
        return print_backend(*setup, setup->backend);
    json_t *names = pp_layout_backend_names();
    for (size_t i = 0; i < json_array_size(names); i++)
        print_backend(*setup, pp_json_text(json_array_get(names, i)));
    puts("  Any other is missing because its library was not found when Poolproof was built.");
    json_decref(names);
    return true;
}

static void print_driver(const pp_setup *setup) {
    json_t *driver = pp_inspect_driver(setup);
    const json_t *devices = json_object_get(driver, "devices");
    printf("  %s:\n", pp_field_text(driver, "name"));
    for (size_t i = 0; i < json_array_size(devices); i++)
        printf("    %s\n", pp_json_text(json_array_get(devices, i)));
    if (!json_array_size(devices))
        printf("    %s\n", pp_field_text(driver, "problem"));
    json_decref(driver);
}

/* Choosing a driver changes the environment for good, so the other choice is made in a child. */
static void print_system_driver(pp_setup setup) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setup.flags |= PP_FLAG_SYSTEM_DRIVER;
        if (pp_setup_choose_driver(&setup))
            print_driver(&setup);
        fflush(stdout);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

static void print_machine(void) {
    json_t *machine = pp_inspect_machine();
    printf("\nMachine: %s, %s %s, %s\n", pp_field_text(machine, "host"),
           pp_field_text(machine, "system"), pp_field_text(machine, "release"),
           pp_field_text(machine, "architecture"));
    json_decref(machine);
    /* hwloc's plug-ins would load GPU drivers into the supervisor. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) == 0 && hwloc_topology_load(topology) == 0)
        printf("Topology: packages %d, NUMA nodes %d, cores %d, CPUs %d; this process may use %u\n",
               hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
               hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE),
               hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE),
               hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU), pp_inspect_cpu_count());
    else
        puts("Topology: hwloc cannot read it");
    if (topology)
        hwloc_topology_destroy(topology);
}

pp_exit_code pp_info_command(pp_options *options) {
    const pp_setup *setup = &options->run.setup;
    printf("poolproof " PP_VERSION "\nScenarios: %s\n\nDrivers:\n", pp_layout_suite());
    print_system_driver(*setup);
    bool usable = pp_setup_choose_driver(setup);
    if (usable) {
        print_driver(setup);
        usable = print_backends(setup);
    }
    print_machine();
    return usable ? PP_EXIT_OK : PP_EXIT_USAGE;
}
