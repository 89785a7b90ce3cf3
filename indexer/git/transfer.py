"""Running a git command that uses the network, with an inactivity timeout and cancellation."""

import atexit
import os
import selectors
import subprocess
import time
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile

from kb.cancellation import POLL_SECONDS, raise_if_cancelled

_TERMINATION_GRACE_SECONDS = 0.5
_running_processes: set[subprocess.Popen[bytes]] = set()


def run_transfer(
    command: list[str], environment: dict[str, str], stdin: bytes, inactivity_timeout: float
) -> subprocess.CompletedProcess[bytes]:
    """Raises `TimeoutExpired` after `inactivity_timeout` seconds in which git neither receives nor reports anything.

    Git's packet and packfile traces show activity on every transport, also for commands that have no `--progress`.
    """
    raise_if_cancelled()
    with ExitStack() as stack:
        input_file, output_file, error_file = (stack.enter_context(TemporaryFile()) for _ in range(3))
        input_file.write(stdin)
        input_file.seek(0)
        trace_reader, trace_writer = os.pipe()
        stack.callback(os.close, trace_reader)
        traces = dict.fromkeys(("GIT_TRACE_PACKET", "GIT_TRACE_PACKFILE"), f"/dev/fd/{trace_writer}")
        try:
            # Git stays in this process group, so that ssh can ask for a passphrase on the terminal.
            process = subprocess.Popen(
                command,
                env=environment | traces,
                stdin=input_file,
                stdout=output_file,
                stderr=error_file,
                pass_fds=[trace_writer],
            )
        finally:
            os.close(trace_writer)
        try:
            _running_processes.add(process)
            _wait_while_active(process, trace_reader, error_file.fileno(), inactivity_timeout)
        finally:
            _terminate_process_tree(process)
            _running_processes.discard(process)
        raise_if_cancelled()
        output_file.seek(0)
        error_file.seek(0)
        return subprocess.CompletedProcess(command, process.returncode, output_file.read(), error_file.read())


def _wait_while_active(process: subprocess.Popen[bytes], trace_fd: int, stderr_fd: int, timeout: float) -> None:
    last_activity = time.monotonic()
    last_stderr_size = 0
    with selectors.DefaultSelector() as selector:
        selector.register(trace_fd, selectors.EVENT_READ)
        while process.poll() is None:
            raise_if_cancelled()
            trace = os.read(trace_fd, 1 << 16) if selector.select(POLL_SECONDS) else None
            if trace == b"":  # end of file: git is exiting
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
            stderr_size = os.fstat(stderr_fd).st_size
            if trace or stderr_size > last_stderr_size:
                last_activity = time.monotonic()
                last_stderr_size = stderr_size
            elif time.monotonic() - last_activity > timeout:
                raise subprocess.TimeoutExpired(process.args, timeout)


def _terminate_process_tree(process: subprocess.Popen[bytes]) -> None:
    """A blocked ssh or git-remote-http outlives its parent. SIGTERM comes first, so that git removes its lock files."""
    if process.poll() is not None:
        return
    import psutil

    tree = []
    with suppress(psutil.Error):
        root = psutil.Process(process.pid)
        tree = [root, *root.children(recursive=True)]
    for member in tree:
        with suppress(psutil.Error):
            member.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_TERMINATION_GRACE_SECONDS)
    for member in tree:
        with suppress(psutil.Error):
            member.kill()
    process.wait()


@atexit.register
def _terminate_running_processes() -> None:
    """The interpreter stops daemon threads without running their `finally` blocks."""
    for process in list(_running_processes):
        _terminate_process_tree(process)
