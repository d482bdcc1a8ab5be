% ---- Steps and plans. The same in every model of a grid or of operators that pysym exports. ----
%
% A state is a list of facts. World facts that were asserted beforehand are part of it. The rules
% above are run by asserting one state after another, and the database is left as it was found.

%!  next_state(+State, ?Action, -Next) is nondet.
%
%   Action leads from State to Next. An unbound Action is each one that can be taken.

next_state(State, Action, Next) :-
    asp_world(State, Start,
              findall(Action-After, ( asp_world_action(Action), asp_world_step(Start, Action, After) ), Steps)),
    asp_member(Action-Next, Steps).

%!  plan(+State, +Goal, -Actions) is semidet.
%
%   Actions lead from State to one in which Goal holds. Goal is a literal, or a conjunction or a
%   list of them; `goal` is the one that was learned. Among the nearest 3,000 states the plan is a
%   shortest one. It fails if there is no plan, and throws if 100,000 states do not tell.

plan(State, Goal, Actions) :-
    asp_world_literals(Goal, Literals),
    asp_world(State, Start, \+ asp_world_fixed(Literals, _)),
    asp_world(State, Start, asp_world_search(Start, Literals, Found)),
    Found = plan(Actions).

%!  why_unreachable(+State, +Goal, -Reason) is nondet.
%
%   No plan reaches Goal, and Reason is each of these that says why, from the goal downwards:
%
%     never(Literals)                these hold together in no state that can be reached
%     unchanging(Literal)            it does not hold, and no rule could make it
%     needs(Literal, Way, Literals)  Way, an action or `rule`, would make it, but these never hold

why_unreachable(State, Goal, Reason) :-
    asp_world_literals(Goal, Literals),
    asp_world(State, Start, findall(Each, asp_world_reason(Start, Literals, Each), Reasons)),
    lists:list_to_set(Reasons, Distinct),
    asp_member(Reason, Distinct).

% ---- States

asp_world(State, Start, Goal) :-
    error:must_be(list, State),
    error:must_be(ground, State),
    findall(Fact, ( asp_world_pattern(Stored), clause(Stored, true), asp_world_shown(Stored, Fact) ), Facts),
    sort(Facts, Before),
    asp_all_spelt(State, Spelt),
    lists:append(Spelt, Before, Both),
    sort(Both, Start),
    nb_setval('asp world', Before),
    setup_call_cleanup(asp_world_enter(Start), once(Goal), asp_world_enter(Before)).

asp_world_pattern(Stored) :-
    ( Head = now(_) ; Head = placed(_, _, _) ),
    asp_world_clause(Head, Stored),
    Stored \= (_, _),
    predicate_property(Stored, dynamic).

asp_world_enter(State) :-
    nb_current('asp world', Old),
    ordsets:ord_subtract(Old, State, Gone),
    ordsets:ord_subtract(State, Old, New),
    \+ ( asp_member(Fact, Gone), asp_world_stored(Fact, Stored), asp_world_has(Stored), \+ retract(Stored) ),
    \+ ( asp_member(Fact, New), asp_world_stored(Fact, Stored), asp_world_has(Stored), \+ assertz(Stored) ),
    nb_setval('asp world', State).

% current_predicate/2 would search the libraries for each name that the model lacks.
asp_world_has(Goal) :- functor(Goal, Name, Arity), current_predicate(Name/Arity), predicate_property(Goal, dynamic).
asp_world_call(Goal) :- asp_world_has(Goal), call(Goal).
asp_world_clause(Head, Body) :- asp_world_has(Head), clause(Head, Body).

% A world's predicate is stored with a trailing underscore if Prolog or the theory has its name.
asp_world_stored(Fact, Stored) :-
    Fact =.. [Name|Arguments],
    atom_concat(Name, '_', Own),
    Renamed =.. [Own|Arguments],
    ( asp_world_has(Renamed) -> Stored = Renamed ; Stored = Fact ).

asp_world_shown(Stored, Fact) :-
    Stored =.. [Own|Arguments],
    (   atom_concat(Name, '_', Own), Plain =.. [Name|Arguments], asp_world_is_taken(Plain)
    ->  Fact = Plain
    ;   Fact = Stored
    ).

asp_world_is_taken(Fact) :- current_predicate(_, Fact), !.
asp_world_is_taken(Fact) :- predicate_property(Fact, built_in), !.
asp_world_is_taken(Fact) :- asp_member(Fact, [goal, unfinished, ends, prevented(_), anything(_)]).

