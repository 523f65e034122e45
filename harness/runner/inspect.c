#include "runner/inspect.h"

#include "drivers/choice.h"
#include "reports/fields.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/crew.h"
#include "runner/static_tls.h"

#include <glib.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Returns whether there was none. */
static bool note_problem(json_t *description, const pp_job *job, const char *subject) {
    char *problem = pp_job_problem(job, subject);
    if (!problem)
        return true;
    char *output = pp_capture_text(&job->output);
    char *whole = pp_format("%s%s%s", problem, *output ? "\nIt printed:\n" : "", output);
    json_object_set_new(description, "problem", pp_printable_json(whole));
    free(whole);
    free(output);
    free(problem);
    return false;
}

static void inspect(const pp_setup *setup, pp_request_kind kind,
                    void (*ended)(void *description, const pp_job *job), json_t *description) {
    if (!pp_crew_run_one(setup, &(pp_task){.request.kind = kind}, ended, description))
        json_object_set_new(description, "problem",
                            json_string("stopped before the backend and driver were checked"));
}

static void read_backend(void *description, const pp_job *job) {
    char *subject = pp_format("the backend %s", job->setup->backend);
    bool usable = note_problem(description, job, subject);
    free(subject);
    for (const char *key = job->payload; usable && key < job->payload + job->reply.length;) {
        const char *value = key + strlen(key) + 1;
        json_t *list = json_object_get(description, key);
        if (json_is_array(list))
            json_array_append_new(list, pp_printable_json(value));
        else
            json_object_set_new(description, key, pp_printable_json(value));
        key = value + strlen(value) + 1;
    }
}

json_t *pp_inspect_backend(pp_setup *setup) {
    json_t *options = json_array();
    for (size_t i = 0; i < setup->options.count; i++)
        json_array_append_new(options, pp_printable_json(setup->options.items[i]));
    if (pp_setup_checks(setup))
        return json_pack("{so so sb}", "name", pp_printable_json(setup->backend), "options",
                         options, "checked", true);
    json_t *description =
        json_pack("{so so so s[] s[] s[] s[]}", "name", pp_printable_json(basename(setup->backend)),
                  "path", pp_printable_json(setup->backend_path), "options", options,
                  "capabilities", "lacks", "designs", "design_words");
    do {
        json_object_del(description, "problem");
        inspect(setup, PP_REQUEST_INSPECT, read_backend, description);
    } while (pp_static_tls_enlarge(json_string_value(json_object_get(description, "problem"))));
    if (json_object_del(description, "threaded") == 0)
        setup->flags |= PP_FLAG_LOAD_IN_CASE;
    return description;
}

static void note_obstacle(json_t *description, const pp_driver_description *driver, unsigned jobs) {
    const char *obstacle =
        driver->refuses ? "a GPU is busy or unusable: wait for it, or hide it from this run, as "
                          "with CUDA_VISIBLE_DEVICES"
        : driver->exclusive && jobs > 1 ? "a GPU serves one process at a time, so --jobs must be 1"
                                        : NULL;
    if (!obstacle)
        return;
    g_autofree char *problem = g_strdup_printf("%s\n  %s: %s", obstacle, driver->api, driver->text);
    json_object_set_new(description, "problem", pp_printable_json(problem));
}

static void read_driver(void *description, const pp_job *job) {
    if (!note_problem(description, job, "the driver"))
        return;
    pp_driver_description drivers[PP_DRIVER_APIS];
    memcpy(drivers, job->payload, sizeof drivers);
    int devices = 0;
    char *problem;
    size_t length;
    FILE *stream = pp_text_stream(&problem, &length);
    fputs("--driver system found no GPU; without that option, the simulator is used", stream);
    for (const pp_driver_description *each = drivers; each < drivers + PP_DRIVER_APIS; each++) {
        char *line = pp_format("%s: %s", each->api, each->text);
        json_array_append_new(json_object_get(description, "devices"), pp_printable_json(line));
        fprintf(stream, "\n  %s", line);
        devices += each->devices;
        note_obstacle(description, each, job->setup->jobs);
        free(line);
    }
    fclose(stream);
    if (!devices && job->setup->flags & PP_FLAG_SYSTEM_DRIVER)
        json_object_set_new(description, "problem", pp_printable_json(problem));
    free(problem);
}

json_t *pp_inspect_driver(const pp_setup *setup) {
    json_t *description = json_pack(
        "{ss s[]}", "name", setup->flags & PP_FLAG_SYSTEM_DRIVER ? "system" : "sim", "devices");
    /* --timeout is about the code under test, and a real driver may be slow to start. */
    pp_setup patient = *setup;
    patient.timeout = 60;
    patient.flags &= ~(unsigned)PP_FLAG_CHECK;
    inspect(&patient, PP_REQUEST_DRIVERS, read_driver, description);
    return description;
}

unsigned pp_inspect_cpu_count(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

json_t *pp_inspect_machine(void) {
    struct utsname names = {0};
    uname(&names);
    return json_pack("{so so so so si}", "host", pp_printable_json(names.nodename), "system",
                     pp_printable_json(names.sysname), "release", pp_printable_json(names.release),
                     "architecture", pp_printable_json(names.machine), "cpus",
                     (int)pp_inspect_cpu_count());
}

bool pp_inspect_usable(const json_t *description) {
    return !json_object_get(description, "problem") ||
           pp_complain("%s", pp_field_text(description, "problem"));
}
