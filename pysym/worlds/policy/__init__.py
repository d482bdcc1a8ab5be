"""Decision lists that act without planning."""

from pysym.worlds.policy.agent import PolicyAgent as PolicyAgent
