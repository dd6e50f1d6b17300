import errno

from mmground.io.command import run_command


def test_only_the_result_reaches_standard_output(capsys):
    assert run_command(lambda: print("working") or {"rows": 2}) == 0
    assert capsys.readouterr() == ('{"rows": 2}\n', "working\n")


def test_a_file_error_is_a_message_and_status_2(tmp_path, capsys):
    assert run_command((tmp_path / "absent.txt").read_text) == 2
    out, message = capsys.readouterr()
    assert not out and "absent.txt" in message


def test_a_full_disk_comes_with_its_remedy(capsys):
    def write():
        raise OSError(errno.ENOSPC, "No space left on device")

    assert run_command(write) == 2
    assert "No space left on device. Make room" in capsys.readouterr().err