asp_world_with(Fact, Goal) :-
    (   asp_world_has(Fact)
    ->  setup_call_cleanup(assertz(Fact), once(Goal), retract(Fact))
    ;   once(Goal)
    ).

asp_world_literals(Goal, _) :- var(Goal), !, error:must_be(callable, Goal).
asp_world_literals([], []) :- !.
asp_world_literals(true, []) :- !.
asp_world_literals([A|B], Literals) :- !, asp_world_literals((A, B), Literals).
asp_world_literals((A, B), Literals) :- !,
    asp_world_literals(A, As), asp_world_literals(B, Bs), lists:append(As, Bs, Literals).
asp_world_literals(not(A), Literals) :- !, asp_world_literals(\+ A, Literals).
asp_world_literals(Literal, [Literal]).

asp_world_hold([]).
asp_world_hold([\+ Goal|Rest]) :- !,
    asp_world_literals(Goal, Literals), \+ asp_world_hold(Literals), asp_world_hold(Rest).
asp_world_hold([Literal|Rest]) :- asp_world_stored(Literal, Stored), call(Stored), asp_world_hold(Rest).

% ---- One step. Its state has been entered.

asp_world_action(Action) :- ground(Action), !.
asp_world_action(Action) :-
    (   asp_world_actions(Actions)
    ->  true
    ;   findall(Each, asp_world_call(possible(Each)), All), sort(All, Actions)
    ),
    asp_member(Action, Actions).

asp_world_step(State, Action, Next) :-
    asp_world_with(does(Action),
                   ( findall(Fact, asp_world_change(del, Fact), Gone),
                     findall(Fact, asp_world_change(add, Fact), New),
                     findall(Motion, asp_world_motion(Motion), Motions) )),
    sort(Gone, Deleted), sort(New, Added),
    ordsets:ord_subtract(State, Deleted, Kept),
    ordsets:ord_union(Kept, Added, Changed),
    (   sort(Motions, [Least|_])
    ->  findall(Moved, ( asp_member(Fact, Changed), asp_world_moved(Least, Fact, Moved) ), Facts),
        sort(Facts, Next)
    ;   Next = Changed
    ).

asp_world_change(Kind, Fact) :-
    Effect =.. [Kind, Term],
    (   asp_world_actions(_)
    ->  ( asp_world_call(Effect) ; asp_world_remote(Kind, Term) ),
        asp_world_located(Term, Stored)
    ;   asp_world_call(Effect), Stored = Term
    ),
    asp_world_shown(Stored, Fact).

asp_world_remote(del, cell(Label, X, Y)) :- asp_world_call(vanish(Label)), cell(Label, X, Y).
asp_world_remote(add, cell(New, X, Y)) :- asp_world_call(become(Label, New)), cell(Label, X, Y).

% The world's own fact for one in the terms of a grid's laws.
asp_world_located(near(Label, DX, DY), Fact) :-
    anchor(AX, AY), asp_world_folded(x, AX + DX, X), asp_world_folded(y, AY + DY, Y),
    asp_world_located(cell(Label, X, Y), Fact).
asp_world_located(cell(Label, X, Y), Fact) :- once(asp_world_clause(placed(Label, X, Y), Fact)).
asp_world_located(now(Label), Fact) :-
    once(asp_world_clause(now(Label), Fact)),
    ( ground(Fact) -> true ; anchor(X, Y), once(clause(anchor(X, Y), Fact)) ).

asp_world_folded(Axis, Expression, Value) :-
    (   asp_world_call(wraps), asp_world_call(bound(Axis, Low, High))
    ->  Value is Low + (Expression - Low) mod (High - Low)
    ;   Value is Expression
    ).

asp_world_motion(motion(DX, DY, 1, 0)) :- asp_world_actions(_), asp_world_call(move(DX, DY)).
asp_world_motion(motion(0, 0, Cos, Sin)) :-
    asp_world_actions(_), asp_world_call(turn(Degrees)),
    asp_member(Degrees-Cos-Sin, [90-0-1, -90-0-(-1), 180-(-1)-0]).

