from pysym.tabular.classes import *  # noqa: F403
