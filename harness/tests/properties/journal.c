/* A journal that is cut at any byte gives the results before the cut, and JUnit XML that holds each
 * name and output as they were written. */
#include "reports/journal.h"
#include "property.h"
#include "reports/junit.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "reports/record.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CASES = 5
};

typedef struct sample {
    char *id, *output;
    pp_case_status status;
    long end; /* of its result in the journal */
} sample;

static char folder[] = P_tmpdir "/poolproof-journal-XXXXXX";
static char *path;

static sample make_sample(size_t index) {
    static const pp_case_status statuses[] = {PP_CASE_PASS, PP_CASE_FAIL, PP_CASE_CRASH};
    char bytes[64];
    pp_random_hostile_text(bytes, sizeof bytes);
    char *name = pp_printable_name(bytes, strlen(bytes));
    sample made = {.id = pp_format("file/%zu:%s", index, name)};
    free(name);
    pp_random_hostile_text(bytes, sizeof bytes);
    made.output = pp_printable_text(bytes, strlen(bytes));
    made.status = statuses[pp_random_below(3)];
    return made;
}

/* Writes a run, cuts it somewhere after its plan, and returns where; or -1. */
static long write_cut_journal(sample *samples) {
    FILE *file = fopen(path, "we");
    if (!file)
        return -1;
    pp_journal_print(file, json_pack("{si ss s{si si si}}", "format", PP_JOURNAL_FORMAT, "type",
                                     "run", "shard", "index", 1, "count", 1, "cases", CASES));
    for (int i = 0; i < CASES; i++)
        pp_journal_print(file, json_pack("{ss ss ss si}", "type", "case", "id", samples[i].id,
                                         "file", "file", "position", i));
    long planned = ftell(file);
    for (sample *each = samples; each < samples + CASES; each++) {
        pp_journal_print(file,
                         json_pack("{ss ss ss ss}", "type", "result", "id", each->id, "status",
                                   pp_case_status_name(each->status), "output", each->output));
        each->end = ftell(file);
    }
    long cut = planned + (long)pp_random_below((uint64_t)(samples[CASES - 1].end - planned + 1));
    return fclose(file) == 0 && truncate(path, cut) == 0 ? cut : -1;
}

static xmlDocPtr parse_junit(const pp_record *record) {
    char *xml;
    size_t length;
    FILE *stream = pp_text_stream(&xml, &length);
    bool written = pp_junit_write(stream, record);
    fclose(stream);
    xmlDocPtr document = written ? xmlReadMemory(xml, (int)length, NULL, NULL, 0) : NULL;
    free(xml);
    return document;
}

static bool case_has(xmlDocPtr junit, size_t index, const char *part, const char *expected) {
    char *query = pp_format("string(/testsuite/testcase[%zu]/%s)", index + 1, part);
    xmlXPathContextPtr context = xmlXPathNewContext(junit);
    xmlXPathObjectPtr found = xmlXPathEval((const xmlChar *)query, context);
    bool has = found && strcmp((const char *)found->stringval, expected) == 0;
    xmlXPathFreeObject(found);
    xmlXPathFreeContext(context);
    free(query);
    return has;
}

static bool reports_agree(const pp_record *record, const sample *samples, long cut) {
    xmlDocPtr junit = parse_junit(record);
    bool agree = junit && record->run_count == 1;
    for (size_t i = 0; agree && i < CASES; i++) {
        const pp_record_case *entry = pp_record_find(record->runs, samples[i].id);
        bool whole = samples[i].end <= cut;
        agree = entry && entry->status == (whole ? samples[i].status : PP_CASE_NOT_RUN) &&
                case_has(junit, i, "@name", samples[i].id + strlen("file/")) &&
                case_has(junit, i, "system-out", whole ? samples[i].output : "");
    }
    xmlFreeDoc(junit);
    return agree;
}

static bool survives_a_cut(void) {
    sample samples[CASES];
    for (size_t i = 0; i < CASES; i++)
        samples[i] = make_sample(i);
    long cut = write_cut_journal(samples);
    pp_record record;
    bool survives =
        pp_record_read(&record, folder) && cut >= 0 && reports_agree(&record, samples, cut);
    pp_record_free(&record);
    for (size_t i = 0; i < CASES; i++) {
        free(samples[i].id);
        free(samples[i].output);
    }
    return survives;
}

PP_TEST(a_cut_journal_reports_all_that_is_whole) {
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(folder));
    path = pp_format("%s/" PP_JOURNAL_FILE, folder);
    pp_check_property(1000, survives_a_cut);
    unlink(path);
    rmdir(folder);
    free(path);
}
