"""GitLab or GitHub Enterprise on loopback, after their documented APIs, with the repository served over HTTP.

with ForgeServer(billing, "gitlab") as forge:
    url = forge.open_request(7, "rename", title="Rename it")
    clone = forge.clone(tmp_path / "clone")
    assistant = open_assistant(clone, **forge.options)    # or serve(clone, **forge.env)
    forge.comments                                        # what has been posted
"""

import base64
import gzip
import json
import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from tests.support import Repo

TOKEN = "forge-test-t0ken"
BOT = "review-bot"
DATE = "2024-02-03T04:05:06Z"
NOT_FOUND = 404, {"message": "404 Not Found"}

# GitHub's secondary rate limits, as arguments of `ForgeServer.fail`. None has a Retry-After header.
SECONDARY_LIMITS = {
    "forbidden": {"status": 403, "body": json.dumps({"message": "You have exceeded a secondary rate limit."})},
    "abuse": {
        "status": 422,
        "body": json.dumps({"message": "Validation Failed", "errors": [{"code": "abuse", "field": "base"}]}),
    },
    "too-quickly": {
        "status": 422,
        "body": json.dumps({"message": "Validation Failed", "errors": ["was submitted too quickly"]}),
    },
}


@dataclass
class Fault:
    """For the API calls that match `call`, such as "POST .*notes". With no status, the connection is dropped."""

    call: str
    status: int = 0
    headers: dict = field(default_factory=dict)
    body: str = "Retry later"
    times: int = 1
    acts: bool = False  # the forge does the work, and only its reply is spoiled
    before: object = None  # a function to run first, after which the call is served as usual
    drip_seconds: float = 0  # the usual reply is sent in 20 chunks over this duration


