"""A hub on loopback, for the real client to download from."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_ROUTE = re.compile(r"/(?:api/models/)?([^/]+/[^/]+)(?:/(revision|tree|resolve)/([^/]+))?(?:/(.*))?")


class Hub(ThreadingHTTPServer):
    """`repositories` maps a name to its files' contents. Every commit holds the same files."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repositories, self.gated, self.head, self.commits_asked = {}, set(), "a" * 40, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name, action, revision, file = _ROUTE.fullmatch(unquote(urlsplit(self.path).path)).groups()
        hub = self.server
        files, commit = hub.repositories.get(name), hub.head if revision in (None, "main") else revision
        if files is None:
            self._answer(401, b"{}", {"X-Error-Code": "RepoNotFound"})
        elif action == "tree":
            listing = [
                {"type": "file", "path": path, "size": len(own), "oid": _oid(own)} for path, own in files.items()
            ]
            self._answer(200, json.dumps(listing).encode())
        elif action != "resolve":
            self._answer(200, json.dumps({"id": name, "sha": commit}).encode())
        elif name in hub.gated:
            self._answer(401, b"{}", {"X-Error-Code": "GatedRepo"})
        else:
            hub.commits_asked.append(commit)
            self._answer(200, files[file], {"X-Repo-Commit": commit, "ETag": f'"{_oid(files[file])}"'})

    do_HEAD = do_GET

    def _answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


def _oid(content):
    return hashlib.sha1(content).hexdigest()
