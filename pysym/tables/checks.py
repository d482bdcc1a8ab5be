from pysym.tabular.checks import *  # noqa: F403
