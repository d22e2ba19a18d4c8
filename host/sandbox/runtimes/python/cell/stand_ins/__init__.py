"""Modules that CPython has on Linux and not on WASI, as far as hooks use them."""
