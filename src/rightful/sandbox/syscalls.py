"""The system calls that a sandbox is refused, since they reach past its namespaces. This writes them as a filter.

The filter is classic BPF on `struct seccomp_data`, as seccomp(2) describes them. The numbers are the kernel's own.
"""

import errno
import platform
import socket
import struct
import termios
from collections.abc import Sequence
from typing import NamedTuple

from rightful.core.errors import StorageFailure


class _Machine(NamedTuple):
    """How a kind of processor is named to a filter, and its numbers for the calls that are refused."""

    audit_arch: int
    ioctl: int
    socket: int
    socketpair: int
    keyring: tuple[int, ...]
    """add_key, request_key and keyctl, which would reach the keys of the user's login."""


_MACHINES = {
    "x86_64": _Machine(audit_arch=0xC000003E, ioctl=16, socket=41, socketpair=53, keyring=(248, 249, 250)),
    "aarch64": _Machine(audit_arch=0xC00000B7, ioctl=29, socket=198, socketpair=199, keyring=(217, 218, 219)),
}
_IO_URING_SETUP = 425
"""A ring can make sockets without a system call."""
_X32_CALLS = 0x40000000
_SOCKET_TYPE_MASK = 0xF

# Offsets in `struct seccomp_data`. An argument is read by its low half, which is all that these calls look at.
_NUMBER = 0
_ARCH = 4
_FIRST_ARGUMENT = 16
_SECOND_ARGUMENT = 24

_LOAD = 0x20
_AND = 0x54
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_AT_LEAST = 0x35
_RETURN = 0x06
_ALLOW = 0x7FFF0000
_FAIL_WITH = 0x00050000


def syscall_filter(*, allows_unix_sockets: bool, has_gate: bool) -> bytes:
    """Write the filter for this machine. Without Unix sockets, a connected pair can still be made.

    Linux cannot hide a socket that is bound later. So the gate listens for sequenced packets, which few services do,
    and a sandbox with a gate may make sockets of that type alone. They cannot connect to a socket of another type.

    Raises:
        StorageFailure: The numbers of this processor's calls are not known.
    """
    machine = _MACHINES.get(platform.machine())
    if machine is None:
        raise StorageFailure("no-sandbox", f"A sandbox needs Linux on {' or '.join(_MACHINES)}. Run it on one.")
    # A program for another processor, such as a 32-bit one, has other numbers.
    program = [_step(_LOAD, _ARCH), _step(_JUMP_IF_EQUAL, machine.audit_arch, if_true=1), _fail(errno.ENOSYS)]
    program += [_step(_LOAD, _NUMBER), _step(_JUMP_IF_AT_LEAST, _X32_CALLS, if_false=1), _fail(errno.ENOSYS)]
    for number in (*machine.keyring, _IO_URING_SETUP):
        program += [_step(_JUMP_IF_EQUAL, number, if_false=1), _fail(errno.ENOSYS)]
    # These type into a terminal, for the user's shell to read.
    program += _refuse(machine.ioctl, argument=_SECOND_ARGUMENT, values=[termios.TIOCSTI, termios.TIOCLINUX])
    # A virtual machine's sockets to its host belong to no network namespace.
    families = [socket.AF_VSOCK]
    if not allows_unix_sockets:
        families.append(socket.AF_UNIX)
        # Even one of a pair can send datagrams to any path.
        types = [socket.SOCK_DGRAM, socket.SOCK_RAW]
        program += _refuse(machine.socketpair, argument=_SECOND_ARGUMENT, values=types, mask=_SOCKET_TYPE_MASK)
        if has_gate:
            program += _allow_unix_packets(machine.socket)
    program += _refuse(machine.socket, argument=_FIRST_ARGUMENT, values=families)
    return b"".join([*program, _step(_RETURN, _ALLOW)])


def _refuse(number: int, *, argument: int, values: Sequence[int], mask: int = 0xFFFFFFFF) -> list[bytes]:
    """Write the steps that fail a call if an argument has one of some values, and otherwise allow it."""
    steps = [_step(_LOAD, argument), _step(_AND, mask)]
    for value in values:
        steps += [_step(_JUMP_IF_EQUAL, value, if_false=1), _fail(errno.EPERM)]
    steps.append(_step(_RETURN, _ALLOW))
    return [_step(_JUMP_IF_EQUAL, number, if_false=len(steps)), *steps]


def _allow_unix_packets(number: int) -> list[bytes]:
    """Write the steps that allow `socket(AF_UNIX, SOCK_SEQPACKET)`, and leave any other call to the later steps."""
    return [
        _step(_JUMP_IF_EQUAL, number, if_false=7),
        _step(_LOAD, _FIRST_ARGUMENT),
        _step(_JUMP_IF_EQUAL, socket.AF_UNIX, if_false=4),
        _step(_LOAD, _SECOND_ARGUMENT),
        _step(_AND, _SOCKET_TYPE_MASK),
        _step(_JUMP_IF_EQUAL, socket.SOCK_SEQPACKET, if_false=1),
        _step(_RETURN, _ALLOW),
        _step(_LOAD, _NUMBER),
    ]


def _fail(error: int) -> bytes:
    return _step(_RETURN, _FAIL_WITH | error)


def _step(code: int, value: int, *, if_true: int = 0, if_false: int = 0) -> bytes:
    """Write a `struct sock_filter`. A jump says how many steps to skip."""
    return struct.pack("=HBBI", code, if_true, if_false, value)
