from pysym.tabular.checks import tuned
from pysym.tabular.fitting import *  # noqa: F403

best_threshold = tuned