class ForgeServer:
    def __init__(self, repo, kind="gitlab", private=False, page_size=100):
        self.repo, self.kind, self.private, self.page_size = repo, kind, private, page_size
        self.path = "team/payments/billing" if kind == "gitlab" else "team/billing"
        self.forks = {}  # a fork's path, and its repository
        self.requests, self.comments, self.faults = {}, [], []
        self.calls = []  # each one's method, path and Authorization header
        self.app_token = False  # like GitHub Actions' token, which may not read /user
        self.can_resolve = True  # GitHub requires the permission `contents: write`
        self.write_times = []  # when each call that creates or changes a comment arrived
        self._ids, self._users, self._lock = count(100), {BOT: 1}, threading.Lock()
        self._closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.forge = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.options = {"forge_tokens": {self.url: TOKEN}, "forge_kinds": {self.url: kind}}
        self.env = {f"KNOCKON_{name.upper()}": json.dumps(value) for name, value in self.options.items()}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    def clone(self, folder, *options, path=None):
        """Of the default branch alone, so that a request's commits have to be fetched."""
        source = self.forks[path] if path else self.repo
        clone = Repo(folder, clone=["--single-branch", *options, f"file://{source.path}"])
        clone.git("remote", "set-url", "origin", f"{self.url}/{path or self.path}.git")
        return clone

    def open_request(self, number, branch, title="A change", description="", target="main", merged=False):
        """Call it again after a push to the branch. Gives the request's URL."""
        head, start = self.repo.git("rev-parse", branch, target).split()
        self.repo.git("update-ref", self.ref(number), head)
        base = self.repo.git("merge-base", head, start)
        facts = {"title": title, "description": description, "target": target, "merged": merged}
        self.requests[number] = facts | {"head": head, "start": start, "base": base}
        return f"{self.url}/{self.path}/{'-/merge_requests' if self.kind == 'gitlab' else 'pull'}/{number}"

    def ref(self, number):
        return f"refs/{'merge-requests' if self.kind == 'gitlab' else 'pull'}/{number}/head"

    def comment(self, number, body, author="alice", path=None, line=None, **more):
        self._users.setdefault(author, len(self._users) + 1)
        facts = {"id": next(self._ids), "number": number, "body": body, "author": author, "path": path, "line": line}
        self.comments.append(facts | more)
        return self.comments[-1]

    def fail(self, call, status=0, **more):
        self.faults.append(Fault(call, status, **more))

    def hang(self, call):
        """Never answer the next matching call. Returns an event that is set when the call arrives."""
        arrived = threading.Event()

        def block():
            arrived.set()
            self._closed.wait()

        self.fail(call, before=block)
        return arrived

    def api(self, method, target, token, body):
        """Gives the status, the JSON and any headers."""
        url = urlsplit(target)
        if token not in (None, TOKEN) or (not token and (method != "GET" or url.path.endswith("/user"))):
            return 401, {"message": "401 Unauthorized"}
        if self.private and not token:
            return NOT_FOUND
        if method != "GET" and ("graphql" not in target or body["query"].startswith("mutation")):
            self.write_times.append(time.monotonic())
        with self._lock:
            status, reply = (self._gitlab if self.kind == "gitlab" else self._github)(method, url.path, token, body)
        if not isinstance(reply, list):
            return status, reply
        query = dict(parse_qsl(url.query))
        page, size = int(query.get("page", 1)), min(self.page_size, int(query.get("per_page", 20)))
        headers = {}
        if page * size < len(reply):
            headers["Link"] = f'<{self.url}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        if self.kind == "gitlab":
            headers["X-Next-Page"] = str(page + 1) if headers else ""
        return status, reply[(page - 1) * size : page * size], headers

    def _gitlab(self, method, path, token, body):
        if path == "/api/v4/user":
            return 200, {"id": 1, "username": BOT}
        if unquote(path).removeprefix("/api/v4/projects/") in self.forks:
            return 200, {"forked_from_project": {"path_with_namespace": self.path}}
        root = f"/api/v4/projects/{quote(self.path, safe='')}/merge_requests"
        if path == root:
            return 200, [self._merge_request(number) for number in reversed(self.requests)]
        found = re.fullmatch(rf"{root}/(\d+)(?:/(notes|discussions)(?:/(\w+))?)?", path)
        if not found or (number := int(found[1])) not in self.requests:
            return NOT_FOUND
        match method, found[2]:
            case "GET", None:
                return 200, self._merge_request(number)
            case "GET", "discussions" if token:
                return 200, [
                    {"id": f"{thread[0]['id']:040x}", "notes": [self._note(comment) for comment in thread]}
                    for thread in self._get_threads(number)
                ]
            case "GET", _:  # even on a public project
                return 401, {"message": "401 Unauthorized"}
            case "POST", "notes":
                return 201, self._note(self.comment(number, body["body"], BOT))
            case "POST", "discussions":
                at, request = body["position"], self.requests[number]
                line, removed = at.get("new_line") or at.get("old_line"), "new_line" not in at
                is_whole = all(at.get(f"{end}_sha") == request[end] for end in ("base", "start", "head"))
                if not (is_whole and at.get("old_path") and self._in_diff(request, at["new_path"], line, removed)):
                    return 400, {"message": '400 Bad request - Note {:line_code=>["must be a valid line code"]}'}
                added = self.comment(number, body["body"], BOT, at["new_path"], line, removed=removed)
                return 201, {"notes": [self._note(added)]}
            case "PUT", "discussions":
                if not self.can_resolve:
                    return 403, {"message": "403 Forbidden"}
                self._set_resolved(int(found[3], 16), body["resolved"])
                return 200, {"id": found[3]}
            case "PUT" | "DELETE", "notes":
                return self._alter(self._on(number), int(found[3]), body, self._note)
        return NOT_FOUND

    def _github(self, method, path, token, body):
        if path == "/api/v3/user":
            return (403, {"message": "Resource not accessible by integration"}) if self.app_token else (200, {"id": 1})
        if (method, path) == ("POST", "/api/graphql"):
            return 200, self._execute_graphql(body["query"], body["variables"])
        if path.removeprefix("/api/v3/repos/") in self.forks:
            return 200, {"fork": True, "parent": {"full_name": self.path}, "source": {"full_name": self.path}}
        match method, path.removeprefix(f"/api/v3/repos/{self.path}/").split("/"):
            case "GET", ["pulls"]:
                return 200, [self._pull(n) for n in reversed(self.requests) if self.requests[n]["merged"]]
            case "PATCH" | "DELETE", ["issues" | "pulls" as where, "comments", which]:
                among = [c for c in self.comments if bool(c["path"]) == (where == "pulls")]
                return self._alter(among, int(which), body, self._remark)
            case _, [_, number, *_] if not number.isdigit() or int(number) not in self.requests:
                return NOT_FOUND
            case "GET", ["pulls", number]:
                return 200, self._pull(int(number))
            case "GET", ["pulls", number, "reviews"]:
                review = {"id": 1, "user": None, "body": "", "state": "APPROVED", "submitted_at": DATE}
                return 200, [review, {"id": 2, "user": {"id": 1, "login": BOT}, "body": "Unsent", "state": "PENDING"}]
            case "GET", [where, number, "comments"]:
                return 200, [self._remark(c) for c in self._on(int(number)) if bool(c["path"]) == (where == "pulls")]
            case "POST", ["issues", number, "comments"] if len(body["body"]) <= 65_536:
                return 201, self._remark(self.comment(int(number), body["body"], BOT))
            case "POST", ["pulls", number, "comments"]:
                request, removed = self.requests[int(number)], body["side"] == "LEFT"
                if body["commit_id"] == request["head"] and self._in_diff(request, body["path"], body["line"], removed):
                    added = self.comment(int(number), body["body"], BOT, body["path"], body["line"], removed=removed)
                    return 201, self._remark(added)
                error = {
                    "code": "custom",
                    "field": "pull_request_review_thread.line",
                    "message": "could not be resolved",
                }
                return 422, {"message": "Validation Failed", "errors": [error]}
        return (422, {"message": "Validation Failed"}) if method == "POST" else NOT_FOUND

    def _execute_graphql(self, query, variables):
        if "viewer" in query:
            return {"data": {"viewer": {"databaseId": 1}}}
        if mutation := re.search(r"\b(un)?resolveReviewThread\b", query):
            if not self.can_resolve:
                error = {"type": "FORBIDDEN", "message": "Resource not accessible by integration"}
                return {"data": {mutation[0]: None}, "errors": [error]}
            self._set_resolved(int(variables["id"].removeprefix("PRRT_")), not mutation[1])
            return {"data": {mutation[0]: {"thread": {"isResolved": not mutation[1]}}}}
        if f"{variables['owner']}/{variables['name']}" != self.path:
            return {"data": {"repository": None}, "errors": [{"type": "NOT_FOUND", "message": "No such repository"}]}
        nodes = [
            {
                "id": f"PRRT_{first['id']}",
                "isResolved": first.get("resolved", False),
                "comments": {"totalCount": 1 + len(replies), "nodes": [{"fullDatabaseId": str(first["id"])}]},
            }
            for first, *replies in self._get_threads(variables["number"])
            if first["path"]
        ]
        start = int(variables["cursor"] or 0)
        end = start + self.page_size
        page = {"nodes": nodes[start:end], "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)}}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": page}}}}

    def _get_threads(self, number):
        """A reply is a comment with `reply_to`, the id of its thread's first comment."""
        threads = {}
        for comment in self._on(number):
            threads.setdefault(comment.get("reply_to", comment["id"]), []).append(comment)
        return list(threads.values())

    def _set_resolved(self, first_id, is_resolved):
        for comment in self.comments:
            if comment.get("reply_to", comment["id"]) == first_id:
                comment["resolved"] = is_resolved

    def _on(self, number):
        return [comment for comment in self.comments if comment["number"] == number]

    def _alter(self, among, which, body, shown):
        comment = next((comment for comment in among if comment["id"] == which), None)
        if not comment:
            return NOT_FOUND
        if not body:  # a token with write access may change anyone's comment
            self.comments.remove(comment)
            return 204, None
        comment["body"] = body["body"]
        return 200, shown(comment)

    def _in_diff(self, request, path, line, removed):
        diff = self.repo.git("diff", "-U0", request["base"], request["head"], "--", path)
        spans = re.findall(rf"(?m)^@@.*? \{'-' if removed else '+'}(\d+)(?:,(\d+))? ", diff)
        return any(int(start) <= line < int(start) + int(length or 1) for start, length in spans)

    def _merge_request(self, number):
        request = self.requests[number]
        return {
            "iid": number,
            "title": request["title"],
            "description": request["description"] or None,
            "state": "merged" if request["merged"] else "opened",
            "author": {"id": 50, "username": "dana"},
            "updated_at": DATE,
            "target_branch": request["target"],
            "sha": request["head"],
            "diff_refs": request["base"] and {f"{end}_sha": request[end] for end in ("base", "start", "head")},
        }

    def _pull(self, number):
        request = self.requests[number]
        return {
            "number": number,
            "title": request["title"],
            "body": request["description"] or None,
            "state": "closed" if request["merged"] else "open",
            "user": {"id": 50, "login": "dana"},
            "updated_at": DATE,
            "base": {"ref": request["target"], "sha": request["start"]},
            "head": {"sha": request["head"], "repo": None},  # as when its fork has been deleted
        }

    def _note(self, comment):
        author = {"id": self._users[comment["author"]], "username": comment["author"]}
        note = {"id": comment["id"], "body": comment["body"], "author": author, "created_at": DATE}
        position = {"position": {"new_path": comment["path"], "new_line": comment["line"]}} if comment["path"] else {}
        flags = {flag: comment.get(flag, False) for flag in ("system", "internal", "resolved")}
        return note | position | flags | {"resolvable": bool(comment["path"])}

    def _remark(self, comment):
        user = {"id": self._users[comment["author"]], "login": comment["author"]}
        place = {"path": comment["path"], "line": comment["line"]} if comment["path"] else {}
        return {"id": comment["id"], "body": comment["body"], "user": user, "created_at": DATE} | place

    def git(self, method, target, headers, body):
        """Git's own server, run as a CGI program."""
        url = urlsplit(target)
        path, _, service = url.path[1:].partition(".git/")
        password = base64.b64decode(headers.get("Authorization", "").removeprefix("Basic ")).partition(b":")[2]
        if self.private and password != TOKEN.encode():
            return 401, b"", {"WWW-Authenticate": 'Basic realm="forge"'}
        if not (repo := ({self.path: self.repo} | self.forks).get(path)):
            return 404, b"", {}
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(repo.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "PATH_INFO": f"/.git/{service}",
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": method,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
        }
        body = gzip.decompress(body) if headers.get("Content-Encoding") == "gzip" else body
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200")[:3]), content, fields


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        forge, method, authorization = self.server.forge, self.command, self.headers.get("Authorization")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        forge.calls.append((method, self.path, authorization))
        fault = next((f for f in forge.faults if f.times and re.match(f.call, f"{method} {self.path}")), None)
        drip_seconds = fault.drip_seconds if fault else 0
        if fault:
            fault.times -= 1
            if fault.before:
                fault.before()
            if fault.before or drip_seconds:
                fault = None
        if fault and not fault.acts:
            reply = None
        elif self.path.startswith("/api/"):
            token = authorization and authorization.removeprefix("Bearer ")
            status, content, *headers = forge.api(method, self.path, token, json.loads(body or "null"))
            content = b"" if content is None else json.dumps(content).encode()
            reply = status, content, dict(*headers, **{"Content-Type": "application/json"})
        else:
            reply = forge.git(method, self.path, self.headers, body)
        status, content, headers = (fault.status, fault.body.encode(), fault.headers) if fault else reply
        if status:
            with suppress(ConnectionError):  # the client timed out or was cancelled
                self.send_reply(status, content, headers, drip_seconds)

    def send_reply(self, status, content, headers, drip_seconds):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        chunk_size = len(content) // (20 if drip_seconds else 1) + 1
        for offset in range(0, len(content), chunk_size):
            time.sleep(drip_seconds / 20)
            self.wfile.write(content[offset : offset + chunk_size])

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass
