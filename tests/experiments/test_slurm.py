"""Sweeps on a real one-node Slurm. `make test-slurm` runs this as root, with only loopback."""

import shutil
import socket
import subprocess
import time

import pytest

from tests import running
from tests.running import finish, has_trained, probe, record, results, start, train, wait_until

pytestmark = pytest.mark.slurm

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.2)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=requeue_delay=1
AuthInfo=cred_expire=5
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
NodeName={host} NodeAddr=127.0.0.2 CPUs=2 RealMemory=8000
PartitionName=usual Nodes={host} Default=YES PriorityTier=1
PartitionName=urgent Nodes={host} PriorityTier=2
"""


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    assert shutil.which("slurmctld"), "install slurmctld, slurmd and slurm-client"
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this by make test-slurm"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "replace", "127.0.0.2/8", "dev", "lo"], check=True)
    config = tmp_path / "slurm.conf"
    config.write_text(CONFIG.format(host=socket.gethostname().split(".")[0], folder=tmp_path))
    monkeypatch.setenv("SLURM_CONF", str(config))
    monkeypatch.setitem(running.ENVIRONMENT, "SLURM_CONF", str(config))
    daemons = [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
    try:
        wait_until(lambda: "idle" in subprocess.getoutput("sinfo"), daemons[1])
        yield
    finally:
        subprocess.run(["scancel", "--signal=KILL", "--user=root"])
        time.sleep(1)
        for daemon in daemons:
            daemon.terminate()
            daemon.wait()


def test_a_preempted_sweep_continues_to_the_same_results(slurm, tmp_path):
    job = (*probe("Constant", length=5, delay=0.002), "schedule.total_steps=4000")
    job += ("schedule.log_every=100", "schedule.eval_every=0")
    process = start("-m", "hydra/launcher=slurm", "hydra.sweep.dir=sweep", *job, "seed=0,1")
    wait_until(lambda: has_trained("sweep/0") and has_trained("sweep/1"), process)
    subprocess.run(["srun", "--partition=urgent", "--cpus-per-task=2", "true"], check=True)
    assert {record(f"sweep/{seed}")["status"] for seed in (0, 1)} == {"interrupted"}

    ended = finish(process)
    assert ended.returncode == 0, ended.stderr
    logs = [log.read_text() for log in tmp_path.glob("sweep/.submitit/*/*.err")]
    assert sum("Resuming" in log for log in logs) == 2
    assert results("sweep/1") == results(train("alone", *job, "seed=1"))

    ended = finish(start("resume", "sweep", "schedule.total_steps=4100"))
    assert ended.returncode == 0, ended.stderr
    logs = [log.read_text() for log in tmp_path.glob("sweep/.submitit/*/*.err")]
    assert sum("from step 4,000" in log for log in logs) == 2, "resume submits them again"
