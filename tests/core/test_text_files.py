import random

import pytest

from rightful.core.errors import BadInput
from rightful.core.text_files import read_text, text_of_file

WORDS = ["crèmerie", "œuf", "É", "Åsa", "°C", "µg/m³", "™", "5 €", "O’Brien", "dairy", ";", "\t", "\n", "4,1"]
OTHER_WORDS = ["冷蔵庫", "Łódź", "🙂", "\u200b", "\x1b[0m", "# coding: cp1252\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_text_reads_back_however_short_or_odd(encoding):
    choices = random.Random(20)
    words = WORDS if encoding == "cp1252" else WORDS + OTHER_WORDS
    for _ in range(500):
        text = " ".join(choices.choices(words, k=choices.choice([0, 1, 2, 5, 600])))
        assert text_of_file(text.encode(encoding), "a") == text


def test_an_accent_at_the_end_of_a_large_file_is_read():
    text = "a" * 11_000_000 + "é"
    assert text_of_file(text.encode("cp1252"), "a")[-2:] == "aé"
    assert text_of_file(text.encode(), "a")[-2:] == "aé"


def test_every_line_end_becomes_a_line_feed():
    assert text_of_file(b"a\r\nb\rc\n", "a") == "a\nb\nc\n"


@pytest.mark.parametrize("data", [b"a\x81", "a: b".encode("utf-16-le"), "a: b".encode("utf-16")[:-1]])
def test_what_is_not_text_is_refused_by_name(data):
    with pytest.raises(BadInput, match=r"^a\.yaml is not text .* Save it as UTF-8"):
        text_of_file(data, "a.yaml")


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"a" * (2**20 + 1))
    with pytest.raises(BadInput, match="limit of 1 MiB"):
        read_text(tmp_path / "a", 2**20)
