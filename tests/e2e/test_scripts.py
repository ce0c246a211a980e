"""scripts/setup and scripts/run, in a mount namespace where the system's files are look-alikes."""

import os
import subprocess

import pytest
from conftest import REPOSITORY

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to mount")


@pytest.fixture
def shell(tmp_path):
    """Runs bash on a system that has reserved 10 hugepages, of which 4 are free, and mounted none."""
    pool = tmp_path / "pools/hugepages-2048kB"
    pool.mkdir(parents=True)
    for name, count in {"nr": 10, "free": 4, "resv": 0}.items():
        (pool / f"{name}_hugepages").write_text(f"{count}\n")
    prelude = f"""
        mount --bind {pool.parent} /sys/kernel/mm/hugepages
        umount --all --lazy --types hugetlbfs
        mount -t tmpfs -o mode=755 run /run
        pool={pool}
    """

    def shell(script):
        command = ["unshare", "--mount", "--propagation=private", "bash", "-euc", prelude + script]
        return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)

    return shell


def test_undo_takes_back_only_what_setup_changed(shell):
    done = shell("""
        scripts/setup --user nobody --megabytes 20
        cat $pool/nr_hugepages
        stat -c '%U %a' "$(findmnt -n -t hugetlbfs -o TARGET)"
        echo 10 >$pool/free_hugepages
        scripts/setup --user nobody --megabytes 20
        findmnt -n -t hugetlbfs | wc -l
        echo 116 >$pool/nr_hugepages  # Someone else reserves 100 more.
        scripts/setup --user root --undo
        cat $pool/nr_hugepages
        for _ in 1 2; do scripts/setup --user nobody --undo; done
        cat $pool/nr_hugepages
        ! findmnt -t hugetlbfs && ls -A /run | grep -vx mount || true
    """)
    assert done.stdout.splitlines() == ["16", "nobody 700", "1", "116", "110"], done.stderr


def test_setup_leaves_a_ready_system_alone(shell):
    done = shell("""
        mount --mkdir -t hugetlbfs -o pagesize=2M none /run/huge
        scripts/setup --user root --megabytes 8
        scripts/setup --user root --undo
        cat $pool/nr_hugepages
        findmnt -n -t hugetlbfs -o TARGET
    """)
    assert (done.stdout.split(), done.stderr) == (["10", "/run/huge"], "")


@pytest.mark.parametrize("arguments", ["--megabytes lots", "--megabytes", "--user ../..", "--all"])
def test_setup_refuses_bad_arguments(shell, arguments):
    assert shell(f"scripts/setup {arguments}").returncode == 2


@pytest.mark.parametrize("script", ["run", "test"])
def test_an_unsupported_system_is_told_so(shell, script):
    done = shell(f"""
        printf 'ID=ubuntu\\nVERSION_ID="22.04"\\nPRETTY_NAME="Ubuntu 22.04"\\n' >/run/os-release
        mount --bind /run/os-release /etc/os-release
        scripts/{script}
    """)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Ubuntu 22.04 is not Debian 12" in done.stderr
