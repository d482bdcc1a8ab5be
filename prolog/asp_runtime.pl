% ---- clingo's terms, arithmetic and aggregates. The same in every program that pysym exports. ----
%
% A string is a quoted atom ('Red apple'), unless it reads as a name ("red"). A tuple is (a,b,c),
% ''(a) or ''(); one in the last place of another has braces, as in (a,{b,c}).

%!  asp(+Comparison) is nondet.
%
%   Comparison holds in clingo. The right side of = is ground, and the left is solved for.

asp(Pattern = Term) :- !,
    (   ground(Pattern)
    ->  asp_value(Pattern, Value), asp_match(Term, Value)
    ;   asp_value(Term, Value), asp_match(Pattern, Value)
    ).
asp(Comparison) :-
    Comparison =.. [Operator, Left, Right],
    asp_value(Left, A), asp_value(Right, B),
    (   integer(A), integer(B)
    ->  compare(Order, A, B)
    ;   asp_key(A, KeyA), asp_key(B, KeyB), compare(Order, KeyA, KeyB)
    ),
    asp_order(Operator, Order).

asp_order(<, <).
asp_order(>, >).
asp_order(=<, Order) :- Order \== (>).
asp_order(>=, Order) :- Order \== (<).
asp_order(\=, Order) :- Order \== (=).

% Undefined arithmetic has no value, and an interval has several.
asp_value(Term, Value) :- \+ compound(Term), !, Value = Term.
asp_value(Term, Value) :-
    compound_name_arguments(Term, Name, Arguments),
    asp_values(Arguments, Values),
    asp_apply(Name, Values, Value).

asp_values([], []).
asp_values([Term|Terms], [Value|Values]) :- asp_value(Term, Value), asp_values(Terms, Values).

asp_apply({}, [A], Value) :- !, ( A = (_, _) -> Value = {A} ; Value = A ).
asp_apply(-, [A], Value) :- \+ integer(A), !,
    ( A = -(B) -> Value = B ; asp_function(A, _, _), Value = -(A) ).
asp_apply(.., [A, B], Value) :- !, integer(A), integer(B), system:between(A, B, Value).
asp_apply(Name, Values, Value) :- asp_operation(Name, Values, Expression, Defined), !,
    \+ ( asp_member(A, Values), \+ integer(A) ),
    asp_defined(Defined),
    asp_integer(Expression, Value).
asp_apply(Name, Values, Value) :- compound_name_arguments(Value, Name, Values).

