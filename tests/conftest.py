import pytest
import tiny_network


@pytest.fixture(scope="session", autouse=True)
def tiny_weights(tmp_path_factory):
    """``deep`` gets a tiny network in every test and its subprocesses, and the user's cache is left alone."""
    folder = tmp_path_factory.mktemp("network")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEXSEG_WEIGHTS", str(tiny_network.write(folder / "weights")))
        patch.setenv("TEXSEG_CACHE", str(folder / "cache"))
        yield folder / "weights"
