"""The cache of programs survives interruptions, races and wrong downloads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from unremember.local.install import check_jar, install_once
from unremember.model.errors import Misconfigured, Unavailable


def quiet(_):
    pass


def fill(folder, pins, _):
    (folder / "program").write_text(pins[0])


def test_an_interrupted_install_starts_again_from_nothing(tmp_path):
    def cut_off(folder, *_):
        (folder / "half").touch()
        raise ConnectionError("connection reset")

    with pytest.raises(Unavailable, match=r"(?s)connection reset.*try again"):
        install_once(tmp_path, "tool", ["1"], cut_off, quiet)
    folder = install_once(tmp_path, "tool", ["1"], fill, quiet)

    assert (folder / "program").exists()
    assert not (folder / "half").exists()


def test_a_second_installer_waits_for_the_first_and_downloads_nothing(tmp_path):
    someone_waits, downloads = threading.Event(), []

    def slow(folder, pins, progress):
        downloads.append(folder)
        assert someone_waits.wait(30)
        fill(folder, pins, progress)

    def installed(_):
        return (install_once(tmp_path, "tool", ["1"], slow, lambda _: someone_waits.set()) / "program").read_text()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(installed, range(2))) == ["1", "1"]
    assert len(downloads) == 1


def test_new_pins_leave_the_programs_of_a_running_stack_alone(tmp_path):
    folders = [install_once(tmp_path, "tool", [pin], fill, quiet) for pin in "12"]

    assert [(folder / "program").read_text() for folder in folders] == ["1", "2"]


def test_a_jar_is_accepted_only_with_its_pinned_checksum(tmp_path):
    jar, checksum = tmp_path / "a.jar", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    jar.write_text("abc")
    check_jar(jar, checksum)

    jar.write_text("abd")
    with pytest.raises(Misconfigured, match=r"a\.jar does not have its pinned checksum"):
        check_jar(jar, checksum)
