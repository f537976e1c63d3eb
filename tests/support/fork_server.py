"""The warm process: it imports what the commands need, and forks for each request until its input is closed.

Each request gets two forks. The first reports the exit status of the second, and kills it if the caller goes away.
"""

import atexit
import gc
import json
import logging
import os
import pkgutil
import runpy
import select
import shlex
import signal
import socket
import struct
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

import datavet
from datavet.reports import html
from datavet.text.front_ends import front_end
from datavet.text.translation import language
from datavet.values import vocabulary
from datavet.values.labels import places
from datavet_cli.console.terminal import is_verbose
from datavet_cli.launching import configure_prefect
from datavet_cli.packages import import_our_packages

NUMBER = struct.Struct("i")
PRELOADED = (
    *("flows.apply", "flows.ask", "flows.benchmark", "flows.readiness", "flows.research"),
    *("anyio._backends._asyncio", "fastapi", "prefect.blocks.system", "prefect.flow_engine", "prefect.runner.server"),
    *("prefect.server.api.server", "prefect_dask", "great_expectations", "openai.resources"),
    *("matplotlib.backends.backend_agg", "sklearn.ensemble", "statsmodels.api"),
)
INTERPRETER = """#!/bin/sh
case "$1 $2 $3" in
  "-m prefect.engine"* | "-P -m datavet_cli."* | "-P -m streamlit") exec {python} -I -S {script} {address} "$@" ;;
esac
exec {python} "$@"
"""
"""What a fork has for `sys.executable`, so that deployed runs, the page and the page's runs are forks too."""


def write_interpreter(address):
    words = {"python": sys.executable, "script": str(Path(__file__).with_name("forks.py")), "address": address}
    path = Path(address).with_name("python")
    path.write_text(INTERPRETER.format_map({name: shlex.quote(word) for name, word in words.items()}))
    path.chmod(0o700)
    return str(path)


def reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def next_fork(listener):
    """Return a caller's connection, in a new process."""
    signal.signal(signal.SIGCHLD, reap)
    while listener in select.select([listener, sys.stdin], [], [])[0]:
        link, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return link
        link.close()
    os._exit(0)


def supervise(link, pid):
    with suppress(OSError):
        link.sendall(NUMBER.pack(pid))
    if link in select.select([link, os.pidfd_open(pid)], [], [])[0]:
        os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        link.sendall(NUMBER.pack(status))
    os._exit(0)


def take_over(streams, env, cwd):
    """Give this process the caller's streams, environment and folder, and Ctrl-C as in a terminal."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    tempfile.tempdir = None
    signal.signal(signal.SIGINT, signal.default_int_handler)


def load_what_never_changes():
    """Each run would read these lists and compile these templates. None of them depends on a setting."""
    vocabulary.scales()
    places._registers()
    for folder in Path(datavet.__file__).parent.rglob("templates"):
        environment = html._environment(folder, True, language(), front_end().has_buttons)
        for name in environment.list_templates(["html", "svg", "css"]):
            environment.get_template(name)


def warm_up():
    gc.disable()
    configure_prefect()
    import_our_packages()
    library = [module.name for module in pkgutil.walk_packages(datavet.__path__, "datavet.")]
    for module in (*PRELOADED, *library):
        import_module(module)
    # These models put off building their validators until their first use.
    for name, module in list(sys.modules.items()):
        if name.startswith(("datavet.", "flows.", "tasks.", "prefect.client.schemas.")):
            for value in list(vars(module).values()):
                if isinstance(value, type(BaseModel)) and value.__module__ == name:
                    value.model_rebuild(raise_errors=False)
    load_what_never_changes()
    gc.freeze()
    gc.enable()


def read_prefects_settings_again():
    """Prefect reads them when it is imported, which a command does after `configure_prefect`."""
    from prefect.context import refresh_global_settings_context
    from prefect.logging.configuration import setup_logging

    configure_prefect()
    refresh_global_settings_context()
    if is_verbose():
        logging.raiseExceptions = True
        setup_logging(incremental=False)


def end(status):
    """End as Python does, but for freeing every object, which would copy all the memory that the fork shares."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main(address, descriptor):
    warm_up()
    sys.executable = write_interpreter(address)

    link = next_fork(socket.socket(fileno=int(descriptor)))
    streams = socket.recv_fds(link, 1, 3)[1]
    with link.makefile() as lines:
        request = json.loads(lines.readline())
    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        supervise(link, pid)
    link.close()

    take_over(streams, request["env"], request["cwd"])
    is_module = request["arguments"][0] == "-m"
    sys.argv = request["arguments"][1:] if is_module else request["arguments"]
    read_prefects_settings_again()
    try:
        if is_module:
            sys.modules.pop(sys.argv[0], None)
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as leaving:
        if not isinstance(leaving.code, int | None):
            raise
        end(leaving.code or 0)
    end(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
