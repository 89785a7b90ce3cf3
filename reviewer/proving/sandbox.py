"""Running a command in bubblewrap: no network, no home folder, none of the user's environment, and limits."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from kb.errors import BadInput
from kb.phrase import Phrase
from reviewer.options import Options

REPORT = "/run/knockon/out/report"
CACHE = "/run/knockon/cache"  # lasts for all the runs of one proof
CANCELLED = Phrase("was cancelled", "已取消")
_MB = 2**20
_LARGEST_FILE = 1024 * _MB
_PROCESSES = 8192
_ETC = "alternatives ld.so.cache localtime passwd group hosts mime.types protocols services ssl/certs".split()
_SYSTEM = [*"/usr /bin /sbin /lib /lib32 /lib64".split(), *(f"/etc/{name}" for name in _ETC)]
_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
_ENVIRONMENT = {"HOME": "/tmp", "LANG": "C.UTF-8", "CI": "true", "NO_COLOR": "1"}


@dataclass
class Needs:
    """What a toolchain needs of this machine. Everything keeps its own path, and is read-only."""

    mounts: list[Path] = field(default_factory=list)
    links: list[Path] = field(default_factory=list)  # symbolic links to make again, without what they point at
    path: list[Path] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)

    def __add__(self, other: Needs) -> Needs:
        return Needs(self.mounts + other.mounts, self.links + other.links, self.path + other.path, self.env | other.env)


@dataclass(frozen=True)
class Exit:
    code: int
    output: str
    report: bytes  # what the command wrote to REPORT
    stopped: Phrase | None  # why it was not left to finish


class Sandbox:
    def __init__(self, options: Options) -> None:
        """Raises `BadInput` unless a sandbox really starts."""
        bwrap = shutil.which("bwrap")
        if not bwrap:
            raise BadInput(
                "Tests run only in a sandbox, and bubblewrap is not installed: `apt install bubblewrap` or "
                "`dnf install bubblewrap` on Linux or WSL 2, or use a Linux virtual machine on macOS."
            )
        if missing := [path for path in options.test_mounts if not path.exists()]:
            raise BadInput(f"The setting test_mounts names {missing[0]}, which does not exist.")
        self._bwrap, self._options = bwrap, options
        tried = subprocess.run([*self._walls(), *self._limited(["true"])], capture_output=True, env={})
        if tried.returncode:
            cause = " ".join(tried.stderr.decode(errors="replace").split())[:200]
            raise BadInput(
                f"Tests run only in a sandbox, and bubblewrap could not make one ({cause}): it needs util-linux and "
                "unprivileged user namespaces, which AppArmor or a container's seccomp profile may have to allow."
            )

    def run(
        self,
        command: list[str],
        copy: Path,
        root: Path,
        folder: str,
        needs: Needs,
        cache: Path,
        cancel: threading.Event,
    ) -> Exit:
        """The copy stands at the checkout's own path, so editable installs and workspace links lead into it."""
        mounts = sorted({*needs.mounts, *self._options.test_mounts})
        inner = [path for path in mounts if root in path.parents]
        outer = [path for path in mounts if path not in inner and not any(map(path.is_relative_to, _SYSTEM))]
        env = _ENVIRONMENT | {"PATH": os.pathsep.join([*map(str, needs.path), *_PATH])} | needs.env
        with tempfile.TemporaryDirectory(prefix="knockon-") as scratch, tempfile.TemporaryFile() as output:
            temporary, report = Path(scratch, "tmp"), Path(scratch, "out", "report")
            temporary.mkdir()
            report.parent.mkdir()
            places = [
                *("--bind", temporary, "/tmp", "--bind", report.parent, os.path.dirname(REPORT)),
                *("--bind", cache, CACHE),
                *(word for path in outer for word in ("--ro-bind", path, path)),
                *("--bind", copy, root),
                *(word for path in inner for word in ("--ro-bind", path, path)),
                *(word for link in needs.links for word in ("--symlink", link.readlink(), link)),
                *("--remount-ro", "/", "--chdir", root / folder),
            ]
            arguments = [*self._walls(), *map(str, places), *self._limited(command)]
            # Not --clearenv: a test could still read the environment of bubblewrap's own process.
            with subprocess.Popen(
                arguments, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            ) as process:
                try:
                    stopped = self._watch(process, output.fileno(), cancel)
                finally:
                    process.kill()
            most = self._options.test_output_mb * _MB
            written = _read_plain_file(report, most + 1)
            output.seek(0)
            text = output.read(most).decode(errors="replace")
            return Exit(process.returncode, text, written, stopped or self._too_much(len(written)))

    def _walls(self) -> list[str]:
        return [
            *(self._bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
            *("--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"),
            *(word for path in _SYSTEM for word in ("--ro-bind-try", path, path)),
        ]

    def _limited(self, command: list[str]) -> list[str]:
        """The limit is on data and not on address space, of which node and go reserve far more than they use."""
        limits = [f"--data={self._options.test_memory_mb * _MB}", f"--fsize={_LARGEST_FILE}", "--core=0"]
        return ["--", "/usr/bin/prlimit", *limits, f"--nproc={_processes()}", "--", *command]

    def _watch(self, process: subprocess.Popen[bytes], output: int, cancel: threading.Event) -> Phrase | None:
        seconds = self._options.test_seconds
        deadline = time.monotonic() + seconds
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
            if (flooded := self._too_much(os.fstat(output).st_size)) or process.returncode is not None:
                return flooded
            if cancel.is_set():
                return CANCELLED
            if time.monotonic() > deadline:
                return Phrase(f"timed out after {seconds:g} s (test_seconds)", f"{seconds:g} 秒后超时（test_seconds）")

    def _too_much(self, size: int) -> Phrase | None:
        most = self._options.test_output_mb
        if size <= most * _MB:
            return None
        return Phrase(f"wrote more than {most} MB (test_output_mb)", f"输出超过 {most} MB（test_output_mb）")


def _processes() -> int:
    """A limit cannot be raised past the user's own."""
    own = os.sysconf("SC_CHILD_MAX")
    return min(own, _PROCESSES) if own > 0 else _PROCESSES


def _read_plain_file(path: Path, most: int) -> bytes:
    """The tests may have left a link or a pipe in its place."""
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(most) or b""
    return b""
