#include "reports/publish.h"

#include "reports/console.h"
#include "reports/html/page.h"
#include "reports/junit.h"

static bool write_junit(FILE *stream, const void *record) {
    return pp_junit_write(stream, record);
}

static bool write_html(FILE *stream, const void *record) {
    return pp_html_write(stream, record);
}

static bool write_unfinished(FILE *stream, const void *unused) {
    (void)unused;
    return pp_junit_write_unfinished(stream);
}

bool pp_publish_unfinished(const pp_folder *folder) {
    return pp_folder_withdraw_reports(folder) &&
           pp_folder_replace(folder, PP_JUNIT_FILE, write_unfinished, NULL);
}

pp_exit_code pp_publish(const pp_record *record, const pp_folder *folder) {
    pp_console_clear_progress();
    /* CI trusts junit.xml alone, so it is written only once all else has been. */
    bool written = pp_folder_replace(folder, PP_HTML_FILE, write_html, record) &&
                   pp_folder_replace(folder, PP_JUNIT_FILE, write_junit, record);
    pp_console_summary(record, written ? folder->path : NULL);
    return written ? pp_record_totals(record).exit_code : PP_EXIT_INCOMPLETE;
}
