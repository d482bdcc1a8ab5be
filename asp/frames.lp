% The background of a frames model: from the laws that fire on one step, what happens.
%
% Reads  law(N,E,T)            learned: law N says that entity E undergoes transform T
%        heading(E,X,Y)        learned: where this action sends sprites of E's colour
%        own_heading(E,X,Y)    the same, for E alone
%        gauge(G,L,U,B,R)      learned: bar G, of L parts of U slices, shows B steps, rounded R
%        counts(G)             learned: this step counts towards G
%        paints(N,X,Y,C)       learned: law N says that a cell takes colour C, over the draft
%        undoes, patch(P)      learned: the step is taken back, or has the literal outcome P
%        scene(E), velocity(E,X,Y), anchor(E,P,X,Y), counter(G,N)     from FrameModel.facts
% Shows  does(E,T)             the transforms that stand
%        moves(E,X,Y)          how far the transforms that are moves take E
%        painted(X,Y,C)        the colours that stand
%        spends(G,K)           bar G loses K slices
%        undoes, patch(P)      `undoes` paints the P of the fact earlier(P)
%
% A new transform needs a rule that says what it does, here or in a user's background:
%     moves(E,28-2*X,0) :- does(E,mirror), at(E,X,_).
%     does(E,recolour(C+1)) :- does(E,darken), colour(E,C).
% The theory then states its `aspect`, unless that is the look.

#defined law/3. #defined heading/3. #defined own_heading/3. #defined gauge/5. #defined counts/1.
#defined undoes/0. #defined patch/1. #defined scene/1. #defined velocity/3. #defined anchor/4.
#defined counter/2. #defined paints/4.

% Of the laws that speak of one aspect of an entity, the first decides.
aspect(E,T,move) :- law(_,E,T), T = move(_,_).
aspect(E,T,move) :- law(_,E,T), T = follow(_,_,_).
aspect(E,T,move) :- law(_,E,T), T = jump(_,_,_).
aspect(E,T,move) :- law(_,E,T), T = slide_x(_,_).
aspect(E,T,move) :- law(_,E,T), T = slide_y(_,_).
aspect(E,T,appear) :- law(_,E,T), T = appear(_,_,_,_).
aspect(E,T,arise(L)) :- law(_,E,T), T = arise(L,_,_,_).
typed(E,T) :- aspect(E,T,_).
speaks(N,E,T,A) :- law(N,E,T), aspect(E,T,A).
speaks(N,E,T,look) :- law(N,E,T), not typed(E,T).

overruled(N,E) :- speaks(N,E,_,A), speaks(M,E,_,A), M < N.
literal :- undoes.
literal :- patch(_).
does(E,T) :- law(N,E,T), not overruled(N,E), not literal.

steered(E) :- own_heading(E,_,_).
vector(E,heading,X,Y) :- own_heading(E,X,Y).
vector(E,heading,X,Y) :- heading(E,X,Y), not steered(E).
vector(E,velocity,X,Y) :- velocity(E,X,Y).

moves(E,X,Y) :- does(E,move(X,Y)).
moves(E,A*X,B*Y) :- does(E,follow(V,A,B)), vector(E,V,X,Y).
moves(E,U+X,W+Y) :- does(E,jump(P,X,Y)), anchor(E,P,U,W).
moves(E,U+X,0) :- does(E,slide_x(P,X)), anchor(E,P,U,_).
moves(E,0,W+Y) :- does(E,slide_y(P,Y)), anchor(E,P,_,W).

% Of the laws that paint one cell, the first decides.
painted_over(N,X,Y) :- paints(N,X,Y,_), paints(M,X,Y,_), M < N.
decides(N,X,Y,C) :- paints(N,X,Y,C), not painted_over(N,X,Y).
painted(X,Y,C) :- decides(_,X,Y,C), not literal.

% After N steps a bar has L*(B-N)/B parts left, rounded. D is 0 for now, and 1 for the next step.
share(G,D,L*(B-N-D),B,R) :- gauge(G,L,_,B,R), counter(G,N), D = 0..1, N+D <= B.
left(G,D,S/B) :- share(G,D,S,B,down).
left(G,D,(S+B-1)/B) :- share(G,D,S,B,up).
left(G,D,(2*S+B)/(2*B)) :- share(G,D,S,B,nearest).
left(G,D,(2*S+B-1+(S/B)\2)/(2*B)) :- share(G,D,S,B,even).
spends(G,U*(K-J)) :- counts(G), gauge(G,_,U,_,_), left(G,0,K), left(G,1,J), J < K.

#show does/2. #show moves/3. #show spends/2. #show painted/3. #show undoes/0. #show patch/1.
