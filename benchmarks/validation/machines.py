"""Which of each machine's measurements are used, and how each was run. Nothing here steers a fit."""
import dataclasses
from typing import Callable

Row = dict[str, str]


@dataclasses.dataclass
class Machine:
    tables: tuple[str, ...]  # within the folder of measurements
    describe: Callable[[Row], bool]  # says whether the row is used, and adds what `smpi3 calibrate` must be told
    small: int  # the most nodes of a run that is fitted or, if all runs have two, the most ranks on each
    description: str = ""  # these two are for a machine that is shipped
    credit: str = ""
    specification: str = ""  # if it is another machine's
    scale: str = "nodes"
    growth: tuple[int, int] = (4, 16)  # of that scale, in the runs that are predicted
    gpus: int = 0  # in a node, if the runs use them


FUGAKU_SHAPES = {"8": "2x2x2", "64": "4x4x4", "512": "8x8x8"}
FUGAKU_ALGORITHMS = {
    "Allreduce/recursive_doubling": "recursive-doubling", "Allreduce/ring": "ring", "Allreduce/default": "default",
    "Bcast/binomial": "binomial(window=all)", "Bcast/binary-tree": "binary",
    "Reduce/binomial": "binomial", "Reduce/binary": "binary",
    "Allgather/recursive-doubling": "recursive-doubling", "Allgather/bruck": "bruck",
    "Alltoall/pairwise": "pairwise", "Alltoall/modified-bruck": "bruck",
}
# From the benchmark's job scripts (HLC-Lab/bine_trees_fugaku, bench/run_reduce.sh): above each size, that segment.
FUGAKU_REDUCE_SEGMENTS = {6291456: 65536, 393216: 16384, 49152: 4096, 24577: 1024}
# The same scripts turn the barrier hardware off up to this size, where they force one of these collectives.
FUGAKU_OFFLOAD_OFF = 48, ("Allreduce", "Bcast", "Reduce")


def describe_fugaku(row: Row) -> bool:
    if row["benchmark"] == "IMB-MPI1.PingPong/riken":
        return True
    name, size, nodes = row["benchmark"].removeprefix("PICO."), int(row["bytes"]), int(row["nodes"])
    algorithm = FUGAKU_ALGORITHMS.get(name)
    if algorithm is None or row["metric"] != "t_median" or (algorithm == "default" and size > 4):
        return False
    row["settings"] = f"network.shape={FUGAKU_SHAPES[row['nodes']]}"
    if algorithm != "default" and size <= FUGAKU_OFFLOAD_OFF[0] and name.startswith(FUGAKU_OFFLOAD_OFF[1]):
        row["settings"] += " network.offload=none"
    segment = next((each for above, each in FUGAKU_REDUCE_SEGMENTS.items() if size > above), 0)
    row["algorithm"] = f"{algorithm}(segment={segment})" if name.startswith("Reduce/") and segment else algorithm
    # With fewer elements than ranks, Open MPI runs recursive doubling in place of the ring.
    return algorithm != "ring" or size // 4 >= nodes


# How many switches lay between "diffswitch" nodes is not recorded; 1.04 us more is that of three.
ARCHER2_PAIRS = {"intraccx": "cache", "intranuma": "numa", "intrasocket": "socket", "intranode": "node",
                 "sameswitch": "switch", "diffswitch": "network"}


def describe_archer2(row: Row) -> bool:
    name, _, variant = row["benchmark"].removeprefix("IMB-MPI1.").partition("/")
    if name == "PingPong":
        row["between"] = ARCHER2_PAIRS.get(variant, "")
        return variant in ARCHER2_PAIRS
    return not variant and name in ("Allreduce", "Allgather", "Alltoall", "Sendrecv") and row["metric"] == "t_avg"


def describe_archer2_osu(row: Row, transport: str) -> bool:
    """Jobs of a later library, which asked for ranks on consecutive cores. They have no ping-pong."""
    name, _, variant = row["benchmark"].partition("/")
    row.update(benchmark=name, settings="placement.cores=packed")
    return variant == transport and name in ("osu_allreduce", "osu_allgather", "osu_alltoall")


def describe_fulhame(row: Row) -> bool:
    return row["metric"] in ("t", "t_avg")


def describe_polaris(row: Row) -> bool:
    row["benchmark"], _, buffers = row["benchmark"].partition("/")
    return buffers == "host" and row["metric"] == "t_avg"


BLINK_PAIRS = {"same_switch": "switch", "diff_switch": "group", "diff_group": "network"}
BLINK_COLLECTIVES = {"ardc_b": "allreduce", "a2a_b": "alltoall"}
BLINK_NCCL = {"ar-nccl": "nccl_allreduce", "a2a-nccl": "nccl_alltoall"}


