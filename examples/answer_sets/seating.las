% The rules of a puzzle, from plans that were allowed and plans that were not: each guest sits at
% one table, and rivals sit apart. A #pos is part of some answer set, and a #neg of none.

#constant(table, north).
#constant(table, south).

#modeha(sits(var(guest), const(table))).
#modeb(1, guest(var(guest)), (positive)).
#modeb(1, rivals(var(guest), var(guest)), (positive, anti_reflexive)).
#modeb(2, sits(var(guest), var(table)), (positive)).
#maxhl(2).

#pos(north, {sits(ann,north)}, {}, { guest(ann). }).
#pos(south, {sits(ann,south)}, {}, { guest(ann). }).
#neg(standing, {}, {sits(ann,north), sits(ann,south)}, { guest(ann). }).
#neg(twice, {sits(ann,north), sits(ann,south)}, {}, { guest(ann). }).
#pos(friends, {sits(ann,north), sits(bob,north)}, {}, { guest(ann; bob). }).
#pos(apart, {sits(ann,north), sits(bob,south)}, {}, { guest(ann; bob). rivals(ann,bob). }).
#pos(swapped, {sits(ann,south), sits(bob,north)}, {}, { guest(ann; bob). rivals(ann,bob). }).
#neg(quarrel, {sits(ann,north), sits(bob,north)}, {}, { guest(ann; bob). rivals(ann,bob). }).
#neg(brawl, {sits(bob,south), sits(cy,south)}, {}, { guest(ann; bob; cy). rivals(bob,cy). }).
