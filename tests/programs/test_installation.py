import re
import subprocess

import pytest
from harness import BUILD, QEEP, ROOT, Daemon, eventually, run_qeep, simulated

UNITS = sorted(path for kind in ("service", "socket", "timer")
               for path in (ROOT / "systemd").glob(f"*.{kind}"))


@pytest.fixture
def prefix(folder):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "usr"], check=True,
                   capture_output=True)
    return folder / "usr"


def test_the_installed_programs_run_the_main_job(prefix, folder):
    (folder / "simulated").write_bytes(simulated(50_000))
    daemon = Daemon(folder).configure([{"kind": "file", "path": folder / "simulated"}])
    daemon.process = subprocess.Popen([prefix / "bin/qeepd", "--config", daemon.config], cwd="/")
    try:
        eventually(daemon.answers)
        script = ("qeep key create k --full-entropy >&2; echo '{\"input\":\"00\"}' |"
                  "qeep vrf prove --key k --batch - | qeep vrf verify --batch -")
        verdict = subprocess.check_output(["/bin/sh", "-ec", script], env={
            "PATH": prefix / "bin", "QEEP_SOCKET": daemon.socket})
        assert b'"valid":true' in verdict
    finally:
        daemon.stop()


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_systemd_accepts_the_unit(unit, folder):
    for each in UNITS:
        text = re.sub(r"^(Exec\w+=)(?=qeep)", rf"\g<1>{QEEP.parent}/", each.read_text(), flags=re.M)
        (folder / each.name).write_text(text)
    checked = subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", "--man=no",
                              folder / unit.name], capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")


@pytest.mark.parametrize("unit", ["qeep.service", "qeep-gateway.service"])
def test_the_services_exposure_is_at_most_1_3(unit):
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=13",
                    ROOT / "systemd" / unit], check=True, capture_output=True)


def test_the_man_page_names_every_command(prefix):
    commands = re.findall(r"^  ([a-z]+) ", run_qeep("--help").stdout, flags=re.M)
    page = (prefix / "share/man/man1/qeep.1").read_text()
    assert len(commands) > 5
    assert [name for name in commands if f"qeep {name}" not in page] == []


@pytest.mark.parametrize("words, offered", [
    ("ra", "random"), ("--json key ex", "export"), ("random 32 --full", "--full-entropy")])
def test_bash_completes(prefix, words, offered):
    script = (f"source {prefix}/share/bash-completion/completions/qeep; COMP_WORDS=(qeep {words});"
              f"COMP_CWORD={len(words.split())}; _qeep {QEEP}; echo ${{COMPREPLY[*]}}")
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered
