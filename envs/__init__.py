"""Environments, generators and observation converters. Nothing here learns."""

import gymnasium

gymnasium.register("pysym/KeyGoal-v0", "pysym.envs.key_goal:KeyGoal")
gymnasium.register("pysym/BoxPush-v0", "pysym.envs.box_push:BoxPush")
