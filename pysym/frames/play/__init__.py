"""Playing a game of frames: goals, the state graph, exploration, planning and skills."""
