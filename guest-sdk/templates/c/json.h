// Just enough JSON to read an event of any size and depth. The interface is at the top.
//
// A document is checked once, as it is read, and values are then found in its text.

#ifndef JSON_H
#define JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A value, as the place in its document where it starts. That is NULL for a missing value.
typedef struct {
    const char *start;
} Json;

// UTF-8 text. It has a length because a JSON string may hold NUL.
typedef struct {
    char *bytes;
    size_t length;
} Text;

// Reads a whole file, and keeps it until exit. The value is missing unless it is valid JSON.
static inline Json json_read(FILE *file);

// An object's member, or the last of them if the name repeats. It is missing if there is no
// such member or object, so calls can nest.
static inline Json json_get(Json object, const char *name);

// A string with its escapes decoded and a NUL after it, for the caller to free.
// For any other value, `bytes` is NULL and `length` is 0.
static inline Text json_text(Json value);

// Whether the value is this string.
static inline bool json_is(Json value, const char *string);

// Whether the text is this string.
static inline bool text_is(Text text, const char *string);

static inline char *json_resize(char *memory, size_t size) {
    memory = realloc(memory, size);
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

// Each json_skip function returns the place after what it names, or NULL if that is malformed.

static inline const char *json_skip_space(const char *at) {
    while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n') at++;
    return at;
}

static inline const char *json_skip_digits(const char *at) {
    size_t count = strspn(at, "0123456789");
    return count ? at + count : NULL;
}

static inline const char *json_skip_number(const char *at) {
    if (*at == '-') at++;
    at = *at == '0' ? at + 1 : json_skip_digits(at);
    if (at && *at == '.') at = json_skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E')) {
        at = json_skip_digits(at[1] == '+' || at[1] == '-' ? at + 2 : at + 1);
    }
    return at;
}

static inline const char *json_skip_string(const char *at) {
    if (*at != '"') return NULL;
    for (at++; *at != '"'; at++) {
        if ((unsigned char)*at < ' ') return NULL;
        if (*at != '\\') continue;
        at++;
        bool valid = *at == 'u' ? strspn(at + 1, "0123456789abcdefABCDEF") >= 4
                                : *at && strchr("\"\\/bfnrt", *at);
        if (!valid) return NULL;
    }
    return at + 1;
}

static inline const char *json_skip_scalar(const char *at) {
    if (strncmp(at, "true", 4) == 0 || strncmp(at, "null", 4) == 0) return at + 4;
    if (strncmp(at, "false", 5) == 0) return at + 5;
    return *at == '"' ? json_skip_string(at) : json_skip_number(at);
}

// A member's name, with the colon and the space around it.
static inline const char *json_skip_name(const char *at) {
    at = json_skip_string(at);
    if (!at) return NULL;
    at = json_skip_space(at);
    return *at == ':' ? json_skip_space(at + 1) : NULL;
}

// A value, with the space after it. The brackets still to close are kept on the heap, where
// deep nesting cannot overflow the stack.
static inline const char *json_skip_value(const char *at) {
    char *closers = NULL;
    size_t depth = 0, capacity = 0;
    while (at) {
        if (*at == '{' || *at == '[') {
            if (depth == capacity) closers = json_resize(closers, capacity = 2 * capacity + 16);
            closers[depth++] = *at == '{' ? '}' : ']';
            at = json_skip_space(at + 1);
            if (*at != closers[depth - 1]) {
                if (closers[depth - 1] == '}') at = json_skip_name(at);
                continue;
            }
        } else {
            at = json_skip_scalar(at);
            if (!at) break;
            at = json_skip_space(at);
        }
        for (; depth && *at == closers[depth - 1]; depth--) at = json_skip_space(at + 1);
        if (!depth) break;
        at = *at == ',' ? json_skip_space(at + 1) : NULL;
        if (at && closers[depth - 1] == '}') at = json_skip_name(at);
    }
    free(closers);
    return at;
}

static inline uint32_t json_hex(const char *at) {
    char digits[] = {at[0], at[1], at[2], at[3], '\0'};
    return (uint32_t)strtoul(digits, NULL, 16);
}

// Decodes the escape at `*at`, and moves past it. Half a surrogate pair becomes U+FFFD.
static inline uint32_t json_unescape(const char **at) {
    char kind = (*at)[1];
    *at += 2;
    switch (kind) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'u': break;
    default: return (uint32_t)kind;
    }
    uint32_t high = json_hex(*at);
    *at += 4;
    if (high < 0xD800 || high > 0xDFFF) return high;
    uint32_t low = strncmp(*at, "\\u", 2) == 0 ? json_hex(*at + 2) : 0;
    if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF) return 0xFFFD;
    *at += 6;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

static inline void text_append_utf8(Text *text, uint32_t code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int rest = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text->bytes[text->length++] = (char)(leads[rest] | code >> 6 * rest);
    while (rest--) text->bytes[text->length++] = (char)(0x80 | (code >> 6 * rest & 0x3F));
}

static inline Json json_read(FILE *file) {
    char *document = NULL;
    size_t length = 0, capacity = 0;
    while (length == capacity) {
        document = json_resize(document, capacity = 2 * capacity + 4096);
        length += fread(document + length, 1, capacity - length, file);
    }
    document[length] = '\0';
    const char *start = json_skip_space(document);
    if (!ferror(file) && json_skip_value(start) == document + length) return (Json){start};
    free(document);
    return (Json){NULL};
}

static inline Json json_get(Json object, const char *name) {
    Json found = {NULL};
    if (!object.start || *object.start != '{') return found;
    const char *at = json_skip_space(object.start + 1);
    while (*at != '}') {
        const char *value = json_skip_name(at);
        if (json_is((Json){at}, name)) found.start = value;
        at = json_skip_value(value);
        if (*at == ',') at = json_skip_space(at + 1);
    }
    return found;
}

static inline Text json_text(Json value) {
    if (!value.start || *value.start != '"') return (Text){NULL, 0};
    // No escape is shorter than what it stands for, and the quotes leave room for the NUL.
    Text text = {json_resize(NULL, (size_t)(json_skip_string(value.start) - value.start)), 0};
    for (const char *at = value.start + 1; *at != '"';) {
        if (*at == '\\') {
            text_append_utf8(&text, json_unescape(&at));
        } else {
            text.bytes[text.length++] = *at++;
        }
    }
    text.bytes[text.length] = '\0';
    return text;
}

static inline bool json_is(Json value, const char *string) {
    Text text = json_text(value);
    bool same = text_is(text, string);
    free(text.bytes);
    return same;
}

static inline bool text_is(Text text, const char *string) {
    return text.bytes && text.length == strlen(string) &&
           memcmp(text.bytes, string, text.length) == 0;
}

#endif
