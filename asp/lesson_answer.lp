% Answer an episode: the first rule that singles out one choice decides. Runs with first_match.lp.
%
% Reads    fits(R,A)       rule R allows the choice A
%          highest(R,A,N)  rule R allows A with the score N, and wants the highest score
%          lowest(R,A,N)   the same, for the lowest
% Derives  allows(R,A), answer(A)
%
% R is a number, or `guess`, which sorts last.
% A rule's helpers are found(Name,A), a test that it negates, and element(Name,A,X), a set.

#defined fits/2. #defined highest/3. #defined lowest/3.

allows(R,A) :- fits(R,A).
allows(R,A) :- highest(R,A,N), N = #max { M : highest(R,_,M) }.
allows(R,A) :- lowest(R,A,N), N = #min { M : lowest(R,_,M) }.

rule(R,episode,A) :- allows(R,A), #count { B : allows(R,B) } = 1.
answer(A) :- outcome(episode,A).
