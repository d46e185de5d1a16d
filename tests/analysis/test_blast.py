"""The blast radius counts what a call would delete."""

import pytest

from layerperm.analysis import blast


@pytest.fixture
def radius(place):
    place.write("build/a.o", "build/deep/b.o", "build/notes.txt", text="x" * 4000)
    place.write("one", "two", "three", "four", "odd\x1b[2J", text="x")
    (place.project / "link").symlink_to("build")
    return lambda command: blast.blast_radius(place.call("Bash", {"command": command}))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -rf build", "deletes 3 files (12 kB) under build/"),
        ("cd build && rm -r deep", "deletes 1 file (4.0 kB) under build/deep/"),
        ("rm -rf build build/deep missing", "deletes 3 files (12 kB) under build/"),
        ("rm one", "deletes 1 file (1 byte): one"),
        ("rm one two three four", "deletes 4 files (4 bytes): one, two, three and 1 more"),
        ("rm -rf link", "deletes 1 file (5 bytes): link"),
        ("rm odd*", "deletes 1 file (1 byte): odd?[2J"),
        ("find build -name '*.o' -delete", "deletes up to 2 files (8.0 kB) under build/"),
        ("rm -rf missing", ""),
        ("rm build", ""),
        ('rm -rf "$X"', ""),
        ("mv build old", ""),
        ("ls build", ""),
    ],
)
def test_radius(radius, command, expected):
    assert radius(command) == expected


def test_the_walk_is_bounded(radius, monkeypatch):
    monkeypatch.setattr(blast, "MOST_ENTRIES", 3)
    assert radius("rm -rf build") == "deletes at least 2 files (8.0 kB) under build/"
    monkeypatch.setattr(blast, "MOST_ENTRIES", 1)
    assert radius("rm -rf build") == "deletes more files than could be counted"
