"""Record 200 steps of random play in the bundled maze, as maze.npz."""

from pysym.baselines.frames import RandomPlayer
from pysym.envs.arc import open_game
from pysym.frames.runs import record, write_trace

write_trace("maze.npz", record(RandomPlayer(seed=0), open_game("maze"), 200))
