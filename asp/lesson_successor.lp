% Abduce a successor table: each answer set is one table, from the last few symbols to the next,
% that agrees with the whole sequence. Only the shortest memory that works is kept.
%
% Reads  piece(I,V)  V is at position I
% Shows  memory(K), successor(Context,V), predicts(next,V)

#defined piece/2.
#const max_memory = 4.

context(1,I+1,V) :- piece(I,V).
context(K+1,I+1,(C,V)) :- context(K,I,C), piece(I,V), K < max_memory.
seen(K,C,V) :- context(K,I,C), piece(I,V).
clash(K) :- seen(K,C,V), seen(K,C,W), V < W.

1 { memory(K) : K = 1..max_memory, not clash(K) } 1.
:- memory(K), J = 1..K-1, not clash(J).

successor(C,V) :- memory(K), seen(K,C,V).
predicts(next,V) :- memory(K), context(K,I,C), not piece(I,_), successor(C,V).

#show memory/1. #show successor/2. #show predicts/2.
