/* Which bytes an access touches. Each twin's accesses lie side by side, and the bug's overlap. */
#include "../specimens/specimen.h"

#include <stdio.h>
#include <string.h>

static _Alignas(16) char bytes[64];

/* Hides a length from the compiler, which would otherwise replace the call that takes it. */
static size_t opaque(size_t length) {
    volatile size_t hidden = length;
    return hidden;
}

/* Adjacent bit-fields are one memory location, unless a field of no width parts them. */
static struct { unsigned in_use : 1, stream : 5; } joined;
static struct { unsigned in_use : 1, : 0, stream : 5; } parted;

static void mark_in_use(void) {
    if (buggy)
        joined.in_use = 1;
    else
        parted.in_use = 1;
}

static void assign_stream(void) {
    if (buggy)
        joined.stream = 3;
    else
        parted.stream = 3;
}

SPECIMEN(race, bit_fields_share_a_location) {
    race(mark_in_use, assign_stream);
    assert(buggy ? joined.in_use || joined.stream : parted.in_use && parted.stream == 3);
}

/* Two threads write one byte. In the twin they write alternate bytes of one word. */
static void write_even_bytes(void) {
    for (int index = 0; index < 8; index += 2)
        bytes[index] = 1;
}

static void write_odd_bytes(void) {
    for (int index = 1; index < 8; index += 2)
        bytes[index == 7 && buggy ? 6 : index] = 1;
}

SPECIMEN(race, neighbouring_bytes) {
    race(write_even_bytes, write_odd_bytes);
}

/* Each access below ends at byte 31, next to the one that this writes. */
static void write_last_or_next(void) {
    bytes[buggy ? 31 : 32] = 0;
}

static void clear_range(void) {
    memset(bytes + 3, 0, opaque(29));
}

SPECIMEN(race, memset_one_too_far) {
    race(clear_range, write_last_or_next);
}

static void copy_range_out(void) {
    static char copy[32];
    memcpy(copy, bytes + 3, opaque(29));
    assert(copy[opaque(0)] == 0);
}

SPECIMEN(race, memcpy_source_written) {
    race(copy_range_out, write_last_or_next);
}

static void copy_name_in(void) {
    static const char *volatile name = "default";
    strcpy(bytes + 24, name); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
}

SPECIMEN(race, strcpy_terminator_written) {
    race(copy_name_in, write_last_or_next);
}

static void print_number_in(void) {
    snprintf(bytes + 28, opaque(16), "%zu", opaque(123));
}

SPECIMEN(race, snprintf_terminator_written) {
    race(print_number_in, write_last_or_next);
    assert(bytes[30] == '3');
}

static void append_name(void) {
    static const char *volatile name = "pool";
    memset(bytes + 24, '-', opaque(3));
    strcat(bytes + 24, name); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
}

SPECIMEN(race, strcat_terminator_written) {
    race(append_name, write_last_or_next);
    assert(strncmp(bytes + 24, "---pools", opaque(7)) == 0);
}

/* A 16-byte store, whose last byte another thread writes. */
static struct {
    union {
        unsigned __int128 whole;
        char parts[17];
    };
} wide;

static void write_wide(void) {
    wide.whole = opaque(1);
}

static void write_in_or_after_wide(void) {
    wide.parts[buggy ? 15 : 16] = 1;
}

SPECIMEN(race, sixteen_byte_store) {
    race(write_wide, write_in_or_after_wide);
    assert(wide.parts[opaque(0)] == 1);
}

/* An unaligned store spans two words, and conflicts in the second. */
static _Alignas(8) union {
    struct __attribute__((packed)) {
        char tag[5];
        uint64_t offset;
    };
    char parts[16];
} header;

static void write_unaligned(void) {
    header.offset = opaque(1);
}

static void write_around_unaligned(void) {
    header.parts[4] = 1;
    header.parts[buggy ? 12 : 13] = 1;
}

SPECIMEN(race, unaligned_store) {
    race(write_unaligned, write_around_unaligned);
    assert(header.parts[opaque(5)] == 1);
}

/* Statistics are copied whole while a field in their middle is updated. */
static struct statistics { long counts[9]; } statistics[2], snapshot;

static void take_snapshot(void) {
    snapshot = statistics[0];
}

static void update_statistics(void) {
    statistics[!buggy].counts[buggy ? 5 : 0]++;
}

SPECIMEN(race, struct_copied_while_updated) {
    race(take_snapshot, update_statistics);
    assert(snapshot.counts[opaque(5)] <= 1);
}
