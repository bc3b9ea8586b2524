"""`bench sorts`: does every brick end in its class's bin?"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from lego_sorter.bench.scenes import random_scene
from lego_sorter.bench.trials import OnTrial, Trial, in_parallel, sort_in_process, sort_over_ros
from lego_sorter.sim.scenes.scene import load_scene


def bench_sorts(seeds: range, over_ros: int, on_trial: OnTrial) -> dict[str, dict[str, Any]]:
    paper = load_scene("paper")
    mixed = [(random_scene(seed, 3 * (2 + seed % 5), 2 + seed % 5, 0.02), seed) for seed in seeds]
    local = in_parallel(sort_in_process, [(paper, seed) for seed in seeds] + mixed, on_trial)
    figures = {
        "the paper's scene, in-process": _tally(local[: len(seeds)], seeds),
        "other colours and sizes, 2 to 6 bins": _tally(local[len(seeds) :], seeds),
    }
    if over_ros:
        remote = []
        for seed in seeds[:over_ros]:
            remote.append(sort_over_ros(paper, seed))
            on_trial()
        figures["the paper's scene, over ROS"] = _tally(remote, seeds[:over_ros])
        figures["lego-sorter sim"] = _cost_of_the_command()
    return figures


def _tally(trials: list[Trial], seeds: range) -> dict[str, Any]:
    failed = [seed for seed, trial in zip(seeds, trials, strict=True) if not trial.perfect]
    return {
        "sorts": len(trials),
        "done_with_every_brick_right": len(trials) - len(failed),
        "failed_seeds": failed,
    }


def _cost_of_the_command() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "lego_sorter.cli.main", "sim", "--out", out]
        began, peak = time.monotonic(), 0
        process = subprocess.Popen([*command, "--namespace", "bench"], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, _resident_kilobytes(process.pid))
            time.sleep(0.1)
    seconds = round(time.monotonic() - began, 1)
    return {"exit_status": process.returncode, "seconds": seconds, "megabytes": peak // 1024}


def _resident_kilobytes(pid: int) -> int:
    """Of a process and its children, counting shared libraries once for each."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmRSS"))
    return own + sum(_resident_kilobytes(int(child)) for child in children)
