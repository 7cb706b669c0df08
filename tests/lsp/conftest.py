"""Servers take a second to start, so tests share one for each editor, each in a folder of its own."""

import pytest

from support.serving import Editor


@pytest.fixture(scope="package")
def running_editor(tmp_path_factory):
    editors = {}

    def get(profile):
        if profile not in editors:
            editors[profile] = Editor(profile, *map(tmp_path_factory.mktemp, ("root", "cache")))
        return editors[profile]

    yield get
    for each in editors.values():
        each.close()


@pytest.fixture(params=["neovim", "visual-studio-code"])
def editor(request, running_editor, tmp_path):
    editor = running_editor(request.param)
    editor.move_to(tmp_path)
    yield editor
    editor.configure(arch=None, inlayHints=True, ptxas=True)
    editor.close_buffers()


@pytest.fixture
def new_editor(tmp_path, cache_folder):
    """For a test that needs a server of its own."""
    made = []

    def make(profile="neovim", **options):
        made.append(Editor(profile, tmp_path, cache_folder, **options))
        return made[-1]

    yield make
    for each in made:
        if not each.loop.is_closed():
            each.close_buffers()
            each.close()
