% Choose the cheapest program that covers some examples. The background and the candidate rules
% are added to the part copy(k), once for each example or counterexample, with their atoms wrapped:
%
%        fact(k,A)      A holds, whichever rules are picked
%        derived(k,A)   a rule derives A. Negations and aggregates read holds(k,A), which takes on
%                       trust what is known; positive literals read founded(k,A)
%        offered(k,A)   a choice rule lets A be true
%        broken(k)      a constraint or a choice rule's bound is violated
%
% Reads  candidate(C,N)    rule C costs N, and has variables(C,N)
%        shape(C,S)        C is a choice rule with the head S, and size(S,N) its greatest bound
%        head(C,A), body(C,A), negated(C,A), uses(C,N)  as in select.lp
%        max_cost(N)       optional: the rules cost at most N
%        example(E,W)      leaving E uncovered costs W, if pysym lets it be waived
%        fits(k,E)         copy k must have an answer set that extends the positive example E
%        refutes(k,E)      the answer set in copy k extended the negative example E, and must go
%        includes(k,A), excludes(k,A)
%        assumed(k,A)      A is true in the answer set; settled(k,A) if it is known either way
%        closed(k,(P,N))   the atoms of P/N that are not assumed are false
% Shows  pick(C), lower(S,N), upper(S,N), waived(E)

#defined candidate/2. #defined variables/2. #defined shape/2. #defined size/2. #defined max_cost/1.
#defined example/2. #defined fits/2. #defined refutes/2.
#defined includes/2. #defined excludes/2. #defined assumed/2. #defined settled/2.
#defined fact/2. #defined offered/2.

{ pick(C) } :- candidate(C,_).
used(S) :- pick(C), shape(C,S).
{ lower(S,1..N) } 1 :- used(S), size(S,N).
{ upper(S,0..N) } 1 :- used(S), size(S,N).

:- max_cost(N), #sum { M,C : pick(C), candidate(C,M) } > N.

#minimize { 0 ; N,rule,C : pick(C), candidate(C,N) }.
% Of programs that cost the same, the one with the fewest bounds, and then variables.
#minimize { 1@-1,rule,C : pick(C), candidate(C,0) ; 1@-1,lower,S : lower(S,_) ; 1@-1,upper,S : upper(S,_) }.
#minimize { N@-2,C : pick(C), variables(C,N) }.

#show pick/1. #show lower/2. #show upper/2. #show waived/1.

#program example(_e).

{ waived(_e) }.
#minimize { W,example,_e : waived(_e), example(_e,W) }.

#program copy(_k).

active(_k) :- fits(_k,E), not waived(E).
active(_k) :- refutes(_k,E), not waived(E).

holds(_k,A) :- assumed(_k,A).
founded(_k,A) :- holds(_k,A), fits(_k,_).
founded(_k,A) :- holds(_k,A), derived(_k,A), refutes(_k,_).
derived(_k,A) :- offered(_k,A), assumed(_k,A).
{ derived(_k,A) } :- offered(_k,A), not settled(_k,A), fits(_k,_).

true(_k,A) :- derived(_k,A).
true(_k,A) :- fact(_k,A).

broken(_k) :- true(_k,A), true(_k,-A).
broken(_k) :- assumed(_k,A), not true(_k,A).
broken(_k) :- settled(_k,A), not assumed(_k,A), true(_k,A).
broken(_k) :- includes(_k,A), not true(_k,A).
broken(_k) :- excludes(_k,A), true(_k,A).
broken(_k) :- true(_k,inclusion(A)), not true(_k,A).
broken(_k) :- true(_k,exclusion(A)), true(_k,A).

:- fits(_k,_), active(_k), broken(_k).
:- refutes(_k,_), active(_k), not broken(_k).
