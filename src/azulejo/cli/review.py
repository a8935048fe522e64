"""`azulejo review`."""

import os
import signal
import socket
from contextlib import suppress
from pathlib import Path

from azulejo.collection.sheet import sheet_in
from azulejo.errors import InputError
from azulejo.review.server import ReviewServer


def review_sheet(sheet: Path, port: int) -> None:
    if not (path := sheet_in(sheet)).is_file():
        raise InputError(f"{sheet} is no sheet; make one with: azulejo align PHOTOS --out FOLDER")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ReviewServer(path, port) as server, suppress(KeyboardInterrupt):
        tunnel = f"ssh -N -L {server.server_port}:127.0.0.1:{server.server_port} {socket.gethostname()}"
        print(f"Open {server.address}", f"From another machine, first run there: {tunnel}", sep="\n")
        print(f"Each edit is saved into {path} at once. Ctrl+C ends this.", flush=True)
        server.serve_forever()
    # The thread that checks the pictures may be inside OpenCV, which aborts if Python shuts down around it.
    os._exit(0)
