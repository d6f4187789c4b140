import pytest

from tests.gui.shell_support import new_window  # noqa: F401


@pytest.fixture
def folded(tmp_path):
    """Return a function that writes folded stacks, by default a small tree."""

    def write(name="app.folded", text="main;parse;lex 6\nmain;parse 1\nmain;draw;fill 3\n"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return write
