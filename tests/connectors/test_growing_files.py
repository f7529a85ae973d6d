"""A growing file gives whole lines, each once, until it is replaced or truncated."""

import random

import pytest

from rightful import BadInput
from rightful.connectors.growing_files import GrowingFile


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rows.csv").touch()
    return tmp_path / "rows.csv"


def follow(path, header=b""):
    return GrowingFile(path, before_read=lambda has_paused: None, header=header)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.mark.parametrize("seed", range(5))
def test_however_the_writes_are_cut_only_whole_lines_are_read(path, seed):
    dice = random.Random(seed)
    content = "".join(f"{number},{'é' * dice.randrange(200)}\n" for number in range(30)).encode()
    cuts = sorted(dice.sample(range(len(content)), 50))
    read = b""
    with follow(path) as file:
        for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
            append(path, content[start:end])
            read += b"".join(iter(file.read1, None))
            assert read == content[: content.rfind(b"\n", 0, end) + 1]


def test_a_rotated_file_is_read_until_the_writer_has_moved_on(path):
    old = path.with_suffix(".1")
    with follow(path) as file:
        path.rename(old)
        assert file.read1() is None
        path.touch()
        append(old, b"at,value\n1,2\n")
        assert [file.read1(), file.read1()] == [b"at,value\n1,2\n", None]
        append(old, b"3,4")
        append(path, b"5,6\n")
        assert [file.read1(), file.read1()] == [b"3,4", b""]
    with follow(path, file.header) as headless:
        assert headless.read1() == b"at,value\n5,6\n"
    path.write_bytes(b"value,at,more\n")
    with follow(path, headless.header) as headed:
        assert headed.read1() == b"value,at,more\n"


@pytest.mark.parametrize("after", [b"", b"7,8\n" * 9, b"\0" * 40 + b"7,8\n"])
def test_a_truncation_is_seen_even_if_the_file_has_grown_again_and_half_a_line_is_no_row(path, after):
    path.write_bytes(b"at,value\n1,2\n3,1")
    with follow(path) as file:
        assert file.read1() == b"at,value\n1,2\n"
        path.write_bytes(after)
        assert file.read1() == b""
    with follow(path) as file:
        assert file.read1() == (after.lstrip(b"\0") or None)


@pytest.mark.parametrize("content", [b'[{"at": 1},\n', b"\x1f\x8b\x08"])
def test_what_has_no_lines_of_rows_is_refused(path, content):
    path.write_bytes(content)
    with follow(path) as file, pytest.raises(BadInput, match="neither CSV nor JSON Lines"):
        file.read1()
