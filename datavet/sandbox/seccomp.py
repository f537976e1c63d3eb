"""A seccomp filter that allows only the system calls that computing on files needs.

It closes what Landlock leaves open: sockets, new processes, signals, links and changes to a file's mode. It is
assembled here because the bindings of libseccomp need that library to be installed.
"""

import errno
import os
import struct
from typing import NamedTuple

ARCHITECTURES = {"x86_64": ("x86_64", 0xC000003E), "aarch64": ("arm64", 0xC00000B7)}
"""By `platform.machine()`: the name of its table of calls, and its AUDIT_ARCH value."""

ALWAYS_ALLOWED = """
read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range dup dup2 dup3
pipe pipe2 sendfile copy_file_range fsync fdatasync ftruncate fadvise64 flock
stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
mmap munmap mremap mprotect madvise msync brk membarrier
futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer pause
poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname getrandom
getpid getppid gettid getuid geteuid getgid getegid getgroups exit exit_group
"""

LOAD, AND, JUMP_IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
ALLOW, FAIL_WITH, KILL = 0x7FFF0000, 0x00050000, 0x80000000
NUMBER_AT, ARCHITECTURE_AT, ARGUMENTS_AT = 0, 4, 16
CLONE_THREAD = 0x10000

Instruction = tuple[int, int, int, int]


class ArgumentFilter(NamedTuple):
    """The call is allowed if this argument, masked, has one of these values."""

    argument: int
    values: tuple[int, ...]
    mask: int = 0xFFFFFFFF


def _argument_filters() -> dict[str, ArgumentFilter]:
    """Return the system calls that are allowed only with certain arguments."""
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    modes = (os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC)
    duplicating_and_locking = (*range(8), 36, 37, 38, 1030)
    terminal_queries_and_flags = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
    thread_names = (15, 16)
    return {
        "open": ArgumentFilter(1, modes, os.O_WRONLY | os.O_RDWR | os.O_TRUNC),
        "openat": ArgumentFilter(2, modes, os.O_WRONLY | os.O_RDWR | os.O_TRUNC),
        "clone": ArgumentFilter(0, (CLONE_THREAD,), CLONE_THREAD),
        "fcntl": ArgumentFilter(1, duplicating_and_locking),
        "ioctl": ArgumentFilter(1, terminal_queries_and_flags),
        "prctl": ArgumentFilter(0, thread_names),
        "prlimit64": ArgumentFilter(0, (0,)),
    }


def filter_program(machine: str) -> bytes:
    """Return the filter as a BPF program for this architecture."""
    import system_calls

    table, audit_value = ARCHITECTURES[machine]
    numbers = system_calls.syscalls()
    allow, deny = (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, FAIL_WITH | errno.EPERM)
    rules: dict[str, list[Instruction]] = {name: [allow] for name in ALWAYS_ALLOWED.split()}
    # A filter cannot see the flags of clone3. The C library falls back to clone on this error.
    rules["clone3"] = [(RETURN, 0, 0, FAIL_WITH | errno.ENOSYS)]
    for name, allowed in _argument_filters().items():
        tests = [(JUMP_IF_EQUAL, len(allowed.values) - at, 0, value) for at, value in enumerate(allowed.values)]
        rules[name] = [
            (LOAD, 0, 0, ARGUMENTS_AT + 8 * allowed.argument),
            (AND, 0, 0, allowed.mask),
            *tests,
            deny,
            allow,
        ]
    program = [
        (LOAD, 0, 0, ARCHITECTURE_AT),
        (JUMP_IF_EQUAL, 1, 0, audit_value),
        (RETURN, 0, 0, KILL),
        (LOAD, 0, 0, NUMBER_AT),
    ]
    for name, rule in rules.items():
        try:
            program += [(JUMP_IF_EQUAL, 0, len(rule), numbers.get(name, table)), *rule]
        except system_calls.NotSupportedSystemCall:
            continue
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, deny])
