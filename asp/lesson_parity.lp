% Abduce a parity: each answer set is one count whose parity gives every example its label.
%
% Reads  example(X,Y)   X, a number or a string, has the label Y
%        piece(X,I,C)   the string X has C at position I
%        label(Y)       Y may be a label
%        asked(X)       X needs a label
%        counting(K)    which of value, length and symbol to count; an amount that you add
%                       is tried beside it
% Shows  counts(F): F is value, length or symbol(C); parity(P,Y); predicts(X,Y)

#defined example/2. #defined piece/3. #defined label/1. #defined asked/1. #defined counting/1.

point(X) :- example(X,_).
point(X) :- asked(X).

skipped(K) :- K = (value; length; symbol), not counting(K).

amount(value,X,|X|) :- not skipped(value), point(X), X < ().
amount(length,X,N) :- not skipped(length), piece(X,_,_), N = #count { I : piece(X,I,_) }.
amount(symbol(C),X,N) :-
    not skipped(symbol), piece(X,_,_), piece(_,_,C), N = #count { I : piece(X,I,C) }.

1 { counts(F) : amount(F,_,_) } 1.
1 { parity(P,Y) : label(Y) } 1 :- P = 0..1.
:- parity(0,Y), parity(1,Y).

labels(X,Y) :- counts(F), amount(F,X,N), parity(N\2,Y).
:- example(X,Y), not labels(X,Y).

predicts(X,Y) :- asked(X), labels(X,Y).

#show counts/1. #show parity/2. #show predicts/2.
