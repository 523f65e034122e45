/* Whatever bytes go into a report, libxml2 finds them there as text and nothing else. */
#include "property.h"
#include "reports/html/markup.h"
#include "reports/memory.h"
#include "reports/printable.h"

#include <ctype.h>
#include <libxml/HTMLparser.h>
#include <stdlib.h>
#include <string.h>

static void unescape(char *name) {
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (from[0] == '\\' && from[1] == 'x' && isxdigit((unsigned char)from[2]) &&
            isxdigit((unsigned char)from[3])) {
            *to++ = (char)strtol((char[]){from[2], from[3], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
}

static bool name_can_be_undone(void) {
    char bytes[64];
    pp_random_hostile_text(bytes, sizeof bytes);
    char *name = pp_printable_name(bytes, strlen(bytes));
    bool one_line = !strpbrk(name, "\n\r\033") && xmlCheckUTF8((const xmlChar *)name);
    unescape(name);
    bool undone = strcmp(name, bytes) == 0;
    free(name);
    return one_line && undone;
}

PP_TEST(different_bytes_never_share_a_name) {
    pp_check_property(20000, name_can_be_undone);
}

/* Frees `found`. */
static bool is_text(xmlChar *found, const char *expected) {
    bool same = found && strcmp((const char *)found, expected) == 0;
    xmlFree(found);
    return same;
}

static bool page_holds(const char *page, const char *text) {
    htmlDocPtr document = htmlReadDoc((const xmlChar *)page, NULL, "UTF-8", HTML_PARSE_NOIMPLIED);
    xmlNodePtr paragraph = xmlDocGetRootElement(document);
    bool holds = paragraph && xmlChildElementCount(paragraph) == 0 &&
                 is_text(xmlGetProp(paragraph, BAD_CAST "title"), text) &&
                 is_text(xmlGetProp(paragraph, BAD_CAST "id"), text) &&
                 is_text(xmlNodeGetContent(paragraph), text);
    xmlFreeDoc(document);
    return holds;
}

static bool html_stays_text(void) {
    char bytes[64] = "a", *page;
    size_t length;
    pp_random_hostile_text(bytes + 1, sizeof bytes - 1);
    FILE *stream = pp_text_stream(&page, &length);
    pp_html(stream, "<p title=\"%s\" id='%s'>%s</p>", bytes, bytes, bytes);
    fclose(stream);
    char *text = pp_printable_text(bytes, strlen(bytes));
    bool stays = page_holds(page, text);
    free(text);
    free(page);
    return stays;
}

static bool script_stays_data(void) {
    char bytes[64], *script;
    size_t length;
    pp_random_hostile_text(bytes, sizeof bytes);
    json_t *value = json_pack("[o]", pp_printable_json(bytes));
    FILE *stream = pp_text_stream(&script, &length);
    pp_html_json(stream, json_incref(value));
    fclose(stream);
    json_t *parsed = json_loads(script, 0, NULL);
    bool stays = !strchr(script, '<') && json_equal(parsed, value);
    json_decref(parsed);
    json_decref(value);
    free(script);
    return stays;
}

PP_TEST(text_never_becomes_html) {
    pp_check_property(5000, html_stays_text);
    pp_check_property(5000, script_stays_data);
}
