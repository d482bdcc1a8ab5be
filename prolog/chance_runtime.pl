
% ---- Laws of chance. A state is a list of facts, and an action is its number. ----
%
% The laws are tried in the order of their numbers, and the first that applies to a subject draws
% its result. next(F) is the state as it has been drawn so far. ends and reward come last.

:- dynamic((law/4, prevented/2, does/1, next/1)).

%!  next_state(+State, ?Action, -Next, -Probability) is nondet.
%
%   Action leads from State to the sorted state Next with that probability, the likeliest first.

next_state(State, Action, Next, Probability) :-
    chance_outcomes(State, Action, Outcomes),
    findall(After-P, asp_member(o(After, _, _)-P, Outcomes), Pairs),
    chance_likeliest(Pairs, Next, Probability).

%!  next_state(+State, ?Action, -Next) is nondet.
%
%   Action may lead from State to Next.

next_state(State, Action, Next) :- next_state(State, Action, Next, _).

%!  transition(+State, ?Action, -Next, -Reward, -Ends, -Probability) is nondet.
%
%   The same, with the reward, and with Ends as yes if the episode then ends and no if not.

transition(State, Action, Next, Reward, Ends, Probability) :-
    chance_outcomes(State, Action, Outcomes),
    chance_likeliest(Outcomes, o(Next, Ends, Reward), Probability).

%!  plan(+State, +Goal, -Actions) is semidet.
%
%   Actions are the fewest that can lead, with luck, to a state that has the facts of Goal: one
%   fact, a conjunction or a list, in which \+ negates.

plan(State, Goal, Actions) :- chance_search(State, Goal, found(Actions)).

%!  why_unreachable(+State, +Goal, -Reason) is semidet.
%
%   No luck leads to Goal. Reason is never(Literals): these, one part of the goal or else all of
%   it, hold together in no state that can be reached.

why_unreachable(State, Goal, Reason) :-
    chance_search(State, Goal, exhausted(States)),
    (   chance_part(Goal, Part), \+ ( asp_member(Each, States), chance_holds(Part, Each) )
    ->  Reason = never([Part])
    ;   ( is_list(Goal) -> Reason = never(Goal) ; Reason = never([Goal]) )
    ).

chance_outcomes(State, Action, Outcomes) :-
    error:must_be(list, State), error:must_be(ground, State),
    asp_all_spelt(State, Spelt),
    sort(Spelt, Facts),
    asp_world_actions(Actions),
    asp_member(Action, Actions),
    findall(Outcome, chance_step(Facts, Action, Outcome), Outcomes).

chance_step(State, Action, o(Next, Ends, Reward)-Probability) :-
    chance_draw([does(Action)|State], 0, [], State, Next, P),
    chance_ask([does(Action)|State], Next, Laws, _),
    chance_last(Laws, ends, no, Ends, Q),
    chance_last(Laws, reward, 0, Amount, R),
    ( number(Amount) -> Reward = Amount ; atom_number(Amount, Reward) ),
    Probability is P * Q * R.

chance_likeliest(Pairs, Key, Probability) :-
    keysort(Pairs, Sorted),
    pairs:group_pairs_by_key(Sorted, Groups),
    findall(P-Each, ( asp_member(Each-Ps, Groups), lists:sum_list(Ps, Sum), P is float(Sum) ), Totals),
    sort(1, @>=, Totals, Ranked),
    asp_member(Probability-Key, Ranked).

% The laws that apply, and the results that are prevented, with these facts asserted for a moment.
chance_ask(Given, Now, Laws, Stops) :-
    findall(Stored, ( ( asp_member(Fact, Given) ; asp_member(F, Now), Fact = next(F) ),
                      chance_stored(Fact, Stored) ), Facts),
    setup_call_cleanup(
        forall(asp_member(Fact, Facts), assertz(Fact)),
        ( findall(law(N, S, R, P), law(N, S, R, P), Found), findall(S-R, prevented(S, R), Stops) ),
        forall(asp_member(Fact, Facts), once(retract(Fact)))),
    sort(Found, Laws).

