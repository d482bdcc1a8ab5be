% Counts, sums and extrema of the set called `this`. A theory has a copy of a line for each set
% that needs it, under that set's name, so that a set defined from another still grounds to facts.
% The search knows these four; an edited rule may also use one that you add.
%
% Reads    element(this,A,X)  X is in the set when A is the choice; for a sum, X is (Number,Row)
%          choice(A)
% Derives  size/3, total/3, greatest/3, least/3

#defined element/3. #defined choice/1.

size(this,A,N) :- choice(A), N = #count { X : element(this,A,X) }.
total(this,A,N) :- choice(A), N = #sum { V,R : element(this,A,(V,R)) }.
greatest(this,A,N) :- element(this,A,_), N = #max { X : element(this,A,X) }.
least(this,A,N) :- element(this,A,_), N = #min { X : element(this,A,X) }.
