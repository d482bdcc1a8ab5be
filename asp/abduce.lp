% Explain an observed value: each answer set holds one small expression that computes it.
%
% Reads  observed(V)    the value to explain
%        reading(A,V)   attribute A has the value V
% Shows  explains(E)    E is const(V), read(A), neg(A), offset(A,K), sum(A,B) or diff(A,B)
%
% An explanation that you add may also be product(A,B), quotient(A,B) or remainder(A,B). In these,
% and in sum and diff, an operand is an attribute, const(V) or another expression.

#defined reading/2.
#const max_offset = 4.

number(A,V) :- reading(A,V), V < (), V > #inf.

% The literal value is always an explanation, so memorising is the floor.
computes(const(V)) :- observed(V).
computes(read(A)) :- observed(V), reading(A,V).
computes(neg(A)) :- observed(V), number(A,W), V = -W, W != 0.
computes(offset(A,K)) :- observed(V), number(A,W), K = V-W, K != 0, |K| <= max_offset.
computes(sum(A,B)) :- observed(V), number(A,W), number(B,V-W), A < B.
computes(diff(A,B)) :- observed(V), number(A,W), number(B,W-V), A != B.

1 { explains(E) : computes(E) } 1.

#show explains/1.
