"""Each part's health and freshness, with the remedy. Looking downloads nothing and indexes nothing."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from indexer.git.history import ancestors
from kb.database import mending
from kb.errors import BadInput, Unavailable
from kb.phrase import Phrase, counted, joined, verbatim
from kb.types import Public
from reviewer.assistant import Assistant
from reviewer.checks.dependencies.vulnerabilities import osv_copies
from reviewer.proving.sandbox import Sandbox

State = Literal["ok", "off", "degraded", "down"]  # `off` is a choice, and no fault
STATES: dict[State, Phrase] = {
    "ok": Phrase("ok", "正常"),
    "off": Phrase("off", "未启用"),
    "degraded": Phrase("degraded", "降级"),
    "down": Phrase("down", "不可用"),
}
Reading = tuple[State, Phrase, Phrase | None]
_LEAST_FREE_BYTES = 500_000_000
_INDEX = Phrase("Run `knockon index`; a server does it by itself.", "运行 `knockon index`；服务器会自动完成。")


class Part(Public):
    name: Phrase
    state: State
    detail: Phrase
    remedy: Phrase | None


def health(assistant: Assistant) -> Iterator[Part]:
    for name, read, remedy in _PARTS:
        try:
            state, detail, own_remedy = mending(partial(read, assistant))
        except (BadInput, Unavailable, OSError, sqlite3.Error) as error:
            cause = error.reason if isinstance(error, Unavailable) else verbatim(str(error))
            passing = isinstance(error, Unavailable) and not isinstance(error, sqlite3.Error)
            state, detail, own_remedy = "degraded" if passing else "down", cause, remedy
        yield Part(name=name, state=state, detail=detail, remedy=own_remedy)


def _repository(assistant: Assistant) -> Reading:
    git = assistant.checkout.repository
    count = len(ancestors(git, git.head()))
    detail = verbatim(f"{git.identity}, ") + Phrase(counted(count, "commit"), f"{count} 个提交")
    if git.is_shallow():
        shallow = Phrase("; shallow, so undone fixes may be missed", "；浅克隆，可能漏掉被撤销的修复")
        return "degraded", detail + shallow, Phrase("Run `git fetch --unshallow`.", "运行 `git fetch --unshallow`。")
    return "ok", detail, None


def _records(assistant: Assistant) -> Reading:
    records = assistant.checkout.records
    records.db.check()
    with records.db.writing():  # which fails in a home that is read-only
        pass
    documents, free = len(records.documents.all()), shutil.disk_usage(assistant.options.home).free
    detail = Phrase(
        f"{counted(documents, 'document')}; {free / 1e9:.1f} GB free", f"{documents} 份文档；剩余 {free / 1e9:.1f} GB"
    )
    if free < _LEAST_FREE_BYTES:
        return (
            "degraded",
            detail,
            Phrase("Free some space; `index/` can be deleted.", "请释放空间；`index/` 可以删除。"),
        )
    return "ok", detail, None


def _index(assistant: Assistant) -> Reading:
    checkout = assistant.checkout
    checkout.index.db.check()
    indexed, size = checkout.index.state("commit"), checkout.index.size()
    if not indexed:
        return "degraded", Phrase("not built yet, or being updated", "尚未建立，或正在更新"), _INDEX
    detail = Phrase(f"{counted(size, 'passage')} at {indexed[:7]}", f"{size} 个片段，位于 {indexed[:7]}")
    if indexed != checkout.work_tree.commit():
        detail += Phrase("; behind the work tree until the next question", "；落后于工作区，下次提问时更新")
    return "ok", detail, None


def _vectors(assistant: Assistant) -> Reading:
    held, waiting = assistant.library.count_vectors(), assistant.library.status().vectors_waiting
    detail = Phrase(f"{held:,} stored, {waiting:,} still to make", f"已存 {held:,} 个，待生成 {waiting:,} 个")
    return ("degraded", detail, _INDEX) if waiting else ("ok", detail, None)


def _models(assistant: Assistant) -> Reading:
    if lacking := assistant.library.models_not_fetched():
        return "degraded", Phrase("not fetched yet: ", "尚未获取：") + verbatim(", ".join(lacking)), _FETCH
    options = assistant.options
    assistant.library.try_models()
    return "ok", verbatim(f"{options.embedding_model or options.embedder}, {options.reranker}"), None


def _language_model(assistant: Assistant) -> Reading:
    options = assistant.current_options()
    if not options.llm_model:
        return "off", Phrase("none is configured, and none is needed", "未配置，也不是必需的"), None
    from reviewer.llm.probe import probe

    return "ok", probe(options), None


def _forge(assistant: Assistant) -> Reading:
    forges = assistant.reviews.forges
    project = next((project for project in forges.projects if project.kind), None)
    if not project:
        return (
            "off",
            Phrase("no remote is known to be on GitLab or GitHub", "没有已知的 GitLab 或 GitHub 远程仓库"),
            None,
        )
    if not forges.token(project):
        return "off", Phrase(f"no token for {project.host}", f"没有 {project.host} 的令牌"), _TOKEN
    with forges.open(project) as forge:
        forge.user_id()
    return "ok", Phrase(f"{project.host} takes the token", f"{project.host} 接受了令牌"), None


def _sandbox(assistant: Assistant) -> Reading:
    try:
        Sandbox(assistant.options)
    except BadInput as error:
        return "off", Phrase("tests cannot be run", "无法运行测试"), verbatim(str(error))
    return "ok", verbatim("bubblewrap"), None


def _vulnerabilities(assistant: Assistant) -> Reading:
    held = [status for status in osv_copies(assistant.options).statuses() if status.dated]
    update = Phrase("Run `knockon osv update`.", "运行 `knockon osv update`。")
    if not held:
        return "off", Phrase("no copy, so vulnerabilities are not checked", "没有本地副本，因此不检查漏洞"), update
    detail = joined(status.problem or verbatim(f"{status.ecosystem} {status.dated}") for status in held)
    return ("degraded", detail, update) if any(status.problem for status in held) else ("ok", detail, None)


_FETCH = Phrase(
    "Run `knockon index` where huggingface.co can be reached, or set the models to folders. "
    "Check `embedding_base_url`, if set.",
    "在能访问 huggingface.co 的环境运行 `knockon index`，或把模型设置为本地目录。请检查 `embedding_base_url`。",
)
_TOKEN = Phrase("For discussions and posting, set `forge_tokens`.", "读取讨论和发布评论需要设置 `forge_tokens`。")
# Each part, how to read it, and the remedy if that fails.
_PARTS: list[tuple[Phrase, Callable[[Assistant], Reading], Phrase | None]] = [
    (Phrase("Repository", "仓库"), _repository, Phrase("Run `git fsck`.", "运行 `git fsck`。")),
    (
        Phrase("Records", "记录"),
        _records,
        Phrase("Make the home writable, or restore `records.db`.", "请确保数据目录可写，或恢复 `records.db`。"),
    ),
    (Phrase("Index", "索引"), _index, _INDEX),
    (
        Phrase("Vectors", "向量库"),
        _vectors,
        Phrase(
            "A local store rebuilds itself. Check `chroma_url`, if set.", "本地向量库会自动重建；请检查 `chroma_url`。"
        ),
    ),
    (Phrase("Search models", "检索模型"), _models, _FETCH),
    (
        Phrase("Language model", "语言模型"),
        _language_model,
        Phrase("Check `llm_base_url`, `llm_api_key` and the budgets.", "请检查 `llm_base_url`、`llm_api_key` 和预算。"),
    ),
    (Phrase("Forge", "代码托管平台"), _forge, _TOKEN),
    (Phrase("Sandbox", "沙箱"), _sandbox, None),
    (Phrase("Vulnerability data", "漏洞数据"), _vulnerabilities, None),
]
