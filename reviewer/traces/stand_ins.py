"""What a replay has in place of the parts that move or act: the work tree, refs, the model, tests and dismissals."""

from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from indexer.checkout import Checkout
from indexer.git.history import read_commits
from kb.errors import BadInput, Unavailable
from kb.ledger import Ledger
from kb.phrase import verbatim
from kb.tracing.trace import Facts, Trace
from kb.types import Progress
from reviewer.answering import Answering
from reviewer.change_names import Commits, find_commits
from reviewer.llm.gateway import Gateway, Messages
from reviewer.options import Options
from reviewer.reviews import Reviews, change_key


def pin(checkout: Checkout, commit: str, index_folder: Path) -> None:
    """Make a replay's own `Checkout` see a commit as its work tree. Nothing on disk changes."""
    git = checkout.repository
    head = git.text("rev-parse", f"{commit}^").strip() if read_commits(git, [commit])[0].is_draft else commit
    git.head = lambda: head  # type: ignore[method-assign]
    checkout.work_tree.commit = lambda: commit  # type: ignore[method-assign]
    checkout.index_folder = index_folder


class RecordedReviews(Reviews):
    """A name means the commits that it meant then, and no forge is asked."""

    def __init__(self, checkout: Checkout, options: Options, progress: Progress, trace: Trace) -> None:
        super().__init__(checkout, options, progress)
        self._inputs = trace.inputs

    def _find(self, name: str | bytes | None) -> Commits:
        kept = self._inputs.get(change_key(name))
        return Commits(**kept["commits"]) if kept else find_commits(self._checkout, name)


@dataclass
class RecordedGateway(Gateway):
    calls: list[Facts] = field(default_factory=list)
    _made: int = 0

    def window(self, small: bool) -> int:
        return next((int(call["window"]) for call in self.calls if call["small"] == small), 0) or super().window(small)

    def _from_endpoints(self, messages: Messages, small: bool, as_json: bool, facts: Facts) -> Generator[str]:
        if self._made == len(self.calls):
            raise Unavailable(verbatim("the trace has no further reply"))
        call, self._made = self.calls[self._made], self._made + 1
        facts["model"] = call.get("model")
        self.prompt_tokens += call["prompt_tokens"]
        self.reply_tokens += call["reply_tokens"]
        self.cost += call["cost"]
        yield call["reply"]
        if "error" in call:
            raise Unavailable(verbatim(call["error"].removeprefix(f"{Unavailable.__name__}: ")))
        self._replied(call["model"], verbatim(call["fell_back"]) if "fell_back" in call else None, facts)


@dataclass(kw_only=True)
class Rehearsal(Answering):
    recorded: Trace
    may_act: bool = False

    def check_head(self, name: str, commits: Commits) -> bool:
        if error := self.recorded.inputs.get("head error"):
            raise BadInput(error)
        return bool(self.recorded.inputs.get("head moved"))

    @cached_property
    def gateway(self) -> Gateway:
        calls = self.recorded.facts_of("model call")
        return RecordedGateway(self.options, Ledger(self.options.home), self.conversation, self.cancel, calls=calls)
