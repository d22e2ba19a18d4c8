// A hook that refuses dangerous shell commands.
//
// The event arrives as JSON on stdin. Exit 0 has no opinion, exit 2 denies with the reason on
// stderr, and any other code is a failure. To say more, print JSON on stdout and exit 0.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

// guard returns the reason to deny, or "" for no opinion.
// After a change, add a case to cases.json and run `hookcell build` and `hookcell test`.
func guard(event object) string {
	if field[string](event, "hook_event_name") != "PreToolUse" || field[string](event, "tool_name") != "Bash" {
		return ""
	}
	input := field[object](event, "tool_input")
	words := strings.Fields(field[string](input, "command"))
	has := func(word string) bool { return slices.Contains(words, word) }

	switch {
	case has("push") && (has("--force") || has("-f")):
		return "force push is not allowed"
	case has("rm") && has("-rf"):
		return "rm -rf is not allowed"
	}
	return ""
}

// An object's members stay text until asked for, so that an odd one spoils no other.
// A struct would also take "Command" for "command", which the agent does not.
type object map[string]json.RawMessage

// field returns a member, or the zero value if it is missing or of another type.
func field[T any](members object, name string) T {
	var value, zero T
	if json.Unmarshal(members[name], &value) != nil {
		return zero
	}
	return value
}

func main() {
	// Go exits with 2 when it crashes, which would read as a denial. A panic exits with 1
	// instead, and what cannot be recovered here, such as another goroutine's panic, traps.
	debug.SetTraceback("crash")
	defer func() {
		if problem := recover(); problem != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n%s", problem, panicStack())
			os.Exit(1)
		}
	}()

	var event object
	if err := json.NewDecoder(os.Stdin).Decode(&event); err != nil {
		fmt.Fprintln(os.Stderr, "cannot read the event:", err)
		os.Exit(1)
	}
	if reason := guard(event); reason != "" {
		fmt.Fprintln(os.Stderr, reason)
		os.Exit(2)
	}
}

// panicStack returns the stack from the line that panicked, without the frames that recover.
func panicStack() string {
	stack := string(debug.Stack())
	if _, below, found := strings.Cut(stack, "\npanic("); found {
		return strings.SplitN(below, "\n", 3)[2]
	}
	return stack
}
