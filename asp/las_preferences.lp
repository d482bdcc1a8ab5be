% Choose the cheapest weak constraints that respect some orderings. A side is one answer set of an
% example: a known one, or one that clingo guesses in a copy of the background (see las_select.lp).
% A feature is a body, with the variable that weighs it if there is one.
%
% Reads  candidate(C,N)       weak constraint C costs N
%        option(C,F,M,L)      C charges M times the feature F at level L; listed ones have no option
%        max_cost(N)          optional: the weak constraints cost at most N
%        ordering(O,K,W)      O is brave or cautious, and waiving it costs W, if pysym lets it
%        allows(O,R)          by O, the first side may cost less, the same or more than the second
%        pair(P,O,A,B)        the sides A and B bear on O
%        differs(P,F,D)       over the known sides of P, F is D more in the first than in the second
%        pays(A,L,W,T)        the background charges side A the tuple W@L,T
%        incurs(A,C,L,W,T)    so does C: a listed candidate, or any on a guessed side
% Shows  pick(C), waived(O)

#defined candidate/2. #defined option/4. #defined max_cost/1. #defined ordering/3.
#defined allows/2. #defined pair/4. #defined differs/3. #defined pays/4. #defined incurs/5.
#defined offered/2. #defined broken/1.

{ pick(C) } :- candidate(C,_).

:- max_cost(N), #sum { M,C : pick(C), candidate(C,M) } > N.

#minimize { 0 ; N,rule,C : pick(C), candidate(C,N) }.
% Of those that cost the same, the fewest, and then those that charge rather than reward.
#minimize { 1@-1,C : pick(C) ; 1@-2,C : pick(C), option(C,_,M,_), M < 0 }.

#show pick/1. #show waived/1.

#program ordering(_o).

{ waived(_o) }.
#minimize { W,ordering,_o : waived(_o), ordering(_o,_,W) }.

% A brave ordering comes once, with all of its pairs.
:- ordering(_o,brave,_), not waived(_o), not respects(P) : pair(P,_o,_,_).

#program side(_k).

pays(_k,L,W,T) :- pick(C), incurs(_k,C,L,W,T).

#program guess(_k).

{ holds(_k,A) } :- offered(_k,A).
:- holds(_k,A), holds(_k,-A).
:- broken(_k).

#program pair(_p).

signed(_p,A,1) :- pair(_p,_,A,_).
signed(_p,B,-1) :- pair(_p,_,_,B).
level(_p,L) :- option(_,_,_,L).
level(_p,L) :- signed(_p,A,_), pays(A,L,_,_).

% Costs at one level, and then from the highest level down.
at(_p,L,R) :- level(_p,L), (R,S) = ((less,-1) ; (more,1)),
    #sum { S*M*D,C : differs(_p,F,D), option(C,F,M,L), pick(C) ;
           S*Sign*W,Sign,W,T : signed(_p,A,Sign), pays(A,L,W,T) } > 0.
costs(_p,R) :- at(_p,L,R), not at(_p,H,_) : level(_p,H), H > L.
costs(_p,same) :- not at(_p,_,_).

respects(_p) :- pair(_p,O,_,_), allows(O,R), costs(_p,R).

:- pair(_p,O,_,_), ordering(O,cautious,_), not waived(O), not respects(_p).
