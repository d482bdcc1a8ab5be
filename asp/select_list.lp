% Choose the decision list that costs the fewest bits, from rules numbered 0, 1, ... in the order
% in which they would be tried. Costs are integers, in tenths of a bit.
%
% Reads  candidate(C,B)  rule C costs B
%        example(E,B)    getting example E wrong costs B
%        right(C,E)      rule C applies to example E, and gives its outcome
%        wrong(C,E)      rule C applies to example E, and gives another outcome
%        default(E)      example E comes out right when no rule applies
% Shows  pick(C)

#defined right/2. #defined wrong/2. #defined default/1.

{ pick(C) } :- candidate(C,_).

% The list, from rule C on, gets example E wrong.
fails(E,N) :- example(E,_), not default(E), N = #count { C : candidate(C,_) }.
fails(E,C) :- pick(C), wrong(C,E).
fails(E,C) :- fails(E,C+1), candidate(C,_), not right(C,E).
fails(E,C) :- fails(E,C+1), right(C,E), not pick(C).

#minimize { B,rule,C : pick(C), candidate(C,B)
          ; B,error,E : example(E,B), fails(E,0) }.

#show pick/1.
