"""Code shared between hooks."""
