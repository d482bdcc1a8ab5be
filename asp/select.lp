% Choose the set of rules that costs the fewest bits. Costs are integers, in tenths of a bit.
%
% Reads  candidate(C,B)  rule C costs B
%        covers(C,E)     rule C derives example E
%        positive(E,B)   missing example E costs B
%        negative(E,B)   deriving example E costs B
%        required(E)     example E must be derived
%        max_rules(N)    optional: at most N rules
% Shows  pick(C)

#defined covers/2. #defined positive/2. #defined negative/2.
#defined required/1. #defined max_rules/1.

{ pick(C) } :- candidate(C,_).

derived(E) :- pick(C), covers(C,E).

:- required(E), not derived(E).
:- max_rules(N), #count { C : pick(C) } > N.

#minimize { B,rule,C : pick(C), candidate(C,B)
          ; B,missed,E : positive(E,B), not derived(E)
          ; B,wrong,E : negative(E,B), derived(E) }.

#show pick/1.
