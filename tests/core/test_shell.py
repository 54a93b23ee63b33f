import shlex

import pytest

from pargym.shell import command_line


def test_a_posix_shell_reads_the_words_back():
    words = ["pargym", "my runs/it's", "a&b", "$HOME", "field=RG,BY", ""]
    assert shlex.split(command_line(words, windows=False)) == words


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"runs\hanoi", r"runs\hanoi"),
        (r"my runs\it's", '"my runs\\it\'s"'),
        ("a&b", '"a&b"'),
        ("expectimax,depth=3", '"expectimax,depth=3"'),
        ("my runs\\", '"my runs\\\\"'),
        ('{"pegs": 1}', '"{""pegs"": 1}"'),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotes(word, quoted):
    assert command_line([word], windows=True) == quoted
