"""Running git so that neither the user's configuration nor the repository's content changes what it does."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from indexer.git.transfer import run_transfer
from kb.cancellation import acquire_cancellably
from kb.errors import BadInput

_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.quotePath": "false",
    "color.ui": "false",
    "log.showSignature": "false",
    "log.follow": "false",
    "log.showRoot": "true",
    "diff.orderFile": os.devnull,
    "diff.relative": "false",
    "i18n.logOutputEncoding": "UTF-8",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# Set by git when it runs a hook, these would point us at another repository.
_INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_EXTERNAL_DIFF",
    "GIT_DIFF_OPTS",
)
_DEFAULT_BRANCHES = ("main", "master", "trunk", "develop")
_MINIMUM_VERSION = (2, 31)  # for GIT_CONFIG_COUNT and `rev-parse --path-format`
_REVISION_CHARACTERS = 2000
# Git asks a helper only for the site that it is set for, even after a redirect. Both forges take any user name.
_TOKEN_HELPER = '!f() {{ echo username=oauth2; printf "password=%s\\n" "${}"; }}; f'
_TOKEN_REFUSED = re.compile(r"Authentication failed|error: 40[13]|not found")


class GitError(BadInput):
    """Git failed. The message is its own last line."""


def check_git_version() -> None:
    try:
        output = subprocess.run(["git", "--version"], capture_output=True, text=True, errors="replace").stdout
    except FileNotFoundError as error:
        raise BadInput("git is not installed, or not on PATH.") from error
    match = re.search(r"(\d+)\.(\d+)(\.\d+)?", output)
    if match and (int(match[1]), int(match[2])) < _MINIMUM_VERSION:
        minimum = ".".join(map(str, _MINIMUM_VERSION))
        raise BadInput(f"Git {minimum} or later is required, and the git on PATH is {match[0]}.")


def _get_output(result: subprocess.CompletedProcess[bytes], subcommand: str) -> bytes:
    if result.returncode:
        lines = result.stderr.decode(errors="replace").strip().splitlines() or [f"git {subcommand} failed"]
        cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
        raise GitError(re.sub(r"^(fatal|error): ", "", cause))
    return result.stdout


def split_remote(url: str) -> SplitResult:
    if scp := re.fullmatch(r"(?:[^@/]+@)?([^:/]+):(?!//)(.*)", url):
        url = f"ssh://{scp[1]}/{scp[2].lstrip('/')}"
    return urlsplit(url)


def address_of(url: str) -> str:
    """`host/path` of a remote, the same over SSH and HTTPS, without credentials."""
    parts = split_remote(url)
    path = parts.path.rstrip("/").removesuffix(".git")
    return f"{parts.hostname}{path}".lower() if parts.hostname else path


class Repository:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise BadInput(f"There is no folder {folder}.")
        check_git_version()
        self.root = folder
        self.inactivity_timeout = 30.0  # in seconds, for downloads
        self.tokens: dict[str, str] = {}  # by site, such as https://host, for downloads
        self._settings = dict(_SETTINGS)
        self._fetching = threading.Lock()
        # Objects that we make, for a patch or for uncommitted work, go here and never into the user's repository.
        self._scratch = tempfile.TemporaryDirectory(prefix="knockon-")
        try:
            top, self._objects = self.text(
                "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-path", "objects"
            ).split("\n")
        except GitError as error:
            if "not a git repository" in str(error) or "work tree" in str(error):
                raise BadInput(f"{folder} is not in a git checkout; run knockon in one, or pass --repo.") from error
            raise
        self.root = Path(top)
        entries = self.run("config", "-z", "--list").decode(errors="replace").split("\0")
        self._config = dict(entry.partition("\n")[::2] for entry in entries)
        for driver in {key.rpartition(".")[0] for key in self._config if key.startswith("filter.")}:
            self._settings |= {f"{driver}.{key}": "" for key in ("clean", "smudge", "process", "required")}

    def command(self, *arguments: str) -> list[str]:
        return ["git", "-C", str(self.root), "--literal-pathspecs", *arguments]

    def environment(self, **extra: str) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        return env | {
            **self._configuration(),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": self._scratch.name,
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_ALLOW_PROTOCOL": "",  # the same effect in versions of git that ignore GIT_NO_LAZY_FETCH
            "LC_ALL": "C",
            **extra,
        }

    def _configuration(self, more: Iterable[tuple[str, str]] = ()) -> dict[str, str]:
        settings, first = [*self._settings.items(), *more], int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings, first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return env

    def run(self, *arguments: str, stdin: bytes = b"", **env: str) -> bytes:
        result = subprocess.run(self.command(*arguments), input=stdin, capture_output=True, env=self.environment(**env))
        return _get_output(result, arguments[0])

    def text(self, *arguments: str, stdin: bytes = b"", **env: str) -> str:
        return self.run(*arguments, stdin=stdin, **env).decode(errors="replace").removesuffix("\n")

    def answer(self, *arguments: str, stdin: bytes = b"") -> str | None:
        """The output of a command that fails to say "there is none"."""
        try:
            return self.text(*arguments, stdin=stdin)
        except GitError:
            return None

    def write(self, *arguments: str, stdin: bytes = b"", **env: str) -> str:
        """Run a command that makes objects."""
        places = {"GIT_OBJECT_DIRECTORY": self._scratch.name, "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{self._objects}"'}
        return self.text(*arguments, stdin=stdin, **places, **env)

    def download(self, *arguments: str, stdin: bytes = b"") -> str:
        """Run a command that talks to one of the repository's own remotes, with its token or else as the user."""
        if self.tokens:
            try:
                return self._run_transfer(arguments, stdin, self._credentials())
            except GitError as error:
                if not _TOKEN_REFUSED.search(str(error)):  # a token may be good for the API alone
                    raise
        return self._run_transfer(arguments, stdin, {})

    def _run_transfer(self, arguments: tuple[str, ...], stdin: bytes, credentials: dict[str, str]) -> str:
        environment = self.environment(GIT_ALTERNATE_OBJECT_DIRECTORIES="", GIT_NO_LAZY_FETCH="0", **credentials)
        del environment["GIT_ALLOW_PROTOCOL"]
        if "GIT_ALLOW_PROTOCOL" in os.environ:
            environment["GIT_ALLOW_PROTOCOL"] = os.environ["GIT_ALLOW_PROTOCOL"]
        try:
            result = run_transfer(self.command(*arguments), environment, stdin, self.inactivity_timeout)
        except subprocess.TimeoutExpired as error:
            raise GitError(f"the remote sent nothing for {self.inactivity_timeout:g} seconds") from error
        return _get_output(result, arguments[0]).decode(errors="replace")

    def _credentials(self) -> dict[str, str]:
        """Tokens travel in the environment. The empty helper sets aside the user's own, which would store them."""
        variables = {site: f"FORGE_TOKEN_{number}" for number, site in enumerate(self.tokens)}
        helpers = [
            (f"credential.{site}.helper", helper)
            for site, variable in variables.items()
            for helper in ("", _TOKEN_HELPER.format(variable))
        ]
        return self._configuration(helpers) | {variables[site]: token for site, token in self.tokens.items()}

    def fetch(self, remote: str, *wanted: str, depth: str = "") -> None:
        """Fetch objects, and move no ref."""
        options = (
            "--progress",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--refmap=",
            "--stdin",
        )
        with acquire_cancellably(self._fetching):  # git lets only one process at a time deepen a clone
            self.download("fetch", *options, *filter(None, [depth]), "--", remote, stdin="\n".join(wanted).encode())

    def commit_id(self, revision: str) -> str | None:
        if "\0" in revision or len(revision) > _REVISION_CHARACTERS:
            return None
        found = self.answer("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return found if found and found.isalnum() else None

    def head(self) -> str:
        head = self.commit_id("HEAD")
        if not head:
            raise BadInput(f"The repository at {self.root} has no commits yet.")
        return head

    def branch(self) -> str | None:
        return self.answer("symbolic-ref", "--short", "--quiet", "HEAD")

    def branches(self) -> list[str]:
        """Local and remote branches, the most recently changed first."""
        listed = self.text(
            "for-each-ref",
            "--sort=-committerdate",
            "--format=%(symref)%00%(refname:short)",
            "refs/heads",
            "refs/remotes",
        )
        return [line[1:] for line in listed.split("\n") if line.startswith("\0")]

    def default_branches(self) -> list[str]:
        """The default branch as it is known here: the remote's copy, the local one, or both."""
        remote = next(iter(self.remotes), "origin")
        declared = self.answer("symbolic-ref", "--short", "--quiet", f"refs/remotes/{remote}/HEAD") or ""
        known = set(self.branches())
        for name in (declared.removeprefix(f"{remote}/"), *_DEFAULT_BRANCHES, self._config.get("init.defaultbranch")):
            if found := [branch for branch in (f"{remote}/{name}", f"{name}") if branch in known]:
                return found
        return []

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def remotes(self) -> dict[str, str]:
        """Each remote's address, `origin` first."""
        return {name: address_of(url) for name, url in self.remote_urls.items()}

    @cached_property
    def remote_urls(self) -> dict[str, str]:
        """As configured, so one may hold a password."""
        found = {m[1]: url for key, url in self._config.items() if (m := re.fullmatch(r"remote\.(.+)\.url", key))}
        return dict(sorted(found.items(), key=lambda remote: (remote[0] != "origin", remote[0])))

    @cached_property
    def promisor(self) -> str | None:
        """The remote that holds what a partial clone lacks."""
        return next((name for name in self.remotes if self._config.get(f"remote.{name}.promisor") == "true"), None)

    @cached_property
    def identity(self) -> str:
        """The remote's address or, with no remote, the first commit."""
        head = self.head()
        return next(iter(self.remotes.values()), None) or self.text(
            "rev-list", "--first-parent", "--max-parents=0", head
        )
