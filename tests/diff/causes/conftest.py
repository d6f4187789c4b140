import pytest

from tests.diff.causes.built import build


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    return build(tmp_path_factory.mktemp("base"))
