"""A real Dask scheduler and its workers, as processes on loopback."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import distributed

_QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LoopbackCluster(ExitStack):
    """Workers run in `folder`, where they can see none of the client's relative paths."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self._log = self.enter_context((folder / "log").open("w"))
        self.scheduler = self._start("scheduler", "--port", "0", stderr=subprocess.PIPE, text=True)
        lines = (re.search(r"Scheduler at:\s*(\S+)", line) for line in self.scheduler.stderr)
        self.address = next(filter(None, lines))[1]
        drain = [sys.executable, "-c", "import sys; sys.stdin.read()"]
        self.callback(subprocess.Popen(drain, stdin=self.scheduler.stderr).wait)
        self.callback(self.scheduler.kill)
        self.client = self.enter_context(distributed.Client(self.address, set_as_default=False))

    def add_worker(self, wait=True, nanny=False, memory="0", **variables):
        before = len(self.client.nthreads())
        options = ["--nthreads", "1", "--nanny" if nanny else "--no-nanny"]
        options += ["--memory-limit", memory]
        environment = os.environ | {"SUNLIT_DEVICE": "cpu"} | variables
        worker = self._start("worker", self.address, *options, env=environment, stderr=self._log)
        if wait:
            self.client.wait_for_workers(before + 1, timeout=60)
        return worker

    def _start(self, role, *arguments, **options):
        command = [sys.executable, "-m", "dask", role, *arguments, *_QUIET]
        process = self.enter_context(subprocess.Popen(command, cwd=self._folder, **options))
        self.callback(process.kill)
        return process
