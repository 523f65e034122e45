#include "runner/capture.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT = PP_CAPTURE_HEAD + PP_CAPTURE_TAIL
};

static char printed[3 * KEPT];

static char *capture_in_pieces(size_t length, size_t piece) {
    static pp_capture capture;
    for (size_t i = 0; i < sizeof printed; i++)
        printed[i] = (char)('a' + i * i % 23);
    pp_capture_reset(&capture);
    for (size_t at = 0; at < length; at += piece)
        pp_capture_add(&capture, printed + at, length - at < piece ? length - at : piece);
    return pp_capture_text(&capture);
}

PP_TEST(output_that_just_fits_is_whole) {
    char *text = capture_in_pieces(KEPT, 1000);
    CU_ASSERT(strlen(text) == KEPT && memcmp(text, printed, KEPT) == 0);
    free(text);
}

PP_TEST(longer_output_keeps_both_ends_however_it_arrives) {
    const size_t lengths[] = {KEPT + 1, sizeof printed};
    const size_t pieces[] = {7, PP_CAPTURE_TAIL + 1, sizeof printed};
    for (size_t i = 0; i < 6; i++) {
        size_t length = lengths[i % 2];
        char *text = capture_in_pieces(length, pieces[i / 2]);
        const char *tail = text + strlen(text) - PP_CAPTURE_TAIL;
        CU_ASSERT(memcmp(text, printed, PP_CAPTURE_HEAD) == 0);
        CU_ASSERT(strtoul(text + PP_CAPTURE_HEAD + strlen("\n["), NULL, 10) == length - KEPT);
        CU_ASSERT(memcmp(tail, printed + length - PP_CAPTURE_TAIL, PP_CAPTURE_TAIL) == 0);
        free(text);
    }
}
