"""Which system calls a confined kernel may make. Any call not listed here does not exist for it.

A filter sees only a call's numbers. Where the answer depends on more (is that process mine, how
many have I started?) the call waits for the warm parent, which decides in `answer`.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from contextlib import suppress

import psutil
import pyseccomp as seccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NOTIFY, Arg

from ..kernel import libc
from ..processes import ProcessTree, in_group, total

ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile splice
    copy_file_range open openat creat close close_range dup dup2 dup3 pipe pipe2 flock fadvise64
    fsync fdatasync truncate ftruncate stat lstat fstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 getdents getdents64 getcwd chdir fchdir readlink readlinkat umask mkdir
    mkdirat rmdir rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat mknodat
    brk mmap munmap mremap mprotect madvise msync mincore mbind get_mempolicy membarrier
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 futex set_robust_list set_tid_address rseq arch_prctl
    sendto sendmsg recvfrom recvmsg shutdown getsockname getpeername getsockopt
    execve exit exit_group wait4 waitid restart_syscall sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min getpriority
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack pause alarm getitimer setitimer timer_create timer_settime timer_gettime
    timer_delete timerfd_create timerfd_settime timerfd_gettime nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit setrlimit
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getgid getegid getresuid getresgid
    getgroups setresuid setresgid capget uname sysinfo getcpu getrandom
"""
# These succeed and do nothing, so that shutil.copy and start_new_session=True still work.
# Landlock does not guard a file's mode, owner or times, and nothing may leave the process group.
IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimesat
    setsid setpgid setpriority sched_setaffinity
"""
UNSUPPORTED = """
    fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
    setxattr lsetxattr fsetxattr
"""
SIGNALLING = "kill tkill tgkill"

FCNTLS = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL),
    *(fcntl.F_SETFL, fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW),
)
IOCTLS = (termios.TCGETS, termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
NEW_NAMESPACES = 0x7E020000
SOCKET_TYPE = 0xF

# From <linux/seccomp.h>. The binding does not give out the listener's descriptor.
SET_MODE_FILTER, NEW_LISTENER, INSTRUCTION_BYTES = 1, 8, 8
RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTIFICATION = struct.Struct("=Q8xi12xi44x")  # id, call, first argument
RESPONSE = struct.Struct("=QqiI")  # id, value, error, flags


def _numbers(names: str) -> set[int]:
    """A negative number is a call that this kind of processor lacks."""
    found = (seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) for name in names.split())
    return {number for number in found if number >= 0}


SIGNALLING_NUMBERS = _numbers(SIGNALLING)


class Filter:
    """Compiled once, to be loaded by each fork."""

    def __init__(self) -> None:
        with tempfile.TemporaryFile() as file:
            _rules().export_bpf(file)
            file.seek(0)
            code = file.read()
        self._code = ctypes.create_string_buffer(code)
        length = len(code) // INSTRUCTION_BYTES
        self._program = struct.pack("HP", length, ctypes.addressof(self._code))
        (self._call,) = _numbers("seccomp")

    def load(self) -> int:
        """Returns the listener, the descriptor to give to `answer`."""
        listener = libc().syscall(self._call, SET_MODE_FILTER, NEW_LISTENER, self._program)
        if listener < 0:
            raise OSError(ctypes.get_errno(), "The system refused a seccomp filter")
        return listener


def _rules() -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    for action, names in (
        (ALLOW, ALLOWED),
        (ERRNO(0), IGNORED),
        (ERRNO(errno.ENOTSUP), UNSUPPORTED),
        (ERRNO(errno.ENETDOWN), "socket"),
        (NOTIFY, f"{SIGNALLING} fork vfork"),
    ):
        for number in _numbers(names):
            rules.add_rule(action, number)
    rules.add_rule(NOTIFY, "clone", Arg(0, MASKED_EQ, NEW_NAMESPACES, 0))
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0))
    # A datagram pair could send to any address.
    stream = Arg(1, MASKED_EQ, SOCKET_TYPE, socket.SOCK_STREAM)
    rules.add_rule(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), stream)
    for name, commands in ("fcntl", FCNTLS), ("ioctl", IOCTLS):
        for command in commands:
            rules.add_rule(ALLOW, name, Arg(1, EQ, command))
    return rules


def answer(listener: int, group: int, most_tasks: int) -> None:
    """Decide one waiting call: signals stay inside the group, and the group stays small."""
    with suppress(OSError):  # the caller was interrupted or killed meanwhile
        notification = bytearray(NOTIFICATION.size)
        fcntl.ioctl(listener, RECEIVE, notification)
        identifier, call, target = NOTIFICATION.unpack(notification)
        if call in SIGNALLING_NUMBERS:
            refusal = _refusal_to_signal(target, group)
        else:
            tasks = total(psutil.Process.num_threads, ProcessTree(group, sealed=True).members())
            # One too many gets through, for the grader to see and to end the cell.
            refusal = errno.EAGAIN if tasks > most_tasks else 0
        response = RESPONSE.pack(identifier, 0, -refusal, 0 if refusal else CONTINUE)
        fcntl.ioctl(listener, SEND, response)


def _refusal_to_signal(target: int, group: int) -> int:
    if target in (0, -group) or (target > 0 and in_group(target, group)):
        return 0
    return errno.EPERM if os.access(f"/proc/{abs(target)}", os.F_OK) else errno.ESRCH
