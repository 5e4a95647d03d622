"""Runs pillarctl on a terminal of its own."""

import os
import pty
import select
import subprocess
import termios

from support.system import program, wait_until


class Terminal:
    def __init__(self, broker, *args):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (24, 100))
        self.shown = b""
        self._matched = 0
        command = [program("pillarctl"), "--socket", broker.control_socket, *args]
        self.process = subprocess.Popen(command, stdin=self.slave, stdout=self.slave, stderr=self.slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.shown += os.read(self.master, 65536)
        return self.shown

    def expect(self, text):
        """Waits for `text` to be shown after what was expected last."""
        end = wait_until(lambda: self.read().find(text.encode(), self._matched) + 1, repr(text))
        self._matched = end - 1 + len(text.encode())

    def type(self, text):
        os.write(self.master, text.encode())

    def type_secret(self, prompt, secret):
        self.expect(prompt)
        wait_until(lambda: not self.echoes, "the echo to be turned off")
        self.type(secret + "\n")

    def wait(self):
        wait_until(lambda: (self.read(), self.process.poll())[1] is not None, "pillarctl to end")
        self.read()
        return self.process.returncode


def refusal(broker, *args, stdin=""):
    """What a command that must fail says."""
    result = broker.ctl(*args, check=False, stdin=stdin)
    assert result.returncode == 1, result
    return result.stderr
