% Choose the next command of a text game. Actions are numbered; the lower number wins a tie.
%
% Reads  action(N,A)     A, such as insert(apple,fridge), is or may become possible
%        ready(N)        it was admissible when the player was last at its site
%        site(N,R)       it takes place in room R
%        barred(N)       it must not be taken now
%        likeness(N,P)   it is untried, and by analogy has P chances in 1000 of a reward
%        guessable(N)    it is worth a try even if no rule advises it
%        doubtful(N)     even if a rule advises it, it can wait until the game is explored
%        tries_place(N,T) it is a harmless try at a place for the thing T
%        shut(N,C)       it names the container C, which is closed
%        tried(N)        it has been taken in this game
%        here(R), leads(Exit,R), way(Exit,R), door_of(Exit,Door)    the map
%  and, from learned rules or the user's:
%        advised(A)      A earns a reward
%        enables(A,B)    A makes B possible
%        informs(A)      A reveals something that a reward depends on
%        avoid(A)        A must never be taken
% Shows  choose(N,G,Why) take action N for the sake of action G
%        stuck(G)        G is wanted, but nothing brings it nearer
%        avoided(N)

#defined action/2. #defined ready/1. #defined site/2. #defined barred/1. #defined likeness/2.
#defined doubtful/1. #defined shut/2. #defined tries_place/2.
#defined guessable/1. #defined tried/1. #defined here/1. #defined leads/2. #defined way/2.
#defined door_of/2. #defined advised/1. #defined enables/2. #defined informs/1. #defined avoid/1.

option(A) :- action(_,A).
avoided(N) :- action(N,A), avoid(A).
usable(N) :- ready(N), not barred(N), not avoided(N).

% A rule's advice adds 200 to an action's likeness.
worth(G,P+200,rule) :- likeness(G,P), action(G,A), advised(A), not avoid(A).
worth(G,P,guess) :- likeness(G,P), guessable(G), action(G,A), not advised(A), not avoid(A).
worth(G,0,scout) :- not tried(G), action(G,A), informs(A), not avoid(A).

% An exit is crossed by walking through it or, first, by opening its door.
crossing(E,N) :- action(N,go(E)), usable(N).
crossing(E,N) :- door_of(E,D), action(N,open(D)), usable(N).
rooms(K) :- K = #count { R : leads(_,R) }.
route(R,N,1) :- here(H), way(E,H), crossing(E,N), site(N,H), leads(E,R).
route(R,N,D+1) :- route(Q,N,D), way(E,Q), crossing(E,_), leads(E,R), rooms(K), D < K.

% What must be done next for a goal: the goal itself, or else something that enables it.
% When nothing is known to, a closed container is opened as a door would be.
enabler(N,G) :- worth(G,_,_), action(G,B), enables(A,B), action(N,A), usable(N), not ready(G).
enabler(N,G) :- worth(G,_,_), action(G,go(E)), crossing(E,N), site(N,R), site(G,R).
due(G,G) :- worth(G,_,_), usable(G).
due(G,G) :- worth(G,_,_), site(G,R), not here(R), not enabler(_,G), not lacking(G).
due(N,G) :- enabler(N,G).
due(N,G) :- worth(G,_,_), shut(G,C), action(N,open(C)), usable(N), not enabler(_,G).
lacking(G) :- action(G,B), enables(A,B), action(N,A), ready(N), not usable(N).

% move(N,G,D): action N serves goal G, which calls for a walk of D rooms.
move(N,G,0) :- due(N,G), site(N,R), here(R).
move(N,G,D) :- due(M,G), site(M,R), not here(R), route(R,N,D).
stuck(G) :- worth(G,_,_), site(G,R), here(R), not due(_,G), not ready(G).

% A goal's appeal is its worth per step, taking a try to cost as much as a walk of four rooms.
% Of the places for one thing, only the most appealing is tried, and a doubtful one last.
appeal(G,D,100*(W+1)/(4+D)) :- move(_,G,D), worth(G,W,Why), Why != scout.
standing(T,G,(0,A)) :- tries_place(G,T), appeal(G,_,A), doubtful(G).
standing(T,G,(1,A)) :- tries_place(G,T), appeal(G,_,A), not doubtful(G).
is_beaten(T,A) :- standing(T,_,A), standing(T,_,B), A < B.
is_leading(G) :- standing(T,G,A), not is_beaten(T,A).
outdone(G) :- standing(_,G,_), not is_leading(G).
pursuit(N,G,D,W,Why) :- move(N,G,D), worth(G,W,Why), Why != scout, not outdone(G).

% A guess of one chance in ten is tried before leaving its room, unless a better place may be found.
sure(G) :- worth(G,_,rule), not doubtful(G).
travel(G) :- action(G,go(_)).
exploring :- move(_,G,_), worth(G,_,scout), travel(G).
timely(G) :- tries_place(G,_), not doubtful(G).
timely(G) :- tries_place(G,_), likeness(G,P), P >= 100, not exploring.

% Sure goals here, scouting here, preparing and timely guesses, sure goals elsewhere, travel, guesses.
rank(N,G,Why,(6,W)) :- pursuit(N,G,0,W,Why), sure(G).
rank(N,G,scout,(5,0)) :- move(N,G,0), worth(G,_,scout), not travel(G).
rank(N,G,Why,(4,W)) :- pursuit(N,G,0,W,Why), N != G.
rank(N,G,Why,(4,W)) :- pursuit(N,G,0,W,Why), timely(G).
rank(N,G,Why,(3,-D)) :- pursuit(N,G,D,_,Why), sure(G).
rank(N,G,scout,(2,-D)) :- move(N,G,D), worth(G,_,scout).
rank(N,G,Why,(1,A)) :- pursuit(N,G,D,_,Why), appeal(G,D,A).

choose(-M,-H,Why) :- (_,M,H,Why) = #max { (R,-N,-G,W) : rank(N,G,W,R) }.

#show choose/3. #show stuck/1. #show avoided/1.
