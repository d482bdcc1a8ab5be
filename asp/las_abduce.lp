% The possibilities of one example: what the learned rules must, and must not, derive, so that the
% example is covered whatever else they derive. Enumerate the least ones, with
% --heuristic=Domain --enum-mode=domRec. The rules are ground and stratified.
%
% Reads  abducible(A)    a learned rule could derive A
%        given(A)        A is true whatever is learned
%        rule(R,H)       the background's rule R has the head H; a constraint has an excluded one
%        pos(R,A), neg(R,A)  its body, less what does not depend on the learned rules
%        includes(A), excludes(A)
%        negative        optional: the example must not be extended
% Shows  must(A), must_not(A)

#defined abducible/1. #defined given/1. #defined rule/2. #defined pos/2. #defined neg/2.
#defined includes/1. #defined excludes/1. #defined negative/0.

{ must(A) ; must_not(A) } 1 :- abducible(A).

% An atom is sure if it is true however the open atoms turn out, and possible if it may be.
sure(A) :- given(A).
sure(A) :- must(A).
sure(H) :- rule(R,H), sure(A) : pos(R,A) ; not possible(A) : neg(R,A).

possible(A) :- given(A).
possible(A) :- abducible(A), not must_not(A).
possible(H) :- rule(R,H), possible(A) : pos(R,A) ; not sure(A) : neg(R,A).

extended :- sure(A) : includes(A) ; not possible(A) : excludes(A).
refuted :- includes(A), not possible(A).
refuted :- excludes(A), sure(A).

:- not negative, not extended.
:- negative, not refuted.

#heuristic must(A) : abducible(A). [1,false]
#heuristic must_not(A) : abducible(A). [1,false]

#show must/1. #show must_not/1.
