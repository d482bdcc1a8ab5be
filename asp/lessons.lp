% The background library of lessons: general views of an episode, for rules to be built from.
% The first argument of each names the sequence, term or table that it is about. The search may use
% each predicate that is shown, and a theory keeps only the rules that it needs.
%
% Reads  item(S,I,V)     V is at position I of S: a list, a term's leaves, or a spelt-out string
%        node(S,N,P,L)   node N of term S has the parent P (-1 at the root) and the label L
%        cell(T,R,C,V)   row R of table T has V in column C
%        word(P,I,W)     W is word I of the phrase P
%        field_head(F,H) the field F is the word H, or a term with that head
%        choice(A)       A may be the answer
% Shows  the predicates that follow
#defined item/3. #defined node/4. #defined cell/4. #defined word/3. #defined choice/1.
#defined field_head/2.

% Position, counted from the end.
from_end(S,L-I,V) :- item(S,I,V), item(S,L,_), not item(S,L+1,_).
#show from_end/3.

% Order: Y stands straight after X.
follows(S,X,Y) :- item(S,I,X), item(S,I+1,Y).
#show follows/3.

% Order: V is the R-th smallest number, from 1.
sorted(S,R+1,V) :- item(S,_,V), V < (), R = #count { W : item(S,_,W), W < V }.
#show sorted/3.

% Counting: V occurs N times.
occurs(S,V,N) :- item(S,_,V), N = #count { I : item(S,I,V) }.
#show occurs/3.

% Running total of the numbers up to position I.
running(S,0,V) :- item(S,0,V), V < ().
running(S,I+1,T+V) :- running(S,I,T), item(S,I+1,V), V < ().
#show running/3.

% Running lead of the symbol X over all others, where there are at most three.
tally(S,X,-1,0) :- item(S,_,X), X >= (), #count { Y : item(S,_,Y) } <= 3.
tally(S,X,I+1,T+1) :- tally(S,X,I,T), item(S,I+1,X).
tally(S,X,I+1,T-1) :- tally(S,X,I,T), item(S,I+1,Y), Y != X.
lead(S,X,I,T) :- tally(S,X,I,T), I >= 0.
#show lead/4.

% The change D from the number V to the next, in a sequence or down the last column of a table.
series(S,I,V) :- item(S,I,V), V < ().
series(T,R,V) :- cell(T,R,C,V), V < (), not cell(T,R,C+1,_).
change(S,V,W-V) :- series(S,I,V), series(S,I+1,W).
#show change/3.

% Trees: a node labelled X has a child labelled Y.
child(S,X,Y) :- node(S,P,_,X), node(S,_,P,Y).
#show child/3.

% Trees: a node labelled X lies at depth D.
level(S,N,0) :- node(S,N,-1,_).
level(S,N,D+1) :- node(S,N,P,_), level(S,P,D).
depth(S,X,D) :- level(S,N,D), node(S,N,_,X).
#show depth/3.

% Graphs: columns C and C+1 of a table are links if they share a symbol. Y is N links from X.
graph((T,C)) :- cell(T,_,C,X), cell(T,_,C+1,X), X >= ().
link((T,C),X,Y) :- graph((T,C)), cell(T,R,C,X), cell(T,R,C+1,Y).
longest(T,N) :- graph(T), N = #count { X : link(T,X,_) }.
walk(T,X,Y,1) :- link(T,X,Y).
walk(T,X,Z,N+1) :- walk(T,X,Y,N), link(T,Y,Z), longest(T,M), N < M.
reaches(T,X,Y,N) :- walk(T,X,Y,_), N = #min { M : walk(T,X,Y,M) }.
#show reaches/4.

% Graphs: a path joins X and Y, whichever way its links point.
network(T,C) :- cell(T,_,C,X), cell(T,_,C+1,X), X >= ().
beside((T,C),X,Y; (T,C),Y,X) :- network(T,C), cell(T,R,C,X), cell(T,R,C+1,Y).
connected(T,X,Y) :- beside(T,X,Y).
connected(T,X,Z) :- connected(T,X,Y), beside(T,Y,Z).
#show connected/3.

% Time: rows that open with distinct numbers are events, each about its next argument X. At time N
% the latest event about X is one of table T, and gave it the value V (X itself, if it gave none).
event_row(R,N,X) :- cell(T,R,1,N), N < (), cell(T,R,2,X), X >= ().
event_clash :- event_row(R,N,_), event_row(Q,N,_), R < Q.
event_time(N) :- event_row(_,N,_), not event_clash.
event_time(N) :- item(_,_,N), N < (), not event_clash.
event_lasts(R,N) :-
    event_row(R,M,X), event_time(N), M <= N, #count { K : event_row(_,K,X), M < K, K <= N } = 0.
state_as_of(T,X,V,N) :- event_lasts(R,N), cell(T,R,2,X), cell(T,R,3,V).
state_as_of(T,X,X,N) :- event_lasts(R,N), cell(T,R,2,X), not cell(T,R,3,_).
% Before its first event, X has the value that a table of pairs about such things gives it.
event_start(T,U) :- event_row(R,_,X), cell(T,R,3,_), cell(U,Q,1,X), cell(U,Q,2,_), not cell(U,Q,3,_).
state_as_of(T,X,V,N) :-
    event_start(T,U), cell(U,Q,1,X), cell(U,Q,2,V), event_time(N), N < M : event_row(_,M,X).
#show state_as_of/4.

% Graphs: X stands if all that link to it fall, and falls if one of those stands; the rest are open.
% So are arguments judged, and the positions of a game.
graph_node(T,X; T,Y) :- link(T,X,Y).
graph_stands(T,X) :- graph_node(T,X), graph_falls(T,Y) : link(T,Y,X).
graph_falls(T,Y) :- graph_stands(T,X), link(T,X,Y).
graph_verdict(T,X,stands) :- graph_stands(T,X).
graph_verdict(T,X,falls) :- graph_falls(T,X).
graph_verdict(T,X,open) :- graph_node(T,X), not graph_stands(T,X), not graph_falls(T,X).
#show graph_verdict/3.
