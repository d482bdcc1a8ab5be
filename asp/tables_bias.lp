% The conditions that a rule may make of a table's row, and their prices, in tenths of a bit.
% A condition also pays to name its column, and its threshold or text, among those on offer.
%
% Reads  nothing
% Shows  condition(K,B)     conditions of kind K may be used, and cost B
%        negatable(K,B)     so may their negations, for B more; `<` is the negation of `>=`
%        price(serial,B)    a text with digits, in a column of many texts, costs B more
%        price(column(N),B) optional: each condition on the column N costs B more

condition((number; date), 10).
condition((value; word; starts; spelt), 10).
condition(missing, 20).
condition(derived, 0).  % an atom that the background derives of the row

negatable((number; date), 0).
negatable((value; word; starts; spelt; missing; derived), 5).

% Such texts are often addresses or serial numbers, which will not recur.
price(serial, 20).

#show condition/2. #show negatable/2. #show price/2.
