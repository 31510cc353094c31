"""What a decoder may do with a bad file. These run in the child that decodes videos."""

import os
import signal
import time


def hang(file):
    time.sleep(600)


def crash(file):
    os.kill(os.getpid(), signal.SIGSEGV)


def hoard(file):
    return len(bytes(5 * 2**30))  # never touched, so it would cost nothing without the limit


def fail(file):
    raise ValueError("bad \x1b[31mtable")


def rewrite(file, path):
    file.read(1)
    with open(path, "r+b") as other:
        other.write(b"?")
    return "a result"


def first_byte(file):
    return file.read(1)
