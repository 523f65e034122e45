#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/symbols.h"
#include "unit.h"

PP_TEST(a_module_that_is_gone_still_gives_a_frame) {
    const json_t *frames = pp_symbols_find("/no/such/library.so", 0x1234);
    CU_ASSERT(json_array_size(frames) == 1);
    CU_ASSERT(pp_field_is(json_array_get(frames, 0), "module", "library.so"));
    CU_ASSERT(pp_field_count(json_array_get(frames, 0), "offset") == 0x1234);
    pp_symbols_release();
}

PP_TEST(a_finding_that_was_overwritten_reads_as_a_crash) {
    static pp_finding finding;
    const int fillers[] = {0x01, 'a', 0xff};
    for (size_t i = 0; i < sizeof fillers / sizeof *fillers; i++) {
        memset(&finding, fillers[i], sizeof finding);
        json_t *record = pp_finding_to_json(&finding);
        CU_ASSERT(pp_field_is(record, "kind", "crash"));
        CU_ASSERT(json_array_size(json_object_get(record, "notes")) == PP_FINDING_NOTES);
        json_decref(record);
    }
    pp_symbols_release();
}
