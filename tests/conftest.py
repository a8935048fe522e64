import os
import shutil

# Sums round otherwise on more threads. A job sets this before it imports torch, which a forked one cannot do.
os.environ["OMP_NUM_THREADS"] = "1"

import cv2
import numpy as np
import pytest
import torch
from hypothesis import settings
from studies import LEAST, POCKET, SHARED, Folder

from azulejo.collection.finding.sight import ENCODER, Sight
from azulejo.diffusion.models import load_backbone
from azulejo.files.hub import download
from azulejo.geometry import quads
from azulejo.geometry.lattice import Lattice
from azulejo.geometry.laying import module
from azulejo.pocket.painter.tile import Design, paint
from azulejo.report.wall import Wall

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes every test of the experiments, so that they run once."""
    for item in items:
        if "everything" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("everything"))


@pytest.fixture(scope="session")
def painted():
    def make(motif="floral", group="d4", side=128, seed=0, palette="blue and white", **more):
        return paint(Design(motif, palette, group, **more), np.random.default_rng(seed), side, harshness=0.2)

    return make


@pytest.fixture
def backbone():
    return load_backbone(POCKET).place(torch.device("cpu"))


@pytest.fixture(scope="session")
def sight():
    return Sight(download(ENCODER, None, "encoder"))


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The sample study, run once. Tests that change anything take `study`."""
    folder = Folder.new(tmp_path_factory.mktemp("finished"))
    folder.run()
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "study")


@pytest.fixture(scope="session")
def finished_least(tmp_path_factory):
    """One method on four tiles, run once. Tests take `least`."""
    folder = Folder.new(tmp_path_factory.mktemp("least"), LEAST)
    folder.keep("scroll-02", "floral-09", "floral-10", "sign-08")
    folder.run()
    return folder


@pytest.fixture
def least(finished_least, tmp_path):
    return finished_least.copy(tmp_path / "study")


@pytest.fixture(scope="session")
def everything(finished, tmp_path_factory):
    folder = finished.copy(tmp_path_factory.mktemp("everything") / "study")
    folder.run("everything")
    return folder


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real photos and SD1.5's configs are not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        assert not os.environ.get("CI"), "CI must test the pages"
        pytest.skip("no chromium on PATH or in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture
def open_page(browser):
    """Opens a file offline, and fails the test on any script error or request that is not for a local file."""
    contexts, faults = [], []

    def open_file(path, width=1280):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, offline=True))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", faults.append)
        page.on("requestfailed", lambda request: "ABORTED" in request.failure or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="session")
def laid(painted):
    """A photo of a wall on plaster, in perspective and uneven light, and its true lattice."""

    def lay(group, laying, columns, rows):
        tile, wall = (
            painted("floral" if group == "d4" else "scroll", group, 160),
            Wall(rows, columns, 100, 2, (150, 145, 135)),
        )
        flat = wall.laid(tile, module(laying, group), 25.4 * min(1, 11 / columns))
        corners, (width, height) = quads.rectangle(*flat.shape[1::-1]), flat.shape[1::-1]
        to_photo = quads.homography(
            corners, corners + np.array([[1, 1.5], [1.5, 0.6], [1.2, 1.6], [1.3, 0.5]]) * 0.06 * width
        )
        photo = cv2.warpPerspective(
            flat, to_photo, (int(1.15 * width), int(height + 0.15 * width)), borderValue=(190, 185, 175)
        )
        photo = (photo * np.linspace(0.7, 1, photo.shape[1])[:, None]).astype(np.uint8)
        pitch = width / (columns - 0.02)
        return photo, Lattice(to_photo).rescaled(pitch, (-0.01 * pitch,) * 2)

    return lay
