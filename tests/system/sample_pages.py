"""Makes a page of every kind, and of the cases that are hard to draw."""
import harness
from harness import FAILURE, smpi3

MARKUP = "</script><img src=x onerror=document.title='run'><!--"
LONG = "a machine whose name is far too long for the width of a phone, and differs only at its end, "
RELEASED = ["run", "comparison", "sweep", "bench"]


def make_pages(here):
    """Returns what each command printed."""
    scenes, printed = harness.build("scenes.c"), {}

    def make(name, verb, *words, **how):
        options = ["--compute", "none"] if verb not in ("bench", "replay") else []
        result = smpi3(verb, *options, "--json", f"{name}.json", "--report", f"{name}.html", *words, cwd=here, **how)
        printed[name] = result.stderr + result.stdout

    idle = ["--set", "mpi.thread_period=1us"]
    (here / "site.ini").write_text("[calibration]\nlow = 0.8\nhigh = 1.5\nnodes = 2\n")
    calibrated = ["--platform", "site.ini", "--ppn", 1]
    make("ranged", "run", "-n", 4, *calibrated, scenes, "race", 1)
    make("ranges", "compare", "-n", "4,8", *calibrated, scenes, "race", 1)
    make("steps", "run", "-n", 4, "--steps", 8, "--record", "steps.trace", scenes, "endless", 0.004)
    make("more", "replay", "--steps", 1000, "steps.trace")
    smpi3("run", "-n", 2, "--compute", "none", "--record", "whole.trace", scenes, "relay", 20, cwd=here)
    make("longer", "replay", "--steps", 1000, "whole.trace")
    make("units", "sweep", "-n", 2, "--ppn", 1, "--vary", "network.bandwidth=1GB/s,400Gb/s,4Gb/s", "--vary",
         "network.latency=1us,500ns", scenes, "message", 1 << 20)
    make("slower", "sweep", "--steps", 1000, "--vary", "mpi.call_cost=1ms,3ms", "steps.trace")
    lines = "Init\nBarrier WORLD took=3000\nFinalize\n"
    (here / "real.trace").write_text(f"smpi3-trace 3\nranks 2\nreal\ntime 4000\nrank 0\n{lines}rank 1\n{lines}end\n")
    make("real", "replay", "real.trace")
    smpi3("run", "-n", 27, "--record", "grid.trace", harness.build("examples/halo.c"), cwd=here)
    grown = ["--extrapolate", "--steps", 1000, "--platform", "site.ini", "--ppn", 32, "--compute", "measured"]
    for name, verb, ranks in ("grown", "replay", 64), ("cases", "compare", "64,125"), ("points", "sweep", "64,125"):
        make(name, verb, "-n", ranks, *grown, "grid.trace")
    make("large", "run", "-n", 16384, scenes, "race", 1)
    make("small", "run", "-n", 2, *idle, scenes, "message", 8, MARKUP)
    make("relay", "run", "-n", 4, "--ppn", 1, scenes, "relay", 2)
    smpi3("run", "-n", 4, "--json", "plain.json", scenes, "relay", 2, cwd=here)
    smpi3("report", "plain.json", cwd=here)
    make("long", "run", "-n", 64, scenes, "relay", 200)
    make("stuck", "run", "-n", 8, scenes, "deadlock", 1, status=FAILURE)
    make("comparison", "compare", "-n", 2, *idle, "--case", "<b>bold</b>: ranks=4", "--case", f"{LONG}one:", "--case",
         f"{LONG}two: ranks=1", scenes, "message", 8, MARKUP, status=1)
    make("sweep", "sweep", "-n", "2,4", "--ppn", 1, *idle, "--vary", "price.node=1,2", "--vary", "work=0.001,0.004",
         "--case", f"{LONG}one:", "--case", f"{LONG}two: node.speed=2", "--deadline", "9s", scenes, "share", "{work}")
    smpi3("report", "--deadline", "300us", "sweep.json", cwd=here)
    smpi3("report", "small.json", "large.json", "-o", "both.html", cwd=here)
    make("bench", "bench", "-n", "8,32", "--sizes", "8..512KiBx2", "allreduce", "auto", "ring", "recursive-doubling")
    make("sparse", "bench", "-n", 8, *calibrated, *idle, "--iterations", 2, "--sizes", "8,16,32KiB", "allreduce",
         "ring")
    broken = harness.build("broken_collectives.c", "-shared", "-fPIC")
    make("failing", "bench", "-n", 2, "--sizes", "1MiB", "--plugin", broken, "allgather", "ring", "cycle", status=1)
    (here / "mix.ini").write_text(f"[{MARKUP}]\npattern = incast\nranks = 4\nppn = 1\nrounds = 1\nstart = 100us\n"
                                  "size = 1MiB\n[mix]\nnetwork.shape = 4x1\n"
                                  "calibration.low = 0.8\ncalibration.high = 1.5\n")
    make("mix", "mix", *idle, "mix.ini")
    for kind in RELEASED:
        smpi3("report", harness.ROOT / f"tests/released/e00b3df/{kind}.json", "-o", here / f"old-{kind}.html")
    return printed
