"""Finding the project's interpreters and installed dependencies, without running anything of the project's."""

import os
import re
import shutil
import subprocess
from pathlib import Path, PurePosixPath

from kb.errors import Unavailable
from kb.phrase import Phrase
from reviewer.change import Change
from reviewer.proving.sandbox import CACHE, Needs

PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_MOST_ENTRIES = 2500  # bubblewrap takes 9,000 arguments


def upwards(folder: str) -> list[str]:
    """The folder and those above it, ending with the root, which is the empty string."""
    parts = PurePosixPath(folder).parts
    return ["/".join(parts[:n]) for n in range(len(parts), -1, -1)]


def project_of(change: Change, path: str, manifests: tuple[str, ...]) -> str:
    folders = upwards(os.path.dirname(path))
    return next((f for f in folders if any(os.path.join(f, name) in change.head.files for name in manifests)), "")


def installed(change: Change, folders: list[str], *names: str) -> list[Path]:
    """Folders that the user put in the checkout. One that git tracks could be a link to anything, so is left out."""
    git = change.checkout.repository
    found = [git.root / folder / name for folder in folders for name in names]
    return [
        path
        for path in found
        if path.is_dir() and path.parent.resolve() == path.parent and not git.run("ls-files", "--", str(path))
    ]


def python_needs(change: Change, folder: str) -> tuple[Path, Needs]:
    root = change.checkout.repository.root
    active = [Path(os.environ[name]).absolute() for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name)]
    prefixes = [*installed(change, upwards(folder), ".venv", "venv"), *active, *_pyenv_version(change)]
    python = next((prefix / "bin/python" for prefix in prefixes if (prefix / "bin/python").exists()), None)
    python = python or Path(_ask("python3", "-I", "-S", "-c", "import sys; print(sys.executable)")[0])
    hops = [python]
    while hops[-1].is_symlink():
        hops.append(Path(os.path.normpath(hops[-1].parent / hops[-1].readlink())))
    settings = python.parent.parent / "pyvenv.cfg"
    homes = re.findall(r"^home *= *(/.*)", settings.read_text(errors="replace"), re.M) if settings.is_file() else []
    mounts = []
    for programs in [*(hop.parent for hop in hops), python.resolve().parent, *map(Path, homes)]:
        if programs == python.parent or any(programs.parent.glob("lib*/python3*/os.py")):
            mounts += [programs, *(programs.parent / name for name in ("lib", "lib64", "pyvenv.cfg"))]
    mounts += [hop for hop in hops if hop.parent not in mounts]
    # Ahead of site-packages, which may hold another version of the project.
    changed = {project_of(change, path, PYTHON_MANIFESTS) for path in change.paths if path.endswith(".py")}
    projects = list(dict.fromkeys([folder, *sorted(changed)]))
    sources = [src for p in projects if f"{(src := os.path.join(p, 'src'))}/__init__.py" not in change.head.files]
    env = {"PYTHONPATH": os.pathsep.join(str(root / p) for p in [*sources, *projects]), "PYTHONHASHSEED": "0"}
    return python, Needs([path for path in mounts if path.exists()], path=[python.parent], env=env)


def _pyenv_version(change: Change) -> list[Path]:
    version = re.fullmatch(r"\s*(\d[\d.]*)\s*", change.base.text(".python-version") or "")
    versions = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv") / "versions"
    return [versions / version[1], *sorted(versions.glob(f"{version[1]}.*"), reverse=True)] if version else []


def go_needs() -> Needs:
    goroot, modules = _ask("go", "env", "GOROOT", "GOMODCACHE")
    env = {"GOROOT": goroot, "GOMODCACHE": modules, "GOCACHE": f"{CACHE}/go", "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    return Needs([Path(path) for path in (goroot, modules) if os.path.isdir(path)], path=[Path(goroot, "bin")], env=env)


def node_needs(change: Change, writable: Path | None = None) -> Needs:
    """`writable` is a node_modules that is mounted entry by entry, so that new ones can be made beside them."""
    node = Path(_ask("node", "-p", "process.execPath")[0])
    packages = sorted({"", *map(os.path.dirname, change.head.files_by_name.get("package.json", []))})
    folders = installed(change, packages, "node_modules")
    needs = Needs([node, *folders], path=[*(f / ".bin" for f in folders[:1]), node.parent])
    if (node.parent.parent / "lib").is_dir():  # its shared libraries, and npm
        needs.mounts = [node.parent, node.parent.parent / "lib", *folders]
    if writable in folders and writable and len(entries := list(writable.iterdir())) <= _MOST_ENTRIES:
        needs.mounts.remove(writable)
        for entry in entries:
            if not entry.name.startswith((".vite", ".cache")):
                (needs.links if entry.is_symlink() else needs.mounts).append(entry)
    return needs


def _ask(program: str, *arguments: str) -> list[str]:
    """Asked outside the checkout, whose files could tell a version manager or go what to run."""
    found = shutil.which(program)
    done = subprocess.run([found, *arguments], cwd="/", capture_output=True, text=True) if found else None
    if not done or done.returncode:
        raise Unavailable(Phrase(f"no working `{program}` is on PATH", f"PATH 中没有可用的 `{program}`"))
    return done.stdout.splitlines()
