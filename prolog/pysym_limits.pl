:- module(pysym_limits, [costly/5, oversized/5]).

/** <module> What becomes of a call that passes a limit

It is tried again with a far larger limit, unless it is seen to loop. Each predicate and mode, and
each run of a theory, has an account that bounds what such calls may cost in all.
*/

:- set_module(base(system)).

:- dynamic spent/3.

%   allowance(?Kind, ?Amount): what one account may spend. More finds more answers, and slows down
%   the tasks in which calls really do not end.

allowance(failed_retries, 2).
allowance(retries, 500 000 000).                % inferences, in retries that end
allowance(waste, 5 000 000).                    % inferences, in first tries that do not
allowance(cells, 1 000 000).                    % in answers larger than the usual limit

limit(wary, 5 000).                             % a first try, once calls have got stuck
limit(tracing, 30 000).                         % the search for a loop
limit(answers, 300).                            % so many suggest that they never end

%!  costly(+Budget, :Goal, +Search, +Limit-Why, -Status) is det.
%
%   Goal has passed Limit, or run out of stack. If Status is stuck the cause is noted, and a
%   predicate that wastes too much throws.

costly(budget(theory(_), Limit, Limit), _, _, _, stuck) :- !.
costly(budget(shares(_), Limit, Limit), _, _, _, stuck) :- !.
costly(Budget, Goal, Search, Limit-Why, Status) :-
    Budget = budget(Account, Usual, _),
    (   Why == stack
    ->  Outcome = stuck(stack), spend(Account, waste, 2 000 000)
    ;   loops(Search)
    ->  Outcome = stuck(loop), spend(Account, waste, Limit)
    ;   Limit < Usual, affords(Account, waste),
        pysym_calls:attempt(Goal, Usual, Outcome), Outcome \= stuck(_)
    ->  true
    ;   retry(Budget, Goal, Search, Outcome),
        ( Outcome = stuck(_) -> spend(Account, waste, Usual) ; true )
    ),
    ( Outcome = stuck(Cause) -> Status = stuck, stuck(Account, Cause) ; Status = Outcome ).

retry(budget(Account, Usual, Most), Goal, Search, Outcome) :-
    (   affords(Account, failed_retries), affords(Account, retries)
    ->  ( prolific(Search, Usual) -> Limit is 10 * Usual ; Limit = Most ),
        statistics(inferences, Before),
        pysym_calls:attempt(Goal, Limit, Outcome),
        statistics(inferences, After),
        ( Outcome = stuck(_) -> spend(Account, failed_retries, 1) ; spend(Account, retries, After - Before) )
    ;   Outcome = stuck(inferences)
    ).

stuck(Account, Cause) :-
    cause_text(Cause, Text),
    (   Account = call(_, _), \+ affords(Account, waste)
    ->  throw(refused(Text))
    ;   note(Text),
        limit(wary, Limit),
        retractall(pysym_calls:first_limit(Account, _)),
        assertz(pysym_calls:first_limit(Account, Limit))
    ).

cause_text(loop, "it calls itself without end, past any limit on inferences").
cause_text(stack, "it passed the limit on Prolog's stack").
cause_text(inferences, "it passed the limit on inferences").

note(Text) :-
    ( pysym_calls:gap(Text) -> true ; assertz(pysym_calls:gap(Text)) ).

%!  oversized(+Budget, +Inputs, +Row, +Cells, -Kept) is det.
%
%   Row is larger than Cells. It is kept unless it grew from a term that was itself larger than the
%   examples' terms, which is how a recursion explodes.

oversized(budget(Account, _, _), Inputs, Row, Cells, Kept) :-
    '$term_size'(Row, _, Size),
    '$term_size'(Inputs, _, Given),
    (   ( Given =< Cells / 2 ; Size =< Given ),
        affords(Account, cells)
    ->  spend(Account, cells, Size),
        Kept = true
    ;   note("it passed the limit on the size of a term"),
        Kept = false
    ).

affords(Account, Kind) :-
    allowance(Kind, Allowance),
    \+ ( spent(Account, Kind, Spent), Spent >= Allowance ).

spend(Account, Kind, Amount) :-
    ( retract(spent(Account, Kind, Before)) -> true ; Before = 0 ),
    After is Before + Amount,
    assertz(spent(Account, Kind, After)).

prolific(Search, Inferences) :-
    limit(answers, Many),
    Count = count(0),
    \+ \+ pysym_calls:attempt(( Search, arg(1, Count, N), succ(N, Next), nb_setarg(1, Count, Next), Next >= Many ),
                              Inferences, true).

% Prolog's own search reaches a goal that is a variant of one of its ancestors, and so never ends.
loops(Search) :-
    limit(tracing, Limit),
    catch(( \+ \+ pysym_calls:attempt(( pysym_limits:follow(Search, user, []), fail ), Limit, _), fail ),
          Ball, Ball == pysym_loop).

follow(Goal, Module, _) :- var(Goal), !,
    call(Module:Goal).
follow(Module:Goal, _, Ancestors) :- !,
    follow(Goal, Module, Ancestors).
follow((A, B), Module, Ancestors) :- !,
    follow(A, Module, Ancestors),
    follow(B, Module, Ancestors).
follow(once(Goal), Module, Ancestors) :- !,
    once(follow(Goal, Module, Ancestors)).
follow(\+ Goal, Module, Ancestors) :- !,
    \+ follow(Goal, Module, Ancestors).
follow((A ; B), Module, Ancestors) :- A \= (_ -> _), A \= (_ *-> _), !,
    ( follow(A, Module, Ancestors) ; follow(B, Module, Ancestors) ).
follow(Goal, Module, Ancestors) :-
    (   traceable(Module:Goal, Home)
    ->  variant_sha1(Home:Goal, Key),
        ( memberchk(Key, Ancestors) -> throw(pysym_loop) ; true ),
        clause(Home:Goal, Body),
        follow(Body, Home, [Key|Ancestors])
    ;   call(Module:Goal)
    ).

traceable(Module:Goal, Home) :-
    predicate_property(Module:Goal, number_of_rules(Rules)), Rules > 0,
    predicate_property(Module:Goal, implementation_module(Home)),
    module_property(Home, class(user)),
    \+ ( '$member'(Property, [tabled, ssu, transparent]), predicate_property(Module:Goal, Property) ),
    functor(Goal, Name, Arity),
    functor(Head, Name, Arity),
    \+ ( clause(Home:Head, Body), pysym_program:part(Body, Part), Part == ! ).
