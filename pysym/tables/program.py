from pysym.tabular.literals import *  # noqa: F403
