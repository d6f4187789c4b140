"""Opening recordings for tests of code listings."""

import shutil

from profviewer.formats.read import read_profile
from profviewer.report.code import function_assembly, function_source
from profviewer.symbols.base import SymbolOptions
from profviewer.workspace.filters import find_functions
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session
from tests.support import DEMOS, recording

NATIVE = DEMOS / "native" / "a" / "run1.json.gz"
JIT = recording("jit/run1/run1.json.gz")


def open_file(path, *, symbolicate=True, **symbols):
    options = OpenOptions(symbols=SymbolOptions(**symbols), symbolicate=symbolicate)
    session = Session(read_profile(path), path, options)
    session.symbolicate()
    return session


def view_of(session, threads=None, **query):
    threads = tuple(range(len(session.profile.threads))) if threads is None else threads
    return session.view(session.engine.default_query().replace(threads=threads, **query))


def source_of(session, name, **query):
    return function_source(session, view_of(session, **query), find_functions(session.engine, name))


def assembly_of(session, name, **query):
    return function_assembly(
        session, view_of(session, **query), find_functions(session.engine, name)
    )


def copy_build(name, folder):
    """Copy a demo build over a folder, with today's dates, as a rebuild would leave it."""
    ignore = shutil.ignore_patterns("run*") if folder.exists() else None
    build = DEMOS / "native" / name
    shutil.copytree(build, folder, copy_function=shutil.copyfile, ignore=ignore, dirs_exist_ok=True)
    return folder / "run1.json.gz"