% A fact that no rule tests is not stored. One whose name Prolog has is stored with an underscore.
chance_stored(Fact, Stored) :-
    Fact =.. [Name|Arguments],
    atom_concat(Name, '_', Own),
    Renamed =.. [Own|Arguments],
    once(( asp_member(Stored, [Renamed, Fact]),
           functor(Stored, Found, Arity), current_predicate(Found/Arity), predicate_property(Stored, dynamic) )).

chance_draw(Given, From, Drawn, Now, Next, Probability) :-
    chance_ask(Given, Now, Laws, Stops),
    (   asp_member(law(N, Subject, _, _), Laws), ( Drawn == [] ; N >= From ),
        \+ asp_member(Subject, [ends, reward|Drawn])
    ->  chance_result(Laws, N, Subject, Subject, Result, P),
        (   ( Result == Subject ; asp_member(Subject-Result, Stops) )
        ->  After = Now
        ;   ordsets:ord_del_element(Now, Subject, Rest),
            ( Result == none -> After = Rest ; ordsets:ord_add_element(Rest, Result, After) )
        ),
        chance_draw(Given, N, [Subject|Drawn], After, Next, Q),
        Probability is P * Q
    ;   Next = Now, Probability = 1
    ).

chance_last(Laws, Subject, Default, Result, Probability) :-
    (   asp_member(law(N, Subject, _, _), Laws)
    ->  chance_result(Laws, N, Subject, Default, Result, Probability)
    ;   Result = Default, Probability = 1
    ).

% What the shares leave of 1000 goes to the default. If they come to more, they are scaled down.
chance_result(Laws, N, Subject, Default, Result, Probability) :-
    findall(Each, asp_member(law(N, Subject, _, Each), Laws), Shares),
    lists:sum_list(Shares, Sum),
    ( asp_member(law(N, Subject, Result, Share), Laws) ; Result = Default, Share is 1000 - Sum ),
    Share > 0,
    Probability is Share rdiv max(Sum, 1000).

chance_search(State, Goal, Result) :-
    asp_all_spelt(State, Spelt), sort(Spelt, Start),
    system:trie_new(Seen), system:trie_insert(Seen, no-Start),
    chance_layers([no-Start-[]], Seen, [], Goal, Found),
    Result = Found.

chance_layers([], _, States, _, exhausted(States)) :- !.
chance_layers(Layer, _, _, Goal, found(Actions)) :-
    asp_member(_-State-Path, Layer), chance_holds(Goal, State), !,
    lists:reverse(Path, Actions).
chance_layers(_, _, States, _, _) :- length(States, Count), Count > 20000, !,
    throw(error(resource_error(states), context(_, '20,000 states hold no plan: try pysym play'))).
chance_layers(Layer, Seen, States, Goal, Found) :-
    findall(Ends-Next-[Action|Path],
            ( asp_member(no-State-Path, Layer), transition(State, Action, Next, _, Ends, _),
              system:trie_insert(Seen, Ends-Next) ),
            Later),
    findall(State, ( asp_member(_-State-_, Layer) ; asp_member(State, States) ), More),
    chance_layers(Later, Seen, More, Goal, Found).

chance_holds(Goal, State) :- is_list(Goal), !, chance_all(Goal, State).
chance_holds((A, B), State) :- !, chance_all([A, B], State).
chance_holds(\+ Goal, State) :- !, \+ chance_holds(Goal, State).
chance_holds(Goal, _) :- Goal =.. [Sign, _, _], asp_member(Sign, [=, \=, <, >, =<, >=]), !, asp(Goal).
chance_holds(Goal, State) :- asp_member(Goal, State).

chance_all([], _).
chance_all([Goal|Goals], State) :- chance_holds(Goal, State), chance_all(Goals, State).

chance_part(Goal, Part) :- is_list(Goal), !, asp_member(Each, Goal), chance_part(Each, Part).
chance_part((A, B), Part) :- !, chance_part([A, B], Part).
chance_part(Goal, Goal) :- \+ ( Goal =.. [Sign, _, _], asp_member(Sign, [=, \=, <, >, =<, >=]) ).
