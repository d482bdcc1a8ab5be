% What a lesson's rules may be built from, and the prices, in hundredths of a bit.
% Expressions are enumerated by size, and a test also pays for its number in that order.
%
% Reads  predicate(P,O)  episodes have facts of P; O is library if lessons.lp derives them,
%                        abduced for a hypothesis's conclusions, and otherwise given
% Shows  table(P,S)      rules may use P, which adds S to the size of an expression
%        operation(O)    expressions and lists of rules may use O
%        condition(K,B)  a test or a preference of kind K may be used, and costs B
%        negatable(K,B)  so may the test's negation, for B more
%        price(Name,B)

#defined predicate/2.
units_per_bit(100).

table(P,0) :- predicate(P,(given;abduced)).
table(P,1) :- predicate(P,library).

% Values: a constant, two sets met or parted, a count, the next or the previous number.
operation(const; both; except; size; shift).
% Rows: those whose column is in a set, is not, is less or greater, is the greatest or the least.
operation(where; unless; under; over; top; bottom).
% Scores: the sum of a column, and arithmetic.
operation(total; "+"; "-"; "*"; gap).
% Lists: rules for each value of one place in the episode, and a last rule that guesses.
operation(cases; guess).

% Tests: a set is not empty, shares a member with another, lies within it, or has a lesser member.
% The price includes a bit for the sign, so the surcharge on negation only breaks ties.
condition((some; meets; within; less),250).
negatable((some; meets; within; less),1).

% Preferences among the choices that pass.
condition((highest; lowest),450).

% Pointing at a wrong answer, as the search reckons it.
price(error,400).
% What a program must save: luck saves B bits about once in 2 ** B tries.
price(margin,300).

#show units_per_bit/1. #show table/2. #show operation/1.
#show condition/2. #show negatable/2. #show price/2.
