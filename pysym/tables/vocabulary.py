from pysym.tabular.vocabulary import *  # noqa: F403
