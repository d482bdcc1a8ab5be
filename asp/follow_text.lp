% Follow what a text game says. This adds to choose_command.lp, and is solved with it.
%
% Reads  clause_of(S,P)    clause S of passage P lies ahead; clauses are numbered as they were read
%        answers(P,Q)      passage P answers a step that passage Q called for
%        given_up(N)       action N has brought no progress
%        promise(S,N,K)    K of the usual signs say that clause S means action N
%        hinted(S,N)       no rule speaks for the sentence of S, and N is the likeliest reading
%        not_met(X)        the text names X, which has not been seen
%  and, from learned rules or the user's:
%        calls_for(S,A)    clause S says to do A
%        lies_in(X,R), adjoins(R,Q), leads_to(E,R)    what the text says of things, rooms and exits
% Shows  is_asked(S,N)     it is the turn of clause S, which calls for action N

#defined clause_of/2. #defined given_up/1. #defined promise/3. #defined hinted/2. #defined not_met/1.
#defined answers/2. #defined calls_for/2. #defined lies_in/2. #defined adjoins/2. #defined leads_to/2.

% A clause waits for the earlier ones of its passage, and for the answers to those.
is_live(S,N) :- calls_for(S,A), clause_of(S,_), action(N,A), not given_up(N), not avoid(A).
is_pressing(S) :- is_live(S,_).
is_pressing(S) :- hinted(S,_).
must_wait(S) :- is_pressing(T), clause_of(T,P), clause_of(S,P), T < S.
must_wait(S) :- is_pressing(T), clause_of(T,P), answers(P,Q), clause_of(S,Q).
is_asked(S,N) :- is_live(S,N), not must_wait(S).

% What a clause calls for is surer than what a thing's kind suggests; a hint comes before scouting.
worth(N,1100+K,text) :- is_asked(S,N), promise(S,N,K).
worth(N,0,hint) :- hinted(S,N), not must_wait(S).
sure(N) :- is_asked(_,N).
rank(N,G,hint,(5,100-D)) :- move(N,G,D), worth(G,_,hint).

% Unexplored exits are taken in the order in which they near a thing that the text has placed.
steps_away(R,0) :- lies_in(X,R), not_met(X).
steps_away(Q,K+1) :- steps_away(R,K), adjoins(R,Q), K < 12.
steps_away(Q,K+1) :- steps_away(R,K), adjoins(Q,R), K < 12.
rank(N,G,scout,(2,100-D-2*K)) :-
    move(N,G,D), worth(G,_,scout), action(G,go(E)), leads_to(E,R), steps_away(R,K).

#show is_asked/2.
