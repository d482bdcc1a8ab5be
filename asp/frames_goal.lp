% What the goal of a level may say about a frame, and at what price, in tenths of a bit.
% A patch is connected cells of one colour. Its box runs from (L,T) up to, but not onto, (R,B).
%
% Reads  patch(P,C,L,T,R,B)    patch P of this frame has colour C and this box
%        moved(P)              less than seven eighths of P had that colour in the level's first frame
%        target(Q,C,L,T,R,B)   Q is a patch of the first frame
%        shows(Q)              three quarters of Q still have its colour
%        rare(C)               colour C had no more than one cell in 25 of the first frame
%        became(C,D)           a cell of colour C in the first frame has colour D now
%        picture(I,N)          I is an island in the backdrop, not plain; equal pictures have equal N
%        redrawn(I)            the first frame had something else there
% Shows  holds(G)              condition G holds of this frame
%        condition(F,B)        a condition of form F costs B; a form that is not listed is not used
%        price(N,B)            a relation N costs B more; see the last lines for the others

#defined patch/6. #defined moved/1. #defined target/6. #defined shows/1. #defined became/2.
#defined rare/1. #defined picture/2. #defined redrawn/1.

mover(P,C) :- patch(P,C,_,_,_,_), moved(P).

% The place that a thing has left is no target for things of its own colour.
aim(C,Q,D) :- mover(_,C), target(Q,D,_,_,_,_), C != D.
aim(C,Q,C) :- mover(_,C), target(Q,C,_,_,_,_), shows(Q).

% Twice the distance between two centres along an axis, and the two lengths along it.
offset(P,Q,x,|L+R-M-S|,R-L,S-M) :- mover(P,C), aim(C,Q,_), patch(P,_,L,_,R,_), target(Q,_,M,_,S,_).
offset(P,Q,y,|T+B-U-V|,B-T,V-U) :- mover(P,C), aim(C,Q,_), patch(P,_,_,T,_,B), target(Q,_,_,U,_,V).
within(P,Q,A) :- offset(P,Q,A,D,W,V), D <= |W-V|.
near(P,Q,A) :- offset(P,Q,A,D,W,V), D <= W+V+4.

related(P,on,Q) :- within(P,Q,x), within(P,Q,y).
related(P,beside,Q) :- near(P,Q,x), near(P,Q,y).
related(P,column,Q) :- offset(P,Q,x,D,_,_), D <= 1.
related(P,row,Q) :- offset(P,Q,y,D,_,_), D <= 1.

reaches(P,R,D) :- related(P,R,Q), target(Q,D,_,_,_,_).
has(Q,R,C) :- related(P,R,Q), mover(P,C).

% Some mover of colour C is related to a target of colour D; every one is; each target has one.
holds(some(C,R,D)) :- mover(P,C), reaches(P,R,D).
holds(every(C,R,D)) :- holds(some(C,R,D)), reaches(P,R,D) : mover(P,C).
holds(each_has(C,R,D)) :- holds(some(C,R,D)), has(Q,R,C) : aim(C,Q,D).

% Whatever the rare colour, each target has a mover of its own.
holds(paired(R)) :- rare(C), holds(some(C,R,C)), holds(each_has(D,R,D)) : aim(D,_,D), rare(D).

% All cells of colour C have turned to D; none of colour C is left; its patches have become one.
holds(turned(C,D)) :- became(C,D), C != D, #count { E : became(C,E) } = 1.
holds(none(C)) :- became(C,_), not became(_,C).
holds(one(C)) :- patch(_,C,_,_,_,_), #count { P : patch(P,C,_,_,_,_) } = 1,
                 #count { Q : target(Q,C,_,_,_,_) } > 1.

% A picture has been made like another.
holds(alike) :- picture(I,N), redrawn(I), picture(J,N), not redrawn(J).

condition(some,60).    condition(every,55).  condition(each_has,50). condition(paired,40).
condition(turned,70).  condition(none,50).   condition(one,55).      condition(alike,30).

price(on,0). price(beside,15). price((row;column),25).

% What is saved where a mover's colour is its target's; and for each part that a goal already has.
price(same_colour,20). price(stated,15).

% Taking for a win a frame that was none.
price(error,100).

#show holds/1. #show condition/2. #show price/2.
