"""Gives libfprint's virtual reader its commands, once a client of fprintd waits for a finger.

Usage: touch_virtual_reader.py SOCKET COMMAND...
"""

import pathlib
import socket
import sys
import time

import dbus

bus = dbus.SystemBus()


def finger_is_needed():
    device = bus.get_object("net.reactivated.Fprint", "/net/reactivated/Fprint/Device/0", introspect=False)
    return device.Get("net.reactivated.Fprint.Device", "finger-needed", dbus_interface=dbus.PROPERTIES_IFACE)


def clients_are_asleep():
    """fprintd-verify drops a result that arrives before it has seen its own request succeed."""
    for name in bus.list_names():
        pid = bus.get_object(dbus.BUS_DAEMON_NAME, "/").GetConnectionUnixProcessID(name)
        process = pathlib.Path(f"/proc/{int(pid)}")
        if (process / "comm").read_text().startswith("fprintd-"):
            # The main thread comes last, since the others wake it.
            threads = sorted(process.glob("task/*/stat"), key=lambda path: path.parent.name == process.name)
            if any(thread.read_text().rpartition(") ")[2][0] != "S" for thread in threads):
                return False
    return True


def is_ready():
    try:
        return finger_is_needed() and clients_are_asleep()
    except (dbus.DBusException, OSError):
        return False


while not is_ready():
    time.sleep(0.01)
for command in sys.argv[2:]:
    with socket.socket(socket.AF_UNIX) as reader:
        reader.connect(sys.argv[1])
        reader.sendall(command.encode())
        reader.recv(1)
