"""GitHub's REST and GraphQL APIs, on github.com and GitHub Enterprise."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from reviewer.forge.client import MAX_PAGE_COUNT, ForgeError
from reviewer.forge.forge import Comment, Details, Forge, Thread
from reviewer.forge.request import InlineComment

_THREADS_QUERY = """query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $cursor) {
        nodes { id isResolved comments(first: 1) { totalCount nodes { fullDatabaseId } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}"""


class GitHub(Forge):
    write_interval_seconds = 1.0  # as its documentation asks, to avoid the secondary rate limit

    @staticmethod
    def api_root(site: str) -> str:
        is_cloud = site.endswith(("://github.com", ".ghe.com"))
        return f"https://api.{site.partition('://')[2]}" if is_cloud else f"{site}/api/v3"

    def details(self, number: int) -> Details:
        return _details(self.api.call("GET", f"{self._root}/pulls/{number}"))

    def finished(self) -> Iterator[Details]:
        return map(_details, self.api.pages(f"{self._root}/pulls?state=closed&sort=updated&direction=desc"))

    def comments(self, number: int) -> list[Comment]:
        lists = [  # where each kind is listed, where one is changed, and its anchor on the page
            (f"issues/{number}/comments", "issues/comments", "issuecomment-"),
            (f"pulls/{number}/comments", "pulls/comments", "discussion_r"),
            (f"pulls/{number}/reviews", f"pulls/{number}/reviews", "pullrequestreview-"),
        ]
        return [
            Comment(
                id=item["id"],
                address=f"{self._root}/{address}/{item['id']}",
                url=f"{self.project.request_url(number)}#{anchor}{item['id']}",
                author_id=(user := item["user"] or {}).get("id"),
                author=user.get("login", ""),
                created=item.get("created_at") or item["submitted_at"],
                body=item["body"] or "",
                path=item.get("path") or "",
                line=item.get("line") or item.get("original_line"),
            )
            for listed, address, anchor in lists
            for item in self.api.pages(f"{self._root}/{listed}")
            if item.get("state") != "PENDING"
        ]

    def upstreams(self) -> list[str]:
        repository = self.api.call("GET", self._root)
        return [repository[relation]["full_name"] for relation in ("parent", "source") if repository.get(relation)]

    def user_id(self) -> int:
        try:
            return int(self.api.call("GET", "user")["id"])
        except ForgeError as error:
            if error.status != 403:
                raise
        # A workflow's or an app's token may not read /user, but GraphQL says whose it is.
        return int(self.api.call_graphql("{viewer{databaseId}}")["viewer"]["databaseId"])

    def add_summary(self, details: Details, body: str) -> None:
        self.api.call("POST", f"{self._root}/issues/{details.number}/comments", {"body": body})

    def add_inline(self, details: Details, comment: InlineComment) -> None:
        side = "LEFT" if comment.removed else "RIGHT"
        place = {"commit_id": details.head, "path": comment.path, "line": comment.line, "side": side}
        self.api.call("POST", f"{self._root}/pulls/{details.number}/comments", {"body": comment.body, **place})

    def edit(self, comment: Comment, body: str) -> None:
        self.api.call("PATCH", comment.address, {"body": body})

    def find_thread(self, number: int, comment: Comment) -> Thread | None:
        """The REST API has no threads."""
        owner, _, name = self.project.path.partition("/")
        cursor = None
        for _page in range(MAX_PAGE_COUNT):
            data = self.api.call_graphql(_THREADS_QUERY, owner=owner, name=name, number=number, cursor=cursor)
            threads = data["repository"]["pullRequest"]["reviewThreads"]
            for thread in threads["nodes"]:
                comments = thread["comments"]
                if any(int(first["fullDatabaseId"]) == comment.id for first in comments["nodes"]):
                    return Thread(
                        id=thread["id"], is_resolved=thread["isResolved"], has_replies=comments["totalCount"] > 1
                    )
            if not threads["pageInfo"]["hasNextPage"]:
                return None
            cursor = threads["pageInfo"]["endCursor"]
        raise self.api.unreadable()

    def set_thread_resolved(self, number: int, thread: Thread, is_resolved: bool) -> None:
        mutation = "resolveReviewThread" if is_resolved else "unresolveReviewThread"
        query = f"mutation($id: ID!) {{ {mutation}(input: {{threadId: $id}}) {{ thread {{ isResolved }} }} }}"
        self.api.call_graphql(query, id=thread.id)

    @property
    def _root(self) -> str:
        return f"repos/{quote(self.project.path)}"


def _details(request: Any) -> Details:
    return Details(
        number=request["number"],
        title=request["title"],
        description=request["body"] or "",
        author=(request["user"] or {}).get("login", ""),
        updated=request["updated_at"],
        is_open=request["state"] == "open",
        target_branch=request["base"]["ref"],
        head=request["head"]["sha"],
        start=request["base"]["sha"],
    )
