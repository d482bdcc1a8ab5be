% What a rule for a task may be made of, given the task's own directives.
% Every literal has the same basic price. The prices here are on top of it, in tenths of a bit.
%
% Reads  predicate(P,N)       the background offers P/N, and the task's bias does not leave it out
%        directive(D)         the task's bias says D, such as enable_negation
%        open                 the task's bias lists no body predicates
% Shows  condition((P,N),B)   P/N may stand in a body, for B more
%        negatable((P,N),B)   so may its negation, for B more again
%        feature(F)           F may be used: inequality, constants, comparisons, recursion,
%                             invention, patterns, aggregates

#defined predicate/2. #defined directive/1. #defined open/0.

condition((P,N),0) :- predicate(P,N).

negation :- directive(enable_negation).
negation :- open.
negatable(C,0) :- condition(C,_), negation.

feature(inequality) :- negation.
feature(recursion) :- directive(enable_recursion).
feature(invention) :- directive(enable_pi).
feature(patterns) :- directive(enable_patterns).
feature(aggregates) :- directive(enable_aggregates).
feature(comparisons) :- directive(enable_comparisons).
% With a listed bias, constants come only from magic values.
feature(constants; comparisons; recursion; invention; patterns; aggregates) :- open.

#show condition/2. #show negatable/2. #show feature/1.
