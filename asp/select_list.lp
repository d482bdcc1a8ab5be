% Choose the decision list that costs the fewest bits, from rules numbered 0, 1, ... in the order
% in which they would be tried. Costs are integers, in tenths of a bit.
%
% Reads  candidate(C,B)  rule C costs B
%        example(E,B)    getting example E wrong costs B
%        right(C,E)      rule C applies to example E, and gives its outcome
%        wrong(C,E)      rule C applies to example E, and gives another outcome
%        default(E)      example E comes out right when no rule applies
%        start(C)        rule C is in the theory that local search has in hand
%        head(C,A)       rule C has the head A; its variables are written var("X")
%        body(C,A)       A is a positive literal of rule C; negated(C,A) likewise
%        uses(C,N)       N names a predicate or a constant in the body of rule C
% Shows  pick(C)

#defined candidate/2. #defined start/1. #defined right/2. #defined wrong/2. #defined default/1.
#defined example/2.

{ pick(C) } :- candidate(C,_).

% The first chosen rule that applies decides an example.
fails(E) :- pick(C), wrong(C,E), not pick(D) : right(D,E), D < C.
fails(E) :- example(E,_), not default(E), not pick(C) : right(C,E).

#minimize { B,rule,C : pick(C), candidate(C,B)
          ; B,error,E : example(E,B), fails(E) }.

% Start from the theory in hand, and keep to it where nothing is cheaper.
#heuristic pick(C) : start(C). [1,true]
#heuristic pick(C) : candidate(C,_), not start(C). [1,false]
#minimize { 1@-1,C : pick(C), not start(C) }.

#show pick/1.
