"""How the worker gives up its rights before it runs any code. This must happen while it has only one thread."""

import ctypes
import struct
import sys
from pathlib import Path

PR_SET_PDEATHSIG, PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 1, 22, 2
SIGKILL = 9
CAPABILITY_VERSION_3 = 0x20080522
PROCESS_INFO_PATHS = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/fs/cgroup", "/sys/devices/system/cpu")


def limit_resources(memory_bytes: int, file_bytes: int) -> None:
    """Limit this process's memory and the size of its files, and turn off core dumps, where the system can."""
    if sys.platform == "win32":
        return
    import resource

    limits = {resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        # RLIMIT_AS would count reserved address space, on which numpy and DuckDB hang. macOS counts it here too.
        limits[resource.RLIMIT_DATA] = memory_bytes
    for kind, most in limits.items():
        hard = resource.getrlimit(kind)[1]
        most = most if hard == resource.RLIM_INFINITY else min(most, hard)
        resource.setrlimit(kind, (most, most))


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends. Unlike a thread, that works while code holds the GIL."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, SIGKILL)


def confine_on_linux(readable: list[str], own_folder: str, seccomp_program: bytes) -> None:
    """Restrict this process's files with Landlock, drop its capabilities, and install the seccomp filter."""
    from py_landlock import AccessFs, Landlock

    libc = ctypes.CDLL(None, use_errno=True)
    _check_status(libc.prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0), "prctl")
    rules = Landlock(strict=False)
    for path in map(Path, [*readable, *PROCESS_INFO_PATHS]):
        if path.is_dir():
            rules.allow_read(path)
        elif path.exists():
            rules.add_path_rule(path, access=AccessFs.READ_FILE)
    rules.add_path_rule("/dev/null", access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    rules.allow_read_write(own_folder).add_path_rule(own_folder, access=AccessFs.REFER).apply()
    # Root could otherwise raise its own limits again.
    header, none = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION_3, 0)), bytes(24)
    _check_status(libc.capset(header, none), "capset")
    instructions = ctypes.create_string_buffer(seccomp_program)
    program = struct.pack("HP", len(seccomp_program) // 8, ctypes.addressof(instructions))
    _check_status(libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0), "seccomp")


def _check_status(status: int, call: str) -> None:
    if status:
        raise OSError(ctypes.get_errno(), f"{call} was refused")
