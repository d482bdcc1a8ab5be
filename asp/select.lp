% Choose the set of rules that costs the fewest bits. Costs are integers, in tenths of a bit.
%
% Reads  candidate(C,B)  rule C costs B
%        covers(C,E)     rule C derives example E
%        positive(E,B)   missing example E costs B
%        negative(E,B)   deriving example E costs B
%        required(E,N)   example E stands for N that are to be derived at any cost in bits
%        max_rules(N)    optional: at most N rules
%        alone(C)        C is a whole recursive or inventive program
%        start(C)        rule C is in the theory that local search has in hand
%        head(C,A)       rule C has the head A; its variables are written var("X")
%        body(C,A)       A is a positive literal of rule C; negated(C,A) likewise
%        uses(C,N)       N names a predicate or a constant in the body of rule C
% Shows  pick(C)

#defined candidate/2. #defined covers/2. #defined positive/2. #defined negative/2.
#defined required/2. #defined max_rules/1. #defined alone/1. #defined start/1.

{ pick(C) } :- candidate(C,_).

derived(E) :- pick(C), covers(C,E).

:- pick(C), alone(C), pick(D), D != C.
:- max_rules(N), #count { C : pick(C) } > N.

#minimize { N@1,E : required(E,N), not derived(E) }.
#minimize { B,rule,C : pick(C), candidate(C,B)
          ; B,missed,E : positive(E,B), not derived(E)
          ; B,wrong,E : negative(E,B), derived(E) }.

% Start from the theory in hand, and keep to it where nothing is cheaper.
#heuristic pick(C) : start(C). [1,true]
#heuristic pick(C) : candidate(C,_), not start(C). [1,false]
#minimize { 1@-1,C : pick(C), not start(C) }.

#show pick/1.
