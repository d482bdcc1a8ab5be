% A half-written policy for a laboratory's door. Nobody wrote down who is cleared, or what bars a
% request: only the decisions were logged. Each request is an example, with its facts as its context.

opens :- cleared, not barred.

role(chemist; student; cleaner).

#modeh(cleared).
#modeh(barred).
#modeb(badge(const(role)), (positive)).
#modeb(trained).
#modeb(escorted).
#modeb(alarm, (positive)).
#modeb(night).

#pos(monday1, {opens}, {}, { badge(chemist). }).
#pos(monday2, {opens}, {}, { badge(chemist). trained. night. }).
#pos(monday3, {}, {opens}, { badge(student). }).
#pos(monday4, {opens}, {}, { badge(student). trained. }).
#pos(monday5, {}, {opens}, { badge(student). escorted. night. }).
#pos(tuesday1, {}, {opens}, { badge(cleaner). trained. }).
#pos(tuesday2, {}, {opens}, { badge(chemist). alarm. }).
#pos(tuesday3, {}, {opens}, { badge(student). trained. escorted. alarm. night. }).
#pos(tuesday4, {opens}, {}, { badge(student). trained. escorted. night. }).
#pos(tuesday5, {}, {opens}, { badge(cleaner). escorted. night. }).

% The log may be wrong about this one, so missing it costs only 1.
#pos(friday1@1, {opens}, {}, { badge(cleaner). night. alarm. }).
