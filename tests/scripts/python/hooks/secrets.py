"""Patterns of credentials. The name shadows a module of the standard library."""

PATTERNS = {"password": r"password\s*=\s*['\"][^'\"]{6,}", "token": r"\btok_[0-9a-f]{12}\b"}