def describe_blink(row: Row, pairs: str) -> bool:
    """`pairs` is how many exchange at once in the ping-pongs that are used; each has a NIC of its own."""
    name, variant = row["benchmark"], row["variant"]
    row.update(nodes=row["job_nodes"], value=row["t_median_us"], unit="us", metric="t_median")
    if name in BLINK_COLLECTIVES:
        row["benchmark"] = BLINK_COLLECTIVES[name]
        return row["benchmark"] == "alltoall" or int(row["bytes"]) >= 4
    between = next((place for start, place in BLINK_PAIRS.items() if variant.startswith(start)), "")
    is_used = name in ("pingpong", "pw-ping-pong_b") and row["ranks_per_node"] == pairs and between != ""
    row.update(benchmark="pingpong", ranks_per_node="1", metric="t", between=between)
    return is_used


def describe_leonardo(row: Row) -> bool:
    """The runs of Blink are those on the service level that other jobs do not use, without hcoll."""
    if "variant" not in row:
        return row["metric"] == "t_median"
    return describe_blink(row, "1") and row["variant"].endswith("SL1" if row["metric"] == "t" else "SL1_hcoll0")


def describe_polaris_nccl(row: Row) -> bool:
    """Every second size, in one of the site's set-ups."""
    row["benchmark"], _, setup = row["benchmark"].partition("/")
    return setup == "nccl_2_18-setup5" and int(row["bytes"]) in (4 ** power for power in range(14))


def describe_blink_nccl(row: Row, gpus: str) -> bool:
    """Collectives on full nodes, and a ping-pong between a node's first two GPUs."""
    name, variant, size = row["benchmark"], row["variant"], int(row["bytes"])
    if name == "pp-cudaaware":
        row.update(benchmark="pingpong/device", nodes="1", ranks_per_node="2", value=row["t_median_us"], unit="us")
        return variant in ("", "0-1") and size <= 1 << 28
    row.update(benchmark=BLINK_NCCL.get(name, ""), nodes=row["job_nodes"], value=row["t_median_us"], unit="us",
               metric="t_median")
    return name in BLINK_NCCL and row["ranks_per_node"] == gpus and "SL0" not in variant and 4 <= size <= 1 << 28


def describe_csd3(row: Row) -> bool:
    return row["metric"] in ("t", "bandwidth") and row["benchmark"] != "IMB-MPI1.PingPong"


MACHINES = {
    "fugaku": Machine(
        ("fugaku/fugaku.csv",), describe_fugaku, 64, "Fugaku: a Tofu D torus of A64FX nodes (calibrated between nodes)",
        "Fitted to RIKEN's ping-pong, as Mosè Giordano published it (giordano/julia-on-fugaku, MIT), and to collectives"
        " on 8 and 64 nodes by Daniele De Sensi and Saverio Pasqualoni (HLC-Lab/pico, MIT)."),
    "archer2": Machine(
        ("archer2/archer2.csv",), describe_archer2, 4,
        "ARCHER2: a Slingshot dragonfly of 128-core nodes, with Cray MPICH 8.0 (calibrated)",
        "Fitted to runs of the Intel MPI Benchmarks on up to 4 nodes by Andy Turner, EPCC"
        " (hpc-uk/archer-benchmarks, GPL-3.0)."),
    "leonardo": Machine(("leonardo/interconnect.csv", "leonardo/pico.csv"), describe_leonardo, 16),
    "lumi": Machine(("lumi/interconnect.csv",), lambda row: describe_blink(row, "4"), 8),
    "fulhame": Machine(("fulhame/fulhame.csv",), describe_fulhame, 4),
    "polaris": Machine(("polaris/polaris.csv",), describe_polaris, 2),
    "archer2-ofi": Machine(("archer2/archer2.csv",), lambda row: describe_archer2_osu(row, "OFI"), 4,
                           specification="archer2"),
    "archer2-ucx": Machine(("archer2/archer2.csv",), lambda row: describe_archer2_osu(row, "UCX"), 4,
                           specification="archer2"),
    "leonardo-nccl": Machine(("leonardo/interconnect.csv",), lambda row: describe_blink_nccl(row, "4"), 2,
                             specification="leonardo", growth=(2, 8), gpus=4),
    "lumi-nccl": Machine(("lumi/interconnect.csv",), lambda row: describe_blink_nccl(row, "8"), 2,
                         specification="lumi", growth=(2, 8), gpus=8),
    "polaris-nccl": Machine(("polaris/polaris.csv",), describe_polaris_nccl, 2, specification="polaris", gpus=4),
    "csd3": Machine(
        ("csd3-cclake/csd3-cclake.csv",), describe_csd3, 1,
        "CSD3 Cascade Lake: 100 Gb/s InfiniBand (calibrated on two nodes)",
        "Fitted to runs of the OSU benchmarks on one pair of ranks by Steve Brasier, StackHPC"
        " (stackhpc/hpc-tests, Apache-2.0).", scale="ranks_per_node", growth=(2, 56)),
}
