def test_the_help_of_a_command_has_its_whole_description(cli):
    assert "The exit code is 1" in " ".join(cli("verify", "--help").out.split())
    assert "exit code" not in cli("--help").out
