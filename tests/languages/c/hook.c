// Does what the tool's input says, and denies with the result. ../capabilities.rs lists the verbs.

#include <errno.h>

#include "json.h"

static int deny(const char *outcome, const char *result) {
    fprintf(stderr, "%s:%s", outcome, result);
    return 2;
}

static int read_file(const char *path) {
    static char text[4096];
    FILE *file = fopen(path, "r");
    if (!file) return deny("failed", strerror(errno));
    fread(text, 1, sizeof text - 1, file);
    return ferror(file) ? deny("failed", strerror(errno)) : deny("ok", text);
}

static int write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) == EOF || fclose(file) == EOF) return deny("failed", strerror(errno));
    return deny("ok", "");
}

static const char *in_state(const char *name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("HOOKCELL_STATE_DIR"), name);
    return path;
}

int main(void) {
    Json input = json_get(json_read(stdin), "tool_input");
    Json verb = json_get(input, "verb");
    const char *target = json_text(json_get(input, "target")).bytes;
    const char *text = json_text(json_get(input, "text")).bytes;

    if (json_is(verb, "read")) return read_file(target);
    if (json_is(verb, "write")) return write_file(target, text);
    if (json_is(verb, "keep")) return write_file(in_state(target), text);
    if (json_is(verb, "recall")) return read_file(in_state(target));
    if (json_is(verb, "env")) return getenv(target) ? deny("ok", getenv(target)) : deny("failed", "not set");
    abort();
}
