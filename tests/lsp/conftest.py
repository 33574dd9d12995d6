import pytest

from lsp.driver import Editor


@pytest.fixture(scope="session")
def shared_editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.getbasetemp(), options={"trusted": True})
    yield editor
    editor.exit()


@pytest.fixture
def editor(shared_editor, tmp_path):
    """One server for all tests. Each test has a folder of its own, and its buffers are closed after it."""
    shared_editor.folder = tmp_path
    yield shared_editor
    shared_editor.reset()


@pytest.fixture
def start_editor(tmp_path):
    """Starts a server of the test's own, with `tmp_path` as its workspace."""
    editors = []

    def start(**arguments):
        editors.append(Editor(tmp_path, **arguments))
        return editors[-1]

    yield start
    for editor in editors:
        editor.exit()
