// Does what the tool's input says, and denies with the result. ../capabilities.rs lists the verbs.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	var event struct {
		Input struct{ Verb, Target, Text string } `json:"tool_input"`
	}
	if err := json.NewDecoder(os.Stdin).Decode(&event); err != nil {
		panic(err)
	}
	if result, err := perform(event.Input.Verb, event.Input.Target, event.Input.Text); err != nil {
		fmt.Fprint(os.Stderr, "failed:", err)
	} else {
		fmt.Fprint(os.Stderr, "ok:", result)
	}
	os.Exit(2)
}

func perform(verb, target, text string) (string, error) {
	if verb == "keep" || verb == "recall" {
		target = filepath.Join(os.Getenv("HOOKCELL_STATE_DIR"), target)
	}
	switch verb {
	case "read", "recall":
		bytes, err := os.ReadFile(target)
		return string(bytes), err
	case "write", "keep":
		return "", os.WriteFile(target, []byte(text), 0o644)
	case "env":
		if value, isSet := os.LookupEnv(target); isSet {
			return value, nil
		}
		return "", errors.New("not set")
	}
	panic("unknown verb " + verb)
}
