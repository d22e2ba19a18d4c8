"""One run, from the command line to the exit code."""

import atexit
import builtins
import os
import runpy
import sys
import warnings
from importlib.machinery import SourceFileLoader
from types import ModuleType

from wit_world.imports.system import Command

from cell import (
    clocks,
    compiler,
    environment,
    exits,
    files,
    host,
    imports,
    library,
    popen,
    streams,
    threads,
    zones,
)
from cell.command_line import CommandLine, Source, UsageError

_main = ModuleType("__main__")


def install() -> None:
    vars(_main).update(__builtins__=builtins)
    sys.modules["__main__"] = _main


def run(command: Command) -> int:
    if command.argv[0] == compiler.NAME:
        return compiler.run(command.argv[1])
    try:
        code = exits.code_of(lambda: _start(command))
        exits.code_of(_finish)
        _flush()
    except exits.Halt as halt:
        code = exits.caught(halt)
    imports.report_missing()
    return code


def _start(command: Command) -> None:
    environment.start(command.env)
    clocks.start()
    zones.start()
    _enter(command.cwd)
    try:
        line = CommandLine(command.argv)
    except UsageError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    sys.argv, sys.orig_argv = line.argv, command.argv
    _configure(line)

    match line.source:
        case Source.FILE:
            _run_file(line, os.path.join(command.cwd, line.target))
        case Source.CODE:
            _search(line, "")
            _execute(line, line.target, "<string>")
        case Source.STDIN:
            _search(line, "")
            _main.__file__ = "<stdin>"
            _execute(line, sys.stdin.buffer.read(), "<stdin>")
        case Source.MODULE:
            _search(line, command.cwd)
            _run_module(line.target)
        case Source.VERSION:
            print("Python", sys.version.split()[0])


def _enter(folder: str) -> None:
    """Changes folder. A script that only reads its event can do without one that it cannot see."""
    try:
        os.chdir(folder)
    except OSError:
        host.lacks_feature(f"the working directory {folder}")


def _setting(line: CommandLine, name: str) -> str:
    return environment.setting(name) if line.use_environment else ""


def _configure(line: CommandLine) -> None:
    if line.unbuffered or _setting(line, "PYTHONUNBUFFERED"):
        streams.unbuffer()
    if filters := [*filter(None, _setting(line, "PYTHONWARNINGS").split(",")), *line.warnings]:
        sys.warnoptions[:] = filters
        vars(warnings)["_processoptions"](filters)


def _search(line: CommandLine, beside_script: str) -> None:
    folders = [beside_script] if line.search_beside_script else []
    if extra := _setting(line, "PYTHONPATH"):
        folders += map(os.path.abspath, extra.split(":"))
    imports.start(folders)


def _run_file(line: CommandLine, path: str) -> None:
    try:
        source = host.load(path)
    except OSError as error:
        if os.path.isdir(path):
            _search(line, path)
            _run_module("__main__")
            return
        if isinstance(error, FileNotFoundError):
            host.lacks_script(path)
        reason = f"[Errno {error.errno}] {error.strerror}"
        print(f"python3: can't open file {path!r}: {reason}", file=sys.stderr)
        sys.exit(2)
    real = os.path.realpath(path) if os.path.islink(path) else os.path.normpath(path)
    _search(line, os.path.dirname(real))
    loader = SourceFileLoader("__main__", path)
    vars(_main).update(__file__=path, __cached__=None, __loader__=loader)
    exec(compiler.code_of(source, path, min(line.optimize, 2)), vars(_main))  # noqa: S102


def _run_module(name: str) -> None:
    if code := library.programs.get(name):
        vars(_main).update(__file__=code.co_filename, __spec__=sys.modules[name].__spec__)
        exec(code, vars(_main))  # noqa: S102
        return
    if name in sys.modules and name != "__main__":
        host.lacks_feature(f"python3 -m {name}")
        sys.exit(f"{sys.executable}: No code object available for {name}")
    vars(runpy)["_run_module_as_main"](name, alter_argv=name != "__main__")


def _execute(line: CommandLine, source: str | bytes, name: str) -> None:
    code = compile(source, name, "exec", dont_inherit=True, optimize=min(line.optimize, 2))
    exec(code, vars(_main))  # noqa: S102


def _finish() -> None:
    """The part of finalisation that a script can observe. The host frees the rest."""
    threads.finish()
    atexit._run_exitfuncs()
    popen.finish()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__, *files.written):
        try:
            if stream:
                stream.flush()
        except Exception:  # noqa: BLE001, S112
            continue  # Closed, or replaced by something that is no stream.
