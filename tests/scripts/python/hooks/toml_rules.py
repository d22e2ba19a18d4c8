"""Applies the rules in a TOML file, and logs each verdict."""

import json
import logging
import re
import sys

try:
    import tomllib
except ImportError:
    import tomli as tomllib

logging.basicConfig(filename="rules.log", level=logging.INFO, format="%(levelname)s %(message)s")
with open("config/rules.toml", "rb") as file:
    rules = tomllib.load(file)["rule"]
with open("/dev/stdin") as stdin:
    command = json.load(stdin)["tool_input"]["command"]
for rule in rules:
    if re.search(rule["pattern"], command):
        logging.getLogger(__name__).warning("%r: %s", command, rule["message"])
        sys.exit(2)
logging.getLogger(__name__).info("%r passed", command)
