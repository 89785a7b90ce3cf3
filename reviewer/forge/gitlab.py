"""GitLab's REST API, version 4."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from reviewer.forge.forge import Comment, Details, Forge, Thread
from reviewer.forge.request import InlineComment


class GitLab(Forge):
    @staticmethod
    def api_root(site: str) -> str:
        return f"{site}/api/v4"

    def details(self, number: int) -> Details:
        return _details(self.api.call("GET", self._request(number)))

    def finished(self) -> Iterator[Details]:
        listed = self.api.pages(f"{self._root}/merge_requests?state=all&order_by=updated_at&sort=desc")
        return (details for details in map(_details, listed) if not details.is_open)

    def comments(self, number: int) -> list[Comment]:
        return [
            Comment(
                id=note["id"],
                address=f"{self._request(number)}/notes/{note['id']}",
                url=f"{self.project.request_url(number)}#note_{note['id']}",
                author_id=note["author"]["id"],
                author=note["author"]["username"],
                created=note["created_at"],
                body=note["body"] or "",
                path=(position := note.get("position") or {}).get("new_path") or "",
                line=position.get("new_line") or position.get("old_line"),
                thread=_parse_thread(discussion) if note is discussion["notes"][0] else None,
            )
            for discussion in self.api.pages(f"{self._request(number)}/discussions")
            for note in discussion["notes"]
            if not (note.get("system") or note.get("internal") or note.get("confidential"))
        ]

    def upstreams(self) -> list[str]:
        parent = self.api.call("GET", self._root).get("forked_from_project")
        return [parent["path_with_namespace"]] if parent else []

    def user_id(self) -> int:
        return int(self.api.call("GET", "user")["id"])

    def add_summary(self, details: Details, body: str) -> None:
        self.api.call("POST", f"{self._request(details.number)}/notes", {"body": body})

    def add_inline(self, details: Details, comment: InlineComment) -> None:
        position = {
            "position_type": "text",
            "base_sha": details.base,
            "start_sha": details.start,
            "head_sha": details.head,
            "old_path": comment.old_path,
            "new_path": comment.path,
            "old_line" if comment.removed else "new_line": comment.line,
        }
        self.api.call(
            "POST", f"{self._request(details.number)}/discussions", {"body": comment.body, "position": position}
        )

    def edit(self, comment: Comment, body: str) -> None:
        self.api.call("PUT", comment.address, {"body": body})

    def find_thread(self, number: int, comment: Comment) -> Thread | None:
        return comment.thread

    def set_thread_resolved(self, number: int, thread: Thread, is_resolved: bool) -> None:
        self.api.call("PUT", f"{self._request(number)}/discussions/{quote(thread.id)}", {"resolved": is_resolved})

    @property
    def _root(self) -> str:
        return f"projects/{quote(self.project.path, safe='')}"

    def _request(self, number: int) -> str:
        return f"{self._root}/merge_requests/{number}"


def _parse_thread(discussion: Any) -> Thread | None:
    notes = [note for note in discussion["notes"] if note.get("resolvable")]
    if not notes:
        return None
    return Thread(id=discussion["id"], is_resolved=all(note["resolved"] for note in notes), has_replies=len(notes) > 1)


def _details(request: Any) -> Details:
    refs = request.get("diff_refs") or {}  # null until GitLab has made the first diff
    return Details(
        number=request["iid"],
        title=request["title"],
        description=request["description"] or "",
        author=(request["author"] or {}).get("username", ""),
        updated=request["updated_at"],
        is_open=request["state"] in ("opened", "locked"),
        target_branch=request["target_branch"],
        head=request["sha"],
        start=refs.get("start_sha"),
        base=refs.get("base_sha"),
    )
