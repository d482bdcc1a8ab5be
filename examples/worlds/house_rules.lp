% Extra knowledge for pysym/KeyGoal-v0.

% A name for a goal of one's own: play with --goal on_key.
on_key :- at(agent,X,Y), at(key,X,Y).

% A law of one's own: plans keep off the goal square until the key is held.
ends :- at(agent,X,Y), at(goal,X,Y), holds(agent,nothing).