% The anchor moves; or, where the view moves with the agent, everything else does.
asp_world_moved(motion(DX, DY, Cos, Sin), Fact, Moved) :-
    asp_world_stored(Fact, Stored),
    (   clause(placed(Label, X, Y), Stored), ( clause(anchor(X, Y), Stored) ; clause(anchor(0, 0), true) )
    ->  (   clause(anchor(0, 0), true)
        ->  U is (X - DX) * Cos + (Y - DY) * Sin, V is (Y - DY) * Cos - (X - DX) * Sin
        ;   asp_world_folded(x, X + DX, U), asp_world_folded(y, Y + DY, V)
        ),
        asp_world_located(cell(Label, U, V), New), asp_world_shown(New, Moved)
    ;   Moved = Fact
    ).

% ---- Search. Found is plan(Actions), or states(States) with all that can be reached.

asp_world_search(_, Literals, plan([])) :- \+ \+ asp_world_hold(Literals), !.
asp_world_search(Start, Literals, Found) :-
    asp_member(Order-Limit, [breadth-3000, greedy-100000]),
    system:trie_new(Seen),
    asp_world_is_new(Seen, Start),
    heaps:singleton_heap(Heap, 0, Start-[]),
    asp_world_expand(Heap, search(Order, Literals, Seen), Limit, [Start], Found),
    Found \== unknown, !.
asp_world_search(_, _, _) :-
    throw(error(resource_error(states), context(_, '100,000 states hold no plan: try pysym play'))).

asp_world_expand(_, _, 0, _, unknown) :- !.
asp_world_expand(Heap, Search, Left, States, Found) :-
    heaps:get_from_heap(Heap, _, State-Path, Rest), !,
    asp_world_enter(State),
    findall(Next-[Action|Path], ( asp_world_action(Action), asp_world_step(State, Action, Next) ), Steps),
    findall(Verdict, ( asp_member(Step, Steps), asp_world_judge(Search, Step, Verdict) ), Verdicts),
    (   asp_member(won(Backwards), Verdicts)
    ->  lists:reverse(Backwards, Actions), Found = plan(Actions)
    ;   asp_world_queue(Verdicts, Rest, Longer, States, More),
        Fewer is Left - 1,
        asp_world_expand(Longer, Search, Fewer, More, Found)
    ).
asp_world_expand(_, _, _, States, states(States)).

asp_world_queue([], Heap, Heap, States, States).
asp_world_queue([Key-(State-Path)|Verdicts], Heap, Longer, States, More) :-
    ( Key == ended -> Next = Heap ; heaps:add_to_heap(Heap, Key, State-Path, Next) ),
    asp_world_queue(Verdicts, Next, Longer, [State|States], More).

% A greedy search prefers states with a fact that is new for so many literals unmet, then the fewest.
asp_world_judge(search(Order, Literals, Seen), State-Path, Verdict) :-
    Path = [Action|_],
    ( asp_world_is_new(Seen, State) -> IsNew = true ; asp_world_actions(_), IsNew = false ),
    asp_world_enter(State),
    asp_world_with(did(Action),
                   (   \+ \+ asp_world_hold(Literals) -> Verdict = won(Path)
                   ;   IsNew == false -> fail
                   ;   ( asp_world_call(ends) ; asp_world_is_astray ) -> Verdict = ended-(State-Path)
                   ;   length(Path, Steps),
                       ( Order == breadth -> Key = Steps ; asp_world_rank(Literals, Seen, State, Rank), Key = Rank-Steps ),
                       Verdict = Key-(State-Path)
                   )).

asp_world_rank(Literals, Seen, State, Staleness-Unmet) :-
    findall(x, ( asp_member(Literal, Literals), \+ catch(asp_world_hold([Literal]), error(instantiation_error, _), true) ), Open),
    length(Open, Unmet),
    findall(x, ( asp_member(Fact, State), system:trie_insert(Seen, Unmet-Fact) ), New),
    ( New == [] -> Staleness = 1 ; Staleness = 0 ).

asp_world_is_new(Seen, State) :- system:variant_sha1(State, Hash), system:trie_insert(Seen, Hash).

% On a board without edges, no plan goes more than a step beyond everything that is on it.
asp_world_is_astray :-
    asp_world_actions(_), \+ asp_world_call(bound(_, _, _)), anchor(AX, AY), once(cell(_, _, _)),
    asp_member(Test, [X =< AX + 1, X >= AX - 1, Y =< AY + 1, Y >= AY - 1]),
    \+ ( cell(_, X, Y), Test ), !.

% ---- Reasons

asp_world_reason(_, Literals, unchanging(Literal)) :- asp_world_fixed(Literals, Literal), !.
asp_world_reason(Start, Literals, Reason) :-
    asp_world_search(Start, Literals, Found),
    Found = states(States),
    asp_world_clash(Literals, States, Clash),
    ( Reason = never(Clash) ; asp_world_cause(Clash, States, [], Reason) ).

