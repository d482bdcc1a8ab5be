% A primitive of your own: D divides the choice N.
divides(D,N) :- choice(N), D = 2..12, N \ D = 0.
