% Preferences, from pairs of journeys of which the first was liked better.

1 { go(walk); go(bus); go(taxi) } 1.
wet :- go(walk), rain.
fare :- go(bus).
fare :- go(taxi).
dear :- go(taxi).

#modeo(1, wet, (positive)).
#modeo(1, fare, (positive)).
#modeo(1, dear, (positive)).
#weight(1).
#maxp(2).

#pos(stroll, {go(walk)}, {}).
#pos(soaked, {go(walk)}, {}, { rain. }).
#pos(bus, {go(bus)}, {}).
#pos(taxi, {go(taxi)}, {}).

#brave_ordering(stroll, bus).
#brave_ordering(bus, taxi).
#brave_ordering(taxi, soaked).
