% Pick the candidates that explain examples best, in one answer set of the background.
% It serves twice. In abduction a candidate is an atom that may be assumed, and pysym adds
% `p(X) :- _pick(p(X)).` In selection it is a rule, and pysym adds `Head :- _pick(C), Body.`
% The names start with _ since the background is in the same program.
%
% Reads  _candidate(C,B)   picking C costs B
%        _positive(A,B)    missing the atom A costs B
%        _negative(A,B)    deriving the atom A costs B
%        _holds(A)         the atom A is true
%        _strict           no negative, then as many positives as can be, then the cheapest picks
%        _settled          the errors are known: only the _waived(A) may be wrong
% Shows  _pick(C), _wrong(A)

#defined _candidate/2. #defined _positive/2. #defined _negative/2. #defined _holds/1.
#defined _strict/0. #defined _settled/0. #defined _waived/1.

{ _pick(C) } :- _candidate(C,_).

_wrong(A) :- _positive(A,_), not _holds(A).
_wrong(A) :- _negative(A,_), _holds(A).

:- _settled, _wrong(A), not _waived(A).

% These levels lie above any that a background is likely to have.
_level(picks,1000000).
_level(missed,1000001) :- _strict.
_level(derived,1000002) :- _strict.
_level((missed;derived),1000000) :- not _strict.

#minimize { B@L,picks,C : _pick(C), _candidate(C,B), _level(picks,L)
          ; B@L,missed,A : _positive(A,B), not _holds(A), _level(missed,L)
          ; B@L,derived,A : _negative(A,B), _holds(A), _level(derived,L) }.

#heuristic _wrong(A) : _positive(A,_). [2,false]
#heuristic _wrong(A) : _negative(A,_). [2,false]
#heuristic _pick(C) : _candidate(C,_). [1,false]

#show _pick/1. #show _wrong/1.
