% What a text agent's rules may test, and what they cost, in tenths of a bit. Reads nothing.
%
% Shows  condition(K,B)  a rule may test a trait of kind K, for B
%        negatable(K,B)  it may test that the trait is lacking, for B more
%        price(N,B)      the other prices

% Words: apple(X), rotten(X), word(X,orange), and the name of a second thing, as in put(X,shelf).
condition((class;adjective;participle;word;name),80).
negatable((adjective;word),10).
% An exception for a state, `not rotten(X)`, is likelier than one for a noun, `not tuna(X)`.
negatable(class,20).
% Other things being equal, a colour is the least likely word to matter, and `not sliced(X)` the most.
condition(colour,120). negatable(colour,10).
negatable(participle,-30).

% The game's own marks are few, so they are cheap: kind(X,door), unexplored(X), told(X,slice).
condition((kind;state;listed;told),40).
negatable((kind;state),10).
negatable((listed;told),50).

% How two things go together, as in found_at(X,Y).
condition(relation,90). negatable(relation,10).

price(head,40).
price(enables,120).     % a whole enables rule
price(error,100).       % one unit of evidence against a rule; a case that was tried weighs four
price(unclassed,100).   % to pick out a thing of which a rule gives a word but no class
price(anything,130).    % to pick out a thing of which a rule says nothing

#show condition/2. #show negatable/2. #show price/2.
