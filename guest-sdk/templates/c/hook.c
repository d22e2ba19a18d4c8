// A hook that refuses dangerous shell commands.
//
// The event arrives as JSON on stdin. Exit 0 has no opinion, exit 2 denies with the reason on
// stderr, and any other code is a failure. To say more, print JSON on stdout and exit 0.

#include <ctype.h>

#include "json.h"

enum { PASS = 0, FAIL = 1, DENY = 2 };

static bool has_word(Text text, const char *word) {
    size_t start = 0;
    for (size_t end = 0; end <= text.length; end++) {
        if (end < text.length && !isspace((unsigned char)text.bytes[end])) continue;
        if (text_is((Text){text.bytes + start, end - start}, word)) return true;
        start = end + 1;
    }
    return false;
}

// Returns the reason to deny, or NULL for no opinion.
// After a change, add a case to cases.json and run `hookcell build` and `hookcell test`.
static const char *guard(Json event) {
    if (!json_is(json_get(event, "hook_event_name"), "PreToolUse")) return NULL;
    if (!json_is(json_get(event, "tool_name"), "Bash")) return NULL;

    Text command = json_text(json_get(json_get(event, "tool_input"), "command"));
    const char *reason = NULL;
    if (has_word(command, "push") && (has_word(command, "--force") || has_word(command, "-f"))) {
        reason = "force push is not allowed";
    } else if (has_word(command, "rm") && has_word(command, "-rf")) {
        reason = "rm -rf is not allowed";
    }
    free(command.bytes);
    return reason;
}

int main(void) {
    Json event = json_read(stdin);
    if (!event.start) {
        fputs("cannot read the event: it is not JSON\n", stderr);
        return FAIL;
    }
    const char *reason = guard(event);
    if (!reason) return PASS;
    fprintf(stderr, "%s\n", reason);
    return DENY;
}
