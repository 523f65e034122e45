#include "runner/replay_token.h"

#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/layout.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define VERSION_PREFIX "1-"

enum {
    CHECKSUM_SIZE = 3,
    SETUP_FLAGS = PP_FLAG_NIGHTLY | PP_FLAG_SYSTEM_DRIVER | PP_FLAG_NO_SCHEDULER |
                  PP_FLAG_NO_SWEEP | PP_FLAG_NO_MEMORY_MODEL | PP_FLAG_CHECK,
    SHIPPED_FLAG = 8,
};

static void checksum(unsigned char sum[CHECKSUM_SIZE], const char *fields, size_t length,
                     const char *trial) {
    uint64_t hash = XXH64(trial, strlen(trial), XXH64(fields, length, 0));
    for (int i = 0; i < CHECKSUM_SIZE; i++)
        sum[i] = (unsigned char)(hash >> 8 * i);
}

static void put_number(FILE *stream, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        fputc((int)(number & 0x7f) | 0x80, stream);
    fputc((int)number, stream);
}

static void put_text(FILE *stream, const char *text) {
    fwrite(text, 1, strlen(text) + 1, stream);
}

/* The whole path serves from any folder of this machine, and the part below the working folder
 * serves in another machine's checkout. */
static void put_path(FILE *stream, const char *path) {
    put_text(stream, path);
    put_number(stream, (uint64_t)(pp_layout_shorten(path) - path));
}

static void put_fields(FILE *stream, const pp_setup *setup, const pp_planned *planned,
                       uint64_t round) {
    const pp_source *source = planned->source;
    put_number(stream, (setup->flags & SETUP_FLAGS) | (source->shipped ? SHIPPED_FLAG : 0));
    put_number(stream, setup->seed);
    put_number(stream, round);
    put_number(stream, setup->timeout > 0 ? (uint64_t)(setup->timeout * 1000 + 0.999) : 0);
    put_number(stream, planned->name_hash);
    if (!pp_setup_checks(setup) && pp_layout_is_backend_file(setup->backend))
        put_path(stream, setup->backend_path);
    else
        put_text(stream, strcmp(setup->backend, "reference") == 0 ? "" : setup->backend);
    if (source->shipped) {
        put_text(stream, source->path + source->stem_start);
    } else {
        put_path(stream, source->path);
        put_number(stream, strlen(source->path) - source->stem_start);
    }
    for (size_t i = 0; i < setup->options.count; i++)
        put_text(stream, setup->options.items[i]);
}

/* Base64url without padding. The caller frees it. */
static char *to_letters(const char *bytes, size_t length) {
    char *letters = g_base64_encode((const guchar *)bytes, length);
    letters[strcspn(letters, "=")] = '\0';
    return g_strdelimit(g_strdelimit(letters, "+", '-'), "/", '_');
}

char *pp_token_encode(const pp_setup *setup, const pp_planned *planned, uint64_t round,
                      const char *trial) {
    char *fields;
    size_t length;
    unsigned char sum[CHECKSUM_SIZE];
    FILE *stream = pp_text_stream(&fields, &length);
    put_fields(stream, setup, planned, round);
    fflush(stream);
    checksum(sum, fields, length, trial);
    fwrite(sum, 1, sizeof sum, stream);
    fclose(stream);

    g_autofree char *letters = to_letters(fields, length);
    free(fields);
    return pp_format(VERSION_PREFIX "%s%s%s", letters, *trial ? "." : "", trial);
}

typedef struct cursor {
    const char *at, *end;
    bool damaged;
} cursor;

/* The decoder passes over what it does not know, so the bytes must spell the same letters again. */
static cursor from_letters(char **bytes, const char *letters, size_t length) {
    g_autofree char *padded =
        pp_format("%.*s%.*s", (int)length, letters, (int)(-length % 4), "===");
    gsize size;
    *bytes = (char *)g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &size);
    g_autofree char *again = to_letters(*bytes, size);
    return (cursor){*bytes, *bytes + size,
                    strlen(again) != length || memcmp(again, letters, length) != 0};
}

static uint64_t take_number(cursor *fields) {
    uint64_t number = 0;
    for (unsigned shift = 0; fields->at < fields->end && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*fields->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    fields->damaged = true;
    return 0;
}

static const char *take_text(cursor *fields) {
    const char *text = fields->at, *nul = memchr(text, '\0', (size_t)(fields->end - text));
    fields->damaged |= !nul;
    fields->at = nul ? nul + 1 : fields->end;
    return nul ? text : "";
}

static const char *locate(cursor *fields, const char *path) {
    uint64_t below = take_number(fields);
    bool moved = below < strlen(path) && access(path, F_OK) != 0 && access(path + below, F_OK) == 0;
    return moved ? path + below : path;
}

static void take_source(pp_source *source, cursor *fields) {
    const char *path = take_text(fields);
    uint64_t stem_length = strlen(path);
    if (source->shipped) {
        source->path = pp_format("%s/%s", pp_layout_suite(), path);
    } else {
        path = locate(fields, path);
        source->path = pp_layout_absolute(path);
        if (!source->path)
            source->path = pp_copy(path);
        stem_length = take_number(fields);
    }
    size_t length = strlen(source->path);
    source->stem_start = stem_length < length ? length - stem_length : 0;
}

static void take_fields(pp_token *token, cursor *fields) {
    uint64_t flags = take_number(fields);
    token->setup.flags = flags & SETUP_FLAGS;
    token->setup.seed = take_number(fields);
    token->round = take_number(fields);
    token->setup.timeout = (double)take_number(fields) / 1000;
    token->name_hash = take_number(fields);
    const char *backend = take_text(fields);
    token->setup.backend = *backend == '/' ? locate(fields, backend)
                           : *backend      ? backend
                                           : "reference";
    token->source = (pp_source){.shipped = flags & SHIPPED_FLAG, .named = true};
    take_source(&token->source, fields);
    while (fields->at < fields->end)
        pp_words_add(&token->setup.options, take_text(fields));
}

bool pp_token_decode(pp_token *token, const char *text) {
    *token = (pp_token){.setup.jobs = 1};
    size_t digits = strspn(text, "0123456789");
    if (!digits || text[digits] != '-')
        return pp_complain("'%s' is not a replay token: one begins with " VERSION_PREFIX
                           ". A token from `poolproof explore` goes to its --replay",
                           text);
    if (strncmp(text, VERSION_PREFIX, strlen(VERSION_PREFIX)) != 0)
        return pp_complain("this token is of version %.*s; it needs the release that printed it",
                           (int)digits, text);
    text += strlen(VERSION_PREFIX);
    size_t length = strcspn(text, ".");
    token->trial = text + length + (text[length] == '.');
    cursor fields = from_letters(&token->fields, text, length);
    fields.damaged |= fields.end - fields.at < CHECKSUM_SIZE;
    if (!fields.damaged) {
        unsigned char sum[CHECKSUM_SIZE];
        fields.end -= CHECKSUM_SIZE;
        checksum(sum, fields.at, (size_t)(fields.end - fields.at), token->trial);
        fields.damaged = memcmp(sum, fields.end, sizeof sum) != 0;
    }
    if (!fields.damaged)
        take_fields(token, &fields);
    return !fields.damaged ||
           pp_complain("this token is damaged: part of it is missing or changed. Copy it again, "
                       "as one word");
}

void pp_token_free(pp_token *token) {
    pp_setup_free(&token->setup);
    free(token->source.path);
    free(token->fields);
}
