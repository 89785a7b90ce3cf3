"""Questions to start with, about what was worked on last."""

from indexer.checkout import Checkout
from indexer.files import is_test
from indexer.git.history import Commit
from indexer.syntax.languages import language_for
from indexer.syntax.references import is_distinctive
from indexer.syntax.resolver import Resolver
from kb.phrase import Phrase


def first_questions(checkout: Checkout, recent: list[Commit]) -> list[Phrase]:
    code = Resolver(checkout.snapshot(checkout.repository.head()))
    paths = [path for commit in recent for path in commit.files if path in code.snapshot.files]
    sources = [path for path in paths if language_for(path) and not is_test(path)]
    questions = [Phrase(f"Why did {path} change?", f"{path} 为什么被修改？") for path in (sources or paths)[:1]]
    file = code.file(sources[0]) if sources else None
    for name in [d.name for d in file.outline if d.kind == "function" and is_distinctive(d.name)][:1] if file else ():
        questions += [
            Phrase(f"Who calls `{name}`?", f"谁调用了 `{name}`？"),
            Phrase(f"Which tests cover `{name}`?", f"哪些测试覆盖了 `{name}`？"),
        ]
    return questions
