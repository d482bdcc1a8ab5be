"""Neural, counting, search and random controls behind the learners' interfaces."""
