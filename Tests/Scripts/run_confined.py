"""Runs a unit's command under its restrictions, without systemd and without mounting anything.

Usage: run_confined.py UNIT [COMMAND...]

seccomp enforces SystemCallFilter, RestrictAddressFamilies and MemoryDenyWriteExecute. A refused
system call kills, where the unit would only make it fail, so that none goes unnoticed. Landlock
stands in for ProtectSystem, ReadWritePaths and PrivateTmp.
"""

import ctypes
import errno
import mmap
import os
import resource
import shlex
import socket
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict

libc = ctypes.CDLL(None, use_errno=True)
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p

KILL, FAIL, ALLOW = 0x80000000, 0x00050000, 0x7FFF0000
EQUAL, MASKED_EQUAL = 4, 7
NO_NEW_PRIVILEGES = 38
LANDLOCK_CREATE, LANDLOCK_ADD, LANDLOCK_RESTRICT = 444, 445, 446
# Writing to a file, and making, removing or moving any kind of file.
WRITE_FILE, ALL_WRITES = 0x2, 0x3FF2


def settings(path):
    values = defaultdict(list)
    with open(path) as file:
        for line in file:
            name, equals, value = line.strip().partition("=")
            if equals and not name.startswith("#"):
                values[name].append(value)
    return values


def system_calls(filters):
    listing = subprocess.check_output(
        ["systemd-analyze", "syscall-filter"], stderr=subprocess.DEVNULL, text=True
    )
    groups = {}
    for block in listing.split("\n\n"):
        lines = [line.strip() for line in block.splitlines() if "#" not in line]
        if lines:
            groups[lines[0]] = lines[1:]

    def expand(names):
        return {call for n in names for call in (expand(groups[n]) if n[0] == "@" else [n])}

    allowed = set()
    for line in filters:
        named = expand(line.lstrip("~").split())
        allowed = allowed - named if line.startswith("~") else allowed | named
    return allowed


def load_filter(default, rules):
    """Each rule is an action, a system call, and at most one test of an argument."""
    context = ctypes.c_void_p(seccomp.seccomp_init(ctypes.c_uint32(default)))
    for action, name, test in rules:
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        tests = struct.pack("IIQQ", *test) if test else None
        if number >= 0:
            action = ctypes.c_uint32(action)
            assert seccomp.seccomp_rule_add_array(context, action, number, bool(test), tests) == 0
    assert seccomp.seccomp_load(context) == 0


def allow_writes_only_to(directories):
    ruleset = libc.syscall(LANDLOCK_CREATE, struct.pack("Q", ALL_WRITES), 8, 0)
    if ruleset < 0:
        return print("This kernel has no Landlock, so writes are not confined.", file=sys.stderr)
    for path, access in [(path, ALL_WRITES) for path in directories] + [("/dev/null", WRITE_FILE)]:
        rule = struct.pack("=Qi", access, os.open(path, os.O_PATH))
        assert libc.syscall(LANDLOCK_ADD, ruleset, 1, rule, 0) == 0
    assert libc.syscall(LANDLOCK_RESTRICT, ruleset, 0) == 0


def main():
    unit = settings(sys.argv[1])
    for name, values in settings(unit["EnvironmentFile"][0]).items():
        os.environ[name] = values[-1].strip('"')
    os.environ["TMPDIR"] = tempfile.mkdtemp()
    command = sys.argv[2:] or shlex.split(os.path.expandvars(unit["ExecStart"][0]))
    allowed = system_calls(unit["SystemCallFilter"])
    families = {getattr(socket, name) for name in unit["RestrictAddressFamilies"][0].split()}

    os.umask(int(unit["UMask"][0], 8))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    assert libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
    allow_writes_only_to([*unit["ReadWritePaths"][0].split(), os.environ["TMPDIR"]])
    both = mmap.PROT_WRITE | mmap.PROT_EXEC
    refusals = [
        (KILL, "mmap", (2, MASKED_EQUAL, both, both)),
        (KILL, "mprotect", (2, MASKED_EQUAL, mmap.PROT_EXEC, mmap.PROT_EXEC)),
    ]
    for family in set(range(64)) - families:
        refusals.append((FAIL | errno.EAFNOSUPPORT, "socket", (0, EQUAL, family, 0)))
    load_filter(ALLOW, refusals)
    load_filter(KILL, [(ALLOW, name, None) for name in allowed])
    os.execvp(command[0], command)


main()
