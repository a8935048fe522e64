"""Serving the page on loopback. Every address starts with a secret, so other users of the machine get nothing."""

import gzip
import json
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import TypeAdapter

from azulejo.collection.editing import Change, SheetFile, SheetInUse
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.photos import photo_size
from azulejo.review.grid import Cells, frame_of
from azulejo.review.likeness import Likeness
from azulejo.review.pictures import MAX_SIDE, Pictures, Stroke
from azulejo.review.sheet_view import SheetView

_ASSETS = {path.name: path for path in (Path(__file__).parent / "assets").iterdir()}
_ASSETS["html.css"] = Path(__file__).parent.parent / "report/assets/html.css"
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_MAX_BODY = 2**26
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, sheet: Path, port: int) -> None:
        self.file, self.view, self.pictures = SheetFile(sheet), SheetView(sheet), Pictures(sheet.parent)
        self.likeness = Likeness(sheet)
        self.secret, self.stopping = secrets.token_urlsafe(18), threading.Event()
        # Whether a page holds an edit that could not be written yet.
        self.is_owed = False
        super().__init__(("127.0.0.1", port), _Request)
        for check in (self.view.keep_checking, self.view.keep_comparing):
            threading.Thread(target=check, args=[self.stopping], daemon=True).start()

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.secret}/"

    def server_close(self) -> None:
        """Of the masks painted here, only those that the sheet names stay, unless an edit is still to come."""
        self.stopping.set()
        super().server_close()
        for name in (
            self.pictures.painted.keys() - self.view.current().files.keys()
            if self.pictures.painted and not self.is_owed
            else ()
        ):
            self.pictures.painted[name].unlink(missing_ok=True)

    def named(self, cell: str) -> Path:
        if path := self.view.reading.files.get(cell) or self.pictures.painted.get(cell):
            return path
        raise InputError(f"the sheet names no file {cell}")

    def get(self, route: str, query: dict[str, str]) -> tuple[str, bytes]:
        if asset := _ASSETS.get(route or "review.html"):
            return f"{_KINDS[asset.suffix]}; charset=utf-8", asset.read_bytes()
        if route == "state":
            reading, problems = self.view.current(), self.view.problems
            return _json(
                place=digest.of_data(str(self.view.path.resolve())),
                version=reading.version,
                rows=None if query.get("version") == reading.version else reading.cells,
                problems=None if query.get("problems") == problems["version"] else problems,
            )
        if route == "likeness":
            return _json(**self.likeness.state(self.view.current().rows, query.get("like", "")))
        path, side = self.named(query["file"]), min(max(int(query.get("side", MAX_SIDE)), 16), MAX_SIDE)
        if route == "size":
            return _json(size=photo_size(path))
        if route == "crop":
            return "image/jpeg", self.pictures.crop(path, query, side)
        return (
            ("image/png", self.pictures.overlay(path))
            if route == "mask"
            else ("image/jpeg", self.pictures.whole(path, side))
        )

    def post(self, route: str, body: bytes) -> tuple[str, bytes]:
        if route == "stroke":
            stroke = Stroke.model_validate_json(body)
            return _json(
                mask=self.pictures.paint(
                    stroke, self.named(stroke.image), self.named(stroke.mask) if stroke.mask else None
                )
            )
        if route == "grid":
            return _json(**frame_of(Cells.model_validate_json(body)))
        self.is_owed = True
        self.file.apply(TypeAdapter(list[Change]).validate_json(body))
        self.is_owed = False
        return _json(saved=True)


class _Request(BaseHTTPRequestHandler):
    server: ReviewServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self._answer()

    def do_POST(self) -> None:
        self._answer()

    def log_message(self, format: str, *args: Any) -> None:
        """The addresses hold the secret."""

    def _answer(self) -> None:
        address = urlsplit(self.path)
        secret, slash, route = address.path[1:].partition("/")
        if not (slash and secrets.compare_digest(secret.encode(), self.server.secret.encode())):
            return self._refuse(HTTPStatus.FORBIDDEN, "open the whole address that `azulejo review` printed last")
        try:
            if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= _MAX_BODY:
                return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "that is too much at once")
            if self.command == "POST":
                self._send(HTTPStatus.OK, *self.server.post(route, self.rfile.read(length)))
            else:
                self._send(HTTPStatus.OK, *self.server.get(route, dict(parse_qsl(address.query))))
        except ConnectionError:
            self.close_connection = True
        except (SheetInUse, PermissionError) as error:
            self._refuse(HTTPStatus.LOCKED, str(error))
        except (InputError, OSError) as error:
            self._refuse(HTTPStatus.CONFLICT, str(error))
        except (KeyError, ValueError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, f"not understood: {error}")

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.close_connection = True
        self._send(status, "text/plain; charset=utf-8", reason.encode())

    def _send(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        headers = _HEADERS | {
            "Content-Type": kind,
            "Cache-Control": "private, max-age=600" if "image" in kind else "no-store",
        }
        if kind == "application/json" and "gzip" in self.headers.get("Accept-Encoding", ""):
            content, headers = gzip.compress(content, 1), headers | {"Content-Encoding": "gzip"}
        self.send_response(status)
        closing = {"Connection": "close"} if self.close_connection else {}
        for name, value in (headers | closing | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


def _json(**content: Any) -> tuple[str, bytes]:
    return "application/json", json.dumps(content).encode()
