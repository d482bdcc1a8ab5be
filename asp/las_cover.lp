% Choose the cheapest rules, where what each derives does not depend on the others.
%
% Reads  candidate(C,N)    rule C costs N
%        derives(C,A)      rule C derives A, which stands for some atoms in some contexts
%        example(E,W)      leaving E uncovered costs W; required(E) if it must be covered
%        case(E,K)         E is covered if each of its cases has a possibility that is met
%        possibility(K,P), must(P,A), must_not(P,A)
%        start(C)          rule C is in the best program so far
%        detours(C,N)      in the last choice: rule C speaks N times of variables not in its head
%        head(C,A), body(C,A), negated(C,A), uses(C,N)  as in select.lp
%        max_cost(N)       optional: the rules cost at most N
% Shows  pick(C)

#defined candidate/2. #defined derives/2. #defined example/2. #defined required/1.
#defined case/2. #defined possibility/2. #defined must/2. #defined must_not/2.
#defined start/1. #defined detours/2. #defined max_cost/1.

{ pick(C) } :- candidate(C,_).

derived(A) :- pick(C), derives(C,A).

unmet(P) :- must(P,A), not derived(A).
unmet(P) :- must_not(P,A), derived(A).
uncovered(E) :- case(E,K), unmet(P) : possibility(K,P).

:- max_cost(N), #sum { M,C : pick(C), candidate(C,M) } > N.

% A program that misses a required example is never printed, but it guides the next search.
#minimize { 1@1,E : required(E), uncovered(E) }.
#minimize { N,rule,C : pick(C), candidate(C,N) ; W,example,E : uncovered(E), example(E,W) }.

% Of programs that cost the same, the one that keeps closest to its heads' variables.
#minimize { N@-1,C : pick(C), detours(C,N) }.

#heuristic pick(C) : start(C). [1,true]
#heuristic pick(C) : candidate(C,_), not start(C). [1,false]

#show pick/1.
