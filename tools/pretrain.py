"""Trains the network of `NTuple.pretrained()`, and packs it. `make pretrained` runs this.

The training runs on one thread, so it gives the same weights every time.
"""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from game2048 import agents

TARGET = Path(__file__).parent.parent / "python/game2048/agents/pretrained.safetensors.gz"
# Three tuples of five cells do the work. The shorter ones make them learn sooner.
TUPLES = [(0, 1, 2, 3, 4), (4, 5, 6, 7, 8), (0, 1, 2, 4, 5), (1, 2, 5, 6), (5, 6, 9, 10)]
TUPLES += [(0, 1, 2), (4, 5, 6), (1, 5, 6), (5, 6)]
EPISODES = 6000


def rounded(weights: np.ndarray) -> np.ndarray:
    """To the eight leading bits, and to whole points, so that the rest compresses to nothing."""
    return ((weights.round().view(np.uint32) + 0x8000) & 0xFFFF_0000).view(np.float32)


def main() -> None:
    agent = agents.NTuple(TUPLES)
    print(agent.train(episodes=EPISODES, seed=0, threads=1))
    with tempfile.TemporaryDirectory() as folder:
        agent.save(path := Path(folder, "agent.safetensors"), weights_only=True)
        tensors = safetensors.numpy.load_file(path)
        with safetensors.safe_open(path, "numpy") as file:
            texts = file.metadata()
    del tensors["checksum"]  # The rounding would break it, and gzip has one of its own.
    for name in tensors.keys() - {"history"}:
        tensors[name] = rounded(tensors[name])
    partial = TARGET.with_suffix(".partial")
    partial.write_bytes(gzip.compress(safetensors.numpy.save(tensors, texts), mtime=0))
    partial.replace(TARGET)
    print(f"Saved {TARGET}: {TARGET.stat().st_size:,} bytes, trained on {agent.moves:,} moves")


if __name__ == "__main__":
    main()