asp_world_fixed(Literals, Literal) :-
    asp_member(Literal, Literals),
    ground(Literal), \+ asp_world_hold([Literal]),
    asp_world_stored(Literal, Stored), \+ \+ asp_world_pattern(Stored),
    \+ asp_world_way(Literal, _, _).

% The shortest start of the literals that never holds, less the ground ones that it does not need.
asp_world_clash(Literals, States, Clash) :-
    lists:append(Start, _, Literals),
    \+ asp_world_sometimes(Start, States), !,
    (   lists:last(Start, Last), ( ground(Last) ; Last \= (\+ _), asp_world_has(Last) ),
        \+ asp_world_sometimes([Last], States)
    ->  Clash = [Last]
    ;   asp_world_trimmed(Start, [], States, Clash)
    ).

asp_world_trimmed([], Kept, _, Kept).
asp_world_trimmed([Literal|Rest], Kept, States, Clash) :-
    lists:append(Kept, Rest, Others),
    (   ground(Literal), \+ asp_world_sometimes(Others, States)
    ->  More = Kept
    ;   lists:append(Kept, [Literal], More)
    ),
    asp_world_trimmed(Rest, More, States, Clash).

asp_world_sometimes(Literals, States) :-
    \+ \+ ( asp_member(State, States), asp_world_enter(State), asp_world_hold(Literals) ).

asp_world_cause([Literal], States, Opened, Reason) :-
    \+ ( asp_member(Other, Opened), Other =@= Literal ), length(Opened, Depth), Depth < 4,
    (   \+ asp_world_way(Literal, _, _)
    ->  Reason = unchanging(Literal)
    ;   copy_term(Literal, Asked),
        asp_world_way(Literal, Way, Needed),
        asp_world_clash(Needed, States, Clash),
        ( Reason = needs(Literal, Way, Clash) ; asp_world_cause(Clash, States, [Asked|Opened], Reason) )
    ).

% Way could make the literal true, if these hold. Where a grid's things can go is not followed up.
asp_world_way(\+ Fact, Way, Needed) :- !,
    ( asp_world_effect(del, Fact, Way, Needed) ; asp_world_clause(Fact, Body), Body \== true, Way = rule, Needed = [] ).
asp_world_way(Fact, Way, Needed) :- asp_world_effect(add, Fact, Way, Needed).
asp_world_way(Fact, rule, Needed) :-
    asp_world_clause(Fact, Body), Body \== true,
    (   asp_world_actions(_), asp_member(Fact, [near(_, _, _), outside(_, _), together(_, _), alone(_)])
    ->  Needed = []
    ;   asp_world_conditions(Body, _, Needed)
    ).

asp_world_effect(Kind, Fact, Action, Needed) :-
    asp_world_actions(_), !,
    asp_world_stored(Fact, Stored),
    (   asp_world_clause(now(Label), Stored), Effect =.. [Kind, now(Label)]
    ;   asp_world_clause(placed(Label, _, _), Stored), Effect =.. [Kind, near(Label, _, _)]
    ;   asp_world_clause(placed(Label, _, _), Stored), asp_member(Kind-Effect, [del-vanish(Label), add-become(_, Label)])
    ;   asp_world_clause(placed(_, X, Y), Stored), ( clause(anchor(X, Y), Stored) ; clause(anchor(0, 0), true) ),
        asp_member(Effect, [move(_, _), turn(_)])
    ),
    asp_world_clause(Effect, Body),
    asp_world_conditions(Body, does(Action), Needed).
asp_world_effect(Kind, Fact, Action, Needed) :-
    asp_world_stored(Fact, Stored),
    once(( asp_world_clause(now(Own), Stored) ; Own = Stored )),
    Effect =.. [Kind, Own],
    asp_world_clause(Effect, Body),
    asp_world_conditions(Body, applied(Action), Conditions),
    asp_world_clause(possible(Action), Preconditions),
    asp_world_literals([Preconditions|Conditions], Needed).

asp_world_conditions(Body, Taken, Conditions) :-
    asp_world_literals(Body, Literals),
    ( nonvar(Taken), lists:selectchk(Taken, Literals, Rest) -> true ; Rest = Literals ),
    apply:exclude(subsumes_term(did(_)), Rest, Conditions).
