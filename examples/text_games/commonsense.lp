% Commonsense for the tidy-up games. Every noun, WordNet class and adjective of a thing is a
% predicate, and a name that holds a space is a string.

% Advice: a head that is an action says that the action earns a reward.
insert(X,"jam jar") :- dowel(X).

% A class of your own, or one that WordNet misses. Learned rules may use it.
fragile(X) :- flower(X).
fragile(X) :- stringed_instrument(X).

% A ban, which also binds the fallback.
avoid(drop(X)) :- fragile(X).