asp_operation(+, [A, B], A + B, always).
asp_operation(-, [A, B], A - B, always).
asp_operation(-, [A], -A, always).
asp_operation(*, [A, B], A * B, always).
asp_operation(/, [A, B], A // B, divisor(B)).
asp_operation(\, [A, B], A rem B, divisor(B)).
asp_operation(**, [A, B], min(1, max(0, B + 1)) * A ^ max(0, min(B, 32 + B mod 2)), power(A, B)).
asp_operation(&, [A, B], A /\ B, always).
asp_operation(?, [A, B], A \/ B, always).
asp_operation(^, [A, B], A xor B, always).
asp_operation(~, [A], \A, always).
asp_operation('||', [A], abs(A), always).

asp_defined(always).
asp_defined(divisor(B)) :- B =\= 0.
asp_defined(power(A, B)) :- ( A =\= 0 -> true ; B >= 0 ).

asp_integer(Expression, Value) :-
    Integer is Expression,
    (   Integer >= -2147483648, Integer =< 2147483647
    ->  Value = Integer
    ;   throw(error(evaluation_error(int_overflow), context(_, 'clingo has 32-bit integers')))
    ).

asp_match(Pattern, Value) :- \+ compound(Pattern), !, Pattern = Value.
asp_match(..(A, B), Value) :- !,
    integer(Value), asp_value(A, Low), asp_value(B, High), asp_apply(.., [Low, High], Value).
asp_match(Term, Value) :- ground(Term), !, asp_value(Term, Own), Own == Value.
asp_match({A}, Value) :- !, Value \= (_, _), ( Value = {B} -> true ; B = Value ), asp_match(A, B).
asp_match(-(A), Value) :- !, asp_value(-(Value), B), asp_match(A, B).
asp_match(A + B, Value) :- !, ( ground(B) -> asp(A = Value - B) ; asp(B = Value - A) ).
asp_match(A - B, Value) :- !, ( ground(B) -> asp(A = Value + B) ; asp(B = A - Value) ).
asp_match(A * B, Value) :- !,
    ( ground(B) -> asp(0 = \(Value, B)), asp(A = Value / B) ; ground(A), asp_match(B * A, Value) ).
asp_match(Value, Value).

% Keys sort as clingo's terms do.
asp_key(Term, Key) :- integer(Term), !, Key = [1, Term].
asp_key('#inf', Key) :- !, Key = [0].
asp_key('#sup', Key) :- !, Key = [5].
asp_key(Term, Key) :-
    ( Term = -(Plain) -> Sign = 1 ; Plain = Term, Sign = 0 ),
    asp_function(Plain, Name, Arguments), !,
    length(Arguments, Arity),
    ( Arity =:= 0 -> Rank = 2 ; Rank = 4 ),
    asp_keys(Arguments, Keys),
    Key = [Rank, Sign, Arity, Name|Keys].
asp_key(Text, [3, Codes]) :- atom_codes(Text, Codes).

asp_keys([], []).
asp_keys([Term|Terms], [Key|Keys]) :- asp_key(Term, Key), asp_keys(Terms, Keys).

asp_function(Term, Term, []) :- atom(Term), !, asp_name(Term).
asp_function((A, B), '', Items) :- !, asp_items((A, B), Items).
asp_function(Term, Name, Arguments) :-
    compound(Term), compound_name_arguments(Term, Name, Arguments).

asp_items((A, B), [A|Items]) :- !, asp_items(B, Items).
asp_items(Last, [Item]) :- ( Last = {Item} -> true ; Item = Last ).

asp_name(Atom) :-
    Atom \== not,
    \+ sub_atom(Atom, _, _, _, '\0\'),  % split_string/4 would strip it
    system:split_string(Atom, '', '_', [Core]),
    system:string_code(1, Core, First), First >= 0'a, First =< 0'z,
    system:split_string(Core, '', 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_\'', [Other]),
    atom_length(Other, 0).

asp_member(Item, [First|Rest]) :- ( Item = First ; asp_member(Item, Rest) ).

%!  asp_aggregate(+Function, +Tuples, ?Value) is semidet.
%
%   Value is the aggregate over the set of Tuples, each of which is a list.

asp_aggregate(count, Tuples, Value) :- !, sort(Tuples, Set), length(Set, Count), Value = Count.
asp_aggregate(Function, Tuples, Value) :-
    sort(Tuples, Set),
    ( Function == min -> Start = '#sup' ; Function == max -> Start = '#inf' ; Start = 0 ),
    asp_fold(Set, Function, Start, Result),
    ( integer(Result) -> asp_integer(Result, Value) ; Value = Result ).

asp_fold([], _, Result, Result).
asp_fold([Tuple|Tuples], Function, Sofar, Result) :-
    ( Tuple = [Weight|_], asp_join(Function, Weight, Sofar, Next) -> true ; Next = Sofar ),
    asp_fold(Tuples, Function, Next, Result).

asp_join(sum, Weight, Sofar, Next) :- integer(Weight), Next is Sofar + Weight.
asp_join('sum+', Weight, Sofar, Next) :- integer(Weight), Next is Sofar + max(0, Weight).
asp_join(min, Weight, Sofar, Weight) :- asp(Weight < Sofar).
asp_join(max, Weight, Sofar, Weight) :- asp(Weight > Sofar).

asp_refuse(Kind, Culprit, Message) :-
    throw(error(existence_error(Kind, Culprit), context(_, Message))).

%!  asp_watch(+Module, +Indicators) is det.
%
%   Follow changes to these dynamic predicates. The first call after one drops the tables and runs
%   asp_check/0, which throws if clingo's answer cannot be given. In added facts and in goals,
%   "Red apple" is respelt, and a term that clingo does not have is an error.

asp_watch(Module, Indicators) :-
    context_module(Home),
    atom_concat('asp changes in ', Module, Key),
    \+ ( asp_member(Name/Arity, Indicators),
         functor(Head, Name, Arity),
         predicate_property(Module:Head, dynamic),
         predicate_property(Module:Head, implementation_module(Module)),
         \+ ( multifile(Module:Name/Arity),
              prolog_listen(Module:Name/Arity, Home:asp_changed(Key, Module), [name(asp_watch)]),
              Head =.. [_|Arguments],
              asp_plain(Arguments, Plain),
              wrap_predicate(Module:Head, asp_watch, Wrapped,
                             (   get_flag(Key, Version), nb_current(Key, Version), Plain
                             ->  Wrapped
                             ;   Home:asp_refresh(Key, Module), Home:asp_spelt(Head, Spelt),
                                 ( Spelt == Head -> Wrapped ; Spelt )
                             )) ) ),
    asp_changed(Key, Module, loaded, _).

asp_plain([], true).
asp_plain([A|Rest], (( var(A) -> true ; atom(A) -> true ; integer(A) ), Plain)) :-
    asp_plain(Rest, Plain).

asp_changed(Key, Module, Action, Clause) :-
    get_flag(Key, Version), Next is Version + 1, set_flag(Key, Next),
    (   ( Action == assertz ; Action == asserta ), system:clause(Module:Fact, true, Clause)
    ->  ( ground(Fact) -> true ; asp_refuse(asp_term, Fact, 'a fact must be ground') ),
        (   Module:asp_constant(Name), ( Fact = -(Atom) -> true ; Atom = Fact ), asp_has(Atom, Name)
        ->  asp_refuse(asp_term, Name, 'it is a #const: write its value')
        ;   asp_spelt(Fact, Spelt)
        ),
        ( Spelt == Fact -> true ; system:erase(Clause), assertz(Module:Spelt) )
    ;   true
    ).

asp_has(Term, Name) :- compound(Term), arg(_, Term, A), ( A == Name ; asp_has(A, Name) ).

asp_refresh(Key, Module) :-
    get_flag(Key, Version),
    (   nb_current(Key, Version)
    ->  true
    ;   nb_setval(Key, Version),
        abolish_module_tables(Module),
        catch(\+ Module:asp_check, Error, ( nb_setval(Key, stale), throw(Error) ))
    ).

asp_spelt(Term, Spelt) :- system:string(Term), !,
    atom_string(Atom, Term),
    ( ( asp_name(Atom) ; Atom == '#inf' ; Atom == '#sup' ) -> Spelt = Term ; Spelt = Atom ).
asp_spelt(Term, Term) :- ( var(Term) ; atom(Term) ), !.
asp_spelt(Term, Spelt) :- integer(Term), !, asp_integer(Term, Spelt).
asp_spelt(Term, Spelt) :-
    compound(Term),
    compound_name_arguments(Term, Name, Arguments),
    (   Term = -(A)
    ->  ( var(A) ; A \= -(_), asp_function(A, _, _) )
    ;   Name == ',' ; Name == {} ; Name == '' ; asp_name(Name) ; sub_atom(Name, _, _, _, '\'')
    ), !,
    asp_all_spelt(Arguments, Others),
    compound_name_arguments(Spelt, Name, Others).
asp_spelt(Term, _) :-
    asp_refuse(asp_term, Term, 'clingo has integers, names, strings, tuples and functions').

asp_all_spelt([], []).
asp_all_spelt([Term|Terms], [Spelt|Rest]) :- asp_spelt(Term, Spelt), asp_all_spelt(Terms, Rest).
