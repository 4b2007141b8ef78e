"""Usage: control.py ACT NAME. A badly behaved peer of the control socket that has this name."""

import socket
import sys
import time
from pathlib import Path

act, name = sys.argv[1:]


def new_socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def connect() -> socket.socket:
    connection = new_socket()
    connection.settimeout(10)
    connection.connect("\0" + name)
    return connection


if act == "ask":
    client = connect()
    try:
        client.send(b"dance")
        print(client.recv(256).decode() or "hung up")
    except ConnectionError:
        print("hung up")
    sys.exit()

if act == "late":
    client = connect()
    print("ready", flush=True)
    while not Path("ask-now").exists():
        time.sleep(0.01)
    client.send(b"progress")
    print(len(client.recv(1 << 20)), "bytes", flush=True)
    sys.exit()

if act == "crowd":
    held = [connect() for _ in range(300)]
    for _ in range(50):
        held[-1].send(b"never reads the answer")
else:
    held = [new_socket()]
    held[0].bind("\0" + name)
    held[0].listen()
print("ready", flush=True)
time.sleep(60)
