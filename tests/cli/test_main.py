import pytest

from spotting.cli.main import COMMANDS, run


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_short_and_shows_examples(command, capsys):
    run(command, ["--help"])
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 24 and sum(f"spotting {command} " in line for line in lines) >= 2
