"""`azulejo review`."""

import os
import signal
import socket
from contextlib import suppress
from pathlib import Path

from azulejo.collection.sheet import sheet_in
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.review.server import ReviewServer


def review_sheet(sheet: Path, port: int) -> None:
    if not (path := sheet_in(sheet)).is_file():
        raise InputError(f"{sheet} is no sheet; make one with: azulejo align PHOTOS --out FOLDER")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _server(path, port) as server, suppress(KeyboardInterrupt):
        tunnel = f"ssh -N -L {server.server_port}:127.0.0.1:{server.server_port} {socket.gethostname()}"
        print(f"Open {server.address}", f"From another machine, first run there: {tunnel}", sep="\n")
        print(f"Each edit is saved into {path} at once. Ctrl+C ends this.", flush=True)
        server.serve_forever()
    # The thread that checks the pictures may be inside OpenCV, which aborts if Python shuts down around it.
    os._exit(0)


def _server(sheet: Path, port: int) -> ReviewServer:
    """A sheet gets the same port each time, as a browser keeps the edits that it could not save under that."""
    with suppress(OSError):
        return ReviewServer(sheet, port or 20_000 + int(digest.of_data(str(sheet.resolve()))[:6], 16) % 12_000)
    return ReviewServer(sheet, port)
