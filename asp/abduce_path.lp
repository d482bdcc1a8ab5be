% Explain why two individuals are related: each answer set is one chain of facts that joins them.
%
% Reads  source(X), target(Y)  the individuals
%        edge(F,X,Y)           fact F leads from X to Y
%        longest(N)            a chain has at most N facts
% Shows  step(F,X,Y,T)         fact F is the chain's T-th

#defined edge/3.

% The target is at most N facts away from X.
within(Y,0) :- target(Y).
within(X,N+1) :- within(Y,N), edge(_,X,Y), longest(L), N < L.
within(X,N+1) :- within(X,N), longest(L), N < L.

at(X,0) :- source(X).
1 { step(F,X,Y,T) : edge(F,X,Y), within(Y,L-T-1) } 1 :- at(X,T), not target(X), longest(L).
at(Y,T+1) :- step(_,_,Y,T).

:- at(X,T), at(X,U), T < U.

#show step/4.
