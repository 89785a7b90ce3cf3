"""The files that the other checks could not see into."""

from collections.abc import Iterator

from indexer.files import has_generated_path, is_document
from indexer.git.blobs import MAX_FILE_BYTES, Unread
from indexer.git.diff import FileChange
from indexer.git.texts import MAX_TEXT_BYTES
from indexer.manifests.formats import format_of
from indexer.provenance import Provenance
from indexer.syntax.languages import language_for
from kb.phrase import Phrase
from reviewer.change import Change
from reviewer.findings import Unchecked
from reviewer.rules.loading import RULES_FILE

NOT_PARSED = Phrase(
    "not parsed, so checked only by words, history and documents", "未解析语法，只按词语、历史和文档检查"
)
TOO_COMPLEX = Phrase("nested too deeply or too large to parse", "嵌套过深或过大，无法解析")
_SYMBOLIC_LINK = Phrase("a symbolic link", "符号链接")
_SUBMODULE = Phrase("a submodule, whose own changes were not read", "子模块，未读取其内部改动")
_NESTED_REPOSITORY = Phrase("an untracked git repository, which was not read", "未跟踪的 git 仓库，未读取其内容")
_PARTLY_CHECKED = {
    Provenance.INSTALLED: Phrase("another project's code", "第三方代码"),
    Provenance.COPIED: Phrase(
        "another project's code, so no rule was applied, and new lines were checked only where they use this project",
        "第三方代码，因此未应用规则，新增行也只检查了对本项目的使用",
    ),
    Provenance.BUNDLED: Phrase("build output", "构建产物"),
    Provenance.GENERATED: Phrase("generated, so no rule was applied", "生成的代码，因此未应用规则"),
}
_VALIDATED_SUFFIXES = (".json", ".yaml", ".yml", ".toml")


def why_unread(unread: Unread, limit: int = MAX_TEXT_BYTES) -> Phrase:
    megabytes = limit // 1_000_000
    return {
        Unread.BINARY: Phrase("binary", "二进制文件"),
        Unread.TOO_LARGE: Phrase(f"larger than the limit of {megabytes} MB", f"超过 {megabytes} MB 的上限"),
        Unread.MISSING: Phrase("this clone lacks its content", "此克隆缺少它的内容"),
    }[unread]


def unread_files(change: Change) -> Iterator[Unchecked]:
    for file in change.files:
        if file.is_regular and (format_of(file.path) or file.path == RULES_FILE):
            continue  # its own check says what it could not read
        is_source = language_for(file.path) is not None or any(change.parsed(file))
        if file.unread:
            reason = why_unread(file.unread, MAX_FILE_BYTES if is_source else MAX_TEXT_BYTES)
            yield Unchecked(path=file.path, reason=reason, fatal=_could_hide_finding(change, file))
        elif not file.is_regular:
            is_link = "120000" in (file.old_mode, file.new_mode)
            yield Unchecked(path=file.path, reason=_SYMBOLIC_LINK if is_link else _SUBMODULE)
        elif _is_unparsable(change, file):
            yield Unchecked(path=file.path, reason=TOO_COMPLEX, fatal=file.provenance.can_use_project)
        elif file.provenance is Provenance.INSTALLED or (is_source and not file.is_handwritten):
            yield Unchecked(path=file.path, reason=_PARTLY_CHECKED[file.provenance])
        elif not is_source and not is_document(file.path):
            yield Unchecked(path=file.path, reason=NOT_PARSED)


def list_nested_repositories(change: Change) -> list[Unchecked]:
    return [Unchecked(path=path, reason=_NESTED_REPOSITORY) for path in change.commits.nested_repositories]


def _could_hide_finding(change: Change, file: FileChange) -> bool:
    """Whether a check would have parsed this changed file, had it been read."""
    if file.unread is Unread.MISSING:
        return True
    if not file.provenance.can_use_project:
        return False
    if language_for(file.path) is None:
        is_validated = file.path.lower().endswith(_VALIDATED_SUFFIXES) and not has_generated_path(file.path)
        return file.unread is Unread.TOO_LARGE and is_validated and bool(file.old_path and file.new_path)
    if file.unread is Unread.BINARY:  # a video named .ts is binary on both sides; damaged source only on one
        return change.base.text(file.old_path or "") is not None or change.head.text(file.new_path or "") is not None
    return True


def _is_unparsable(change: Change, file: FileChange) -> bool:
    """On either side, since the definitions that the change removes are those of the base."""
    if file.provenance is Provenance.INSTALLED:
        return False
    return change.after.is_unparsable(file.new_path or "") or change.before.is_unparsable(file.old_path or "")
