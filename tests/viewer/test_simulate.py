import csv

import pytest
from PIL import Image

from pargym.envs.wator import World
from pargym.scripts.main import main
from pargym.viewer.simulating.worlds import MAX_FILE_BYTES, make_world

SEA = "..f.\nS..f\n....\n"


def test_the_files_hold_the_worlds_own_counts(tmp_path, capsys):
    table, plot = tmp_path / "sea.csv", tmp_path / "sea.png"
    options = ["--set", "width=20", "--set", "fish_density=0.5", "--set", "shark_max_energy=none"]
    files = ["--csv", str(table), "--plot", str(plot)]
    assert main(["simulate", "--ticks", "12", "--seed", "9", *options, *files]) == 0

    world, expected = World(20, 40, seed=9, shark_max_energy=None), [["tick", "fish", "sharks", "water"]]
    world.populate(0.5, 0.05)
    for tick in range(13):
        expected.append([str(number) for number in (tick, *world.stats())])
        world.tick()
    assert list(csv.reader(table.read_text().splitlines())) == expected
    assert "20 by 40, after 12 ticks" in capsys.readouterr().out
    with Image.open(plot) as image:
        assert image.format == "PNG"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        SEA,
        SEA.strip(),
        SEA.swapcase(),
        SEA.replace("\n", "\r\n"),
        "\n \n" + SEA.replace("\n", " \t\n") + "\n",
    ],
)
def test_a_world_reads_the_same_however_it_is_saved(tmp_path, text, encoding):
    (path := tmp_path / "sea.txt").write_bytes(text.encode(encoding))
    assert str(make_world({}, 0, path)) == SEA.strip()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n...\n..\n...", "line 3, column 3"),
        (b"...\n.x.\n...", "line 2, column 2"),
        ("...\n..é\n...".encode(), "line 2, column 3: 'é'"),
        ("...\n.…\n...".encode("cp1252"), "line 2, column 2"),
        ("...\n..é\n...".encode("utf-16"), "line 2, column 3: 'é'"),
        (b"", "empty"),
    ],
)
def test_a_bad_world_is_refused_with_its_place(tmp_path, content, message):
    (path := tmp_path / "sea.txt").write_bytes(content)
    with pytest.raises(ValueError, match=f"sea.txt: .*{message}"):
        make_world({}, 0, path)


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    with (path := tmp_path / "sea.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="over 40 MiB"):
        make_world({}, 0, path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "view_radius=2"], "no option view_radius"),
        (["--set", "fish_density=1"], "lower one"),
        (["--world", "sea.txt", "--set", "width=9"], "a sea from a file has no option width"),
        (["--world", "missing.txt"], "missing.txt: No such file"),
        (["--ticks", "-1"], "--ticks must be"),
        (["--plot", "sea.txt"], ".png"),
    ],
)
def test_mistakes_get_one_line(tmp_path, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", *arguments]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
