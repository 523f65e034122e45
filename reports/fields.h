/* Reads fields of the journal's records. A record may be null, and a field that is missing or of
 * another type reads as empty, so a reader never has to trust a journal's shape. */
#ifndef POOLPROOF_REPORTS_FIELDS_H
#define POOLPROOF_REPORTS_FIELDS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline const char *pp_json_text(const json_t *string) {
    const char *text = json_string_value(string);
    return text ? text : "";
}

static inline const char *pp_field_text(const json_t *record, const char *key) {
    return pp_json_text(json_object_get(record, key));
}

static inline bool pp_field_is(const json_t *record, const char *key, const char *text) {
    return strcmp(pp_field_text(record, key), text) == 0;
}

static inline uint64_t pp_field_count(const json_t *record, const char *key) {
    json_int_t value = json_integer_value(json_object_get(record, key));
    return value > 0 ? (uint64_t)value : 0;
}

static inline double pp_field_number(const json_t *record, const char *key) {
    return json_number_value(json_object_get(record, key));
}

static inline bool pp_field_flag(const json_t *record, const char *key) {
    return json_is_true(json_object_get(record, key));
}

/* Whether the array `strings` holds `text`. */
static inline bool pp_json_holds(const json_t *strings, const char *text) {
    for (size_t i = 0; i < json_array_size(strings); i++) {
        if (strcmp(pp_json_text(json_array_get(strings, i)), text) == 0)
            return true;
    }
    return false;
}

#endif
