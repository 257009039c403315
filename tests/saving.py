import pytest

from bayeswood.formats.text import delimited


@pytest.fixture(params=[0, 10**9], ids=["arrow", "python"])
def saved(request, tmp_path, monkeypatch):
    """Saves a file, which is then read by the reader of large files, or by that of small ones."""
    monkeypatch.setattr(delimited, "SMALL_BYTES", request.param)

    def save(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save
