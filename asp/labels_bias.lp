% The conditions that a labeler's pattern may make of a signal, and what learning pays for
% mistakes, in tenths of a bit. A condition also pays to name its feature, and its threshold or
% text, among those on offer. The prices of mistakes were set on the benchmark's tables.
%
% Reads  nothing
% Shows  condition(K,B)     conditions of kind K may be used, and cost B
%        negatable(K,B)     so may their negations, for B more; `<` is the negation of `>=`
%        price(Name,B)      as listed below
%        price(column(N),B) optional: each condition on the feature N costs B more

condition((number; value; word; starts; spelt), 10).
condition(missing, 20).
condition(derived, 0).  % an atom that the background derives of the signal

negatable(number, 0).
negatable((value; word; starts; spelt; missing; derived), 5).

% A text with digits, among many texts, is often an address or a serial number that will not recur.
price(serial, 20).

% A new pattern earns this for each example that it explains. More gives more and narrower patterns.
price(explains(core), 300).     % a verdict
price(explains(network), 100).  % a confident guess of the network's

% A further condition on an old pattern earns this for each signal that it sheds.
price(sheds(refuted), 200).    % the label is known to be wrong
price(sheds(doubted), 60).     % the network doubts it, or the signal is an outlier
price(sheds(confirmed), -40).  % it is known to be right
price(sheds(other), -7).
% It also costs this for each hundred signals of the pattern, so that stray noise does not earn one.
price(narrowing, 30).

#show condition/2. #show negatable/2. #show price/2.
