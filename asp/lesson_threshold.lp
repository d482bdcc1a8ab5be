% Abduce a threshold: each answer set is one way to label numbers that agrees with the examples.
%
% Reads  example(X,Y)  the number X has the label Y
%        label(Y)      Y may be a label
%        asked(X)      X needs a label
% Shows  cut(T), above(Y), below(Y): numbers from T up are Y, and the rest are the other;
%        predicts(X,Y)

#defined example/2. #defined label/1. #defined asked/1.

point(X) :- example(X,_).
point(X) :- asked(X).

% Every whole number in range is a cut, so that a wide gap has many; in a long range, every D-th.
span(L,H,(H-L)/200+1) :- point(_), L = #min { X : point(X) }, H = #max { X : point(X) }.
place(L+K*D) :- span(L,H,D), K = 1..(H-L)/D.
place(X) :- point(X), span(L,_,_), X > L.

1 { cut(T) : place(T) } 1.
1 { above(Y) : label(Y) } 1.
1 { below(Y) : label(Y) } 1.
:- above(Y), below(Y).

labels(X,Y) :- point(X), cut(T), X >= T, above(Y).
labels(X,Y) :- point(X), cut(T), X < T, below(Y).
:- example(X,Y), not labels(X,Y).

predicts(X,Y) :- asked(X), labels(X,Y).

#show cut/1. #show above/1. #show below/1. #show predicts/2.
