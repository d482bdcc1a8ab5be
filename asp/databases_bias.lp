% What a rule may ask through a database's keys, and the prices, in tenths of a bit. A condition
% also pays to name its route, and for each check of a joined row as in tables_bias.lp.
%
% Reads  nothing
% Shows  condition(K,B)   conditions of kind K may be used, and cost B
%        price(step_down,B), price(step_up,B)
%                         each key that is followed, to children or to a parent, costs B more
%        price(further_check,B)
%                         so does a second check of a joined row, or one that narrows a sum
%        price(threshold,B)
%                         so does a threshold on joined rows that are counted, which is set exactly
%        max_steps(N)     at most N keys are followed to the rows that are counted
%        max_checks(N)    a counted row must pass at most N checks

condition(parent, 15). % a cell of a row that this one refers to
condition(days, 10).   % the days between two dates of one row, or from the row's own to another
condition(count, 0).   % also that there is some joined row, or none
condition(mean, 10).
condition((share; sum), 60).  % these often only imitate a count or a mean
condition(score, 0).   % a few numbers of one row, each times a weight; or the mean of that

price(step_down, 30).
price(step_up, 15).
price(threshold, 40).
price(further_check, 60).

max_steps(3).
max_checks(3).

#show condition/2. #show price/2. #show max_steps/1. #show max_checks/1.
