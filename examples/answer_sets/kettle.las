% An event calculus. What starts and stops a kettle is never observed: only whether it is heating.

holds(F,T+1) :- initiates(F,T), time(T+1).
holds(F,T+1) :- holds(F,T), not terminates(F,T), time(T+1).
time(0..3).

#modeh(initiates(heating, var(time))).
#modeh(terminates(heating, var(time))).
#modeb(1, happens(const(event), var(time)), (positive)).
#modeb(1, empty(var(time))).
#constant(event, press).
#constant(event, lift).
#constant(event, boil).
#maxv(1).

#pos(tea, {holds(heating,1), holds(heating,2)}, {holds(heating,0), holds(heating,3)}, {
  happens(press,0). happens(boil,2).
}).
#pos(impatient, {holds(heating,2)}, {holds(heating,1), holds(heating,3)}, {
  happens(press,1). happens(lift,2).
}).
#pos(dry, {}, {holds(heating,1), holds(heating,2)}, {
  empty(0..3). happens(press,0).
}).
#pos(filled, {holds(heating,3)}, {holds(heating,1), holds(heating,2)}, {
  empty(0). happens(lift,0). happens(press,2).
}).
