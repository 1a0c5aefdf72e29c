"""profmill in the background."""

import os
import subprocess
import time
from contextlib import contextmanager

from .tools import PROFMILL, SANITIZER_OPTIONS


@contextmanager
def background(*arguments, **options):
    command = [str(word) for word in (PROFMILL, *arguments)]
    environment = {**os.environ, **SANITIZER_OPTIONS}
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=environment, **options
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
