% Explain how entities changed between two frames: each answer set holds one transform that
% computes one change I. The constant `it` stands for the look that was observed.
%
% Reads  moved(I,X,Y)       the entity moved so far
%        appeared(I,X,Y)    something appeared so far from it
%        arose(I,X,Y)       something appeared in the scene, on no entity
%        morphed(I,X,Y)     it took another shape, so far away
%        repainted(I)       its look changed; in particular:
%        recoloured(I,C)      its main colour became C
%        resized(I,W,H)       it grew wider and taller
%        turned(I,T)          it was turned or flipped
%        vanished(I)
%        vector(I,V,X,Y)    its motion V is (X,Y)
%        anchor(I,P,X,Y)    place P is so far from it
%        colour(I,N,C)      its neighbour N has colour C
%        painted(I,X,Y,C)   a cell took a colour that no law about entities gives it
%        shows(I,P)           it has that colour in plane P, or anchor P has
%        shows_at(I,U,W)      so has this cell of its row or column
% Shows  explains(I,T)
%
% A new transform is used if frames.lp or the background says what it does, and refused otherwise.

#defined moved/3. #defined appeared/3. #defined arose/3. #defined morphed/3. #defined repainted/1.
#defined recoloured/2. #defined resized/3. #defined turned/2. #defined vanished/1.
#defined vector/4. #defined anchor/4. #defined colour/3.
#defined painted/4. #defined shows/2. #defined shows_at/3.

% The literal change is always an explanation, so memorising is the floor.
computes(I,move(X,Y)) :- moved(I,X,Y).
computes(I,become(it)) :- repainted(I).
computes(I,morph(it,self,X,Y)) :- morphed(I,X,Y).
computes(I,appear(it,self,X,Y)) :- appeared(I,X,Y).
computes(I,vanish) :- vanished(I).

% Along one of its own motions, with either axis reversed.
sign(1;-1).
computes(I,follow(V,A,B)) :- vector(I,V,X,Y), sign(A), sign(B), moved(I,A*X,B*Y).

% To a place, in both coordinates or in one.
computes(I,jump(P,X-U,Y-W)) :- moved(I,X,Y), anchor(I,P,U,W).
computes(I,slide_x(P,X-U)) :- moved(I,X,0), anchor(I,P,U,_).
computes(I,slide_y(P,Y-W)) :- moved(I,0,Y), anchor(I,P,_,W).
computes(I,morph(it,P,X-U,Y-W)) :- morphed(I,X,Y), anchor(I,P,U,W).
computes(I,appear(it,P,X-U,Y-W)) :- appeared(I,X,Y), anchor(I,P,U,W).
computes(I,arise(it,P,X-U,Y-W)) :- arose(I,X,Y), anchor(I,P,U,W).

computes(I,recolour(C)) :- recoloured(I,C).
computes(I,copy_colour(N)) :- recoloured(I,C), colour(I,N,C).
computes(I,resize(W,H)) :- resized(I,W,H).
computes(I,turn(T)) :- turned(I,T).

% A cell takes a colour: a fixed one, one that it has had, or that of another cell. That may be
% near by, as when things grow or scroll, or across a mirror.
computes(I,paint(C)) :- painted(I,_,_,C).
computes(I,restore(P)) :- shows(I,P).
computes(I,copy(1,U-X,1,W-Y)) :- painted(I,X,Y,_), shows_at(I,U,W), |U-X| + |W-Y| <= 24.
computes(I,copy(-1,U+X,1,0)) :- painted(I,X,Y,_), shows_at(I,U,Y).
computes(I,copy(1,0,-1,W+Y)) :- painted(I,X,Y,_), shows_at(I,X,W).

1 { explains(I,T) : computes(I,T) } 1.

#show explains/2.
