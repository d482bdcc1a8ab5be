% Abduce a lexicon: each answer set gives every word its own meaning, in keeping with the scenes.
%
% Reads  said(S,I,W)   W is word I of what is said in scene S
%        meant(S,J,M)  M is thing J of scene S: each word said there means one of these
%        wrong(S)      optional: in scene S, no word means any of these
%        spare(M)      optional: M may be meant, though no scene has it
%        whole         optional: show whole lexicons, and not one possibility at a time
% Shows  means(W,M); moves(I,J): word I always means thing J

#defined said/3. #defined meant/3. #defined wrong/1. #defined spare/1. #defined whole/0.

meaning(M) :- meant(_,_,M).
meaning(M) :- spare(M).
barred(W,M) :- said(S,_,W), not wrong(S), meaning(M), not meant(S,_,M).
barred(W,M) :- said(S,_,W), wrong(S), meant(S,_,M).

1 { sense(W,M) : meaning(M), not barred(W,M) } 1 :- said(_,_,W).
:- meaning(M), 2 { sense(W,M) : said(_,_,W) }.

% Counting settles at once what search would take an age over.
:- N = #count { M : meaning(M) }, #count { W : said(_,_,W) } > N.

strays(I,J) :- said(S,I,W), not wrong(S), meant(S,J,M), not sense(W,M).
holds(means(W,M)) :- sense(W,M).
holds(moves(I,J)) :- said(S,I,_), meant(S,J,_), not strays(I,J).

% Lexicons can number n!, and the entries that are in any of them only n squared.
1 { told(X) : holds(X) } 1 :- not whole.
told(means(W,M)) :- sense(W,M), whole.

#show.
#show X : told(X).
