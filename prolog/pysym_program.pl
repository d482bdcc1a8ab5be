:- module(pysym_program,
          [own_predicate/1, program_module/1, local_predicate/1, calls/2, program_rule/3, part/2]).

/** <module> The predicates of the user's program, and which of them calls which */

:- set_module(base(system)).
:- use_module(pysym_guard, [own_file/1]).

%   hook(?Module:Indicator): it was there before the program, which may add to it but does not own it.

:- dynamic hook/1.
:- initialization(forall(( program_module(Module), current_predicate(Module:Name/Arity) ),
                         assertz(hook(Module:Name/Arity)))).

%   own_predicate(?Indicator): the program defines it, in user or in a module that user imports from.

own_predicate(Name/Arity) :-
    current_predicate(user:Name/Arity),
    \+ hook(user:Name/Arity),
    \+ sub_atom(Name, 0, _, _, '$'),
    \+ sub_atom(Name, 0, _, _, '__aux_'),
    functor(Head, Name, Arity),
    predicate_property(user:Head, implementation_module(Module)),
    program_module(Module),
    \+ ( predicate_property(user:Head, file(File)), own_file(File) ).

program_module(Module) :-
    current_module(Module),
    module_property(Module, class(user)),
    \+ sub_atom(Module, 0, _, _, pysym).

local_predicate(Module:Head) :-
    program_module(Module),
    current_predicate(_, Module:Head),
    functor(Head, Name, Arity),
    \+ sub_atom(Name, 0, _, _, '$'),
    \+ hook(Module:Name/Arity),
    \+ predicate_property(Module:Head, imported_from(_)),
    \+ predicate_property(Module:Head, foreign).

%!  dependants(+Targets, -Found) is det.
%
%   The predicates that call a target, directly or not, and the targets that are called or defined.

dependants(Targets, Found) :-
    findall(Callee-Caller, ( calls(Caller, Callee), Caller \= pos/_, Caller \= neg/_ ), All),
    sort(All, Calls),
    callers(Targets, Calls, [], Callers),
    findall([Codes, Arity],
            (   (   '$member'(Name/Arity, Callers), own_predicate(Name/Arity)
                ;   '$member'(Name/Arity, Targets), functor(Head, Name, Arity),
                    once(( memberchk(Name/Arity-_, Calls) ; own_predicate(Name/Arity), clause(user:Head, _) ))
                ),
                atom_codes(Name, Codes)
            ),
            Found).

callers([], _, Found, Found).
callers([Callee|Rest], Calls, Seen, Found) :-
    findall(Caller, ( '$member'(Callee-Caller, Calls), \+ memberchk(Caller, Seen) ), New),
    '$append'(New, Rest, Next),
    '$append'(New, Seen, More),
    callers(Next, Calls, More, Found).

calls(Name/Arity, Callee) :-
    program_rule(Module, Head, Body),
    functor(Head, Name, Arity),
    callee(Body, 0, Module, Body, Callee).

program_rule(Module, Head, Body) :-
    local_predicate(Module:Head),
    \+ predicate_property(Module:Head, number_of_rules(0)),
    clause(Module:Head, Body),
    Body \== true.

% A goal that is known only when it runs may be any term that the clause or its callers' facts name.
callee(Goal, _, _, Body, Name/Arity) :- var(Goal), !,
    (   part(Body, Part)
    ;   part(Body, Source), callable(Source), functor(Source, Fact, N), own_predicate(Fact/N),
        functor(Row, Fact, N), clause(user:Row, true), arg(_, Row, Part)
    ),
    callable(Part),
    named(Part, Name/Arity).
callee(Inner:Goal, Extra, Module, Body, Callee) :- !,
    ( atom(Inner) -> callee(Goal, Extra, Inner, Body, Callee) ; callee(Goal, Extra, Module, Body, Callee) ).
callee(_^Goal, Extra, Module, Body, Callee) :- !,
    callee(Goal, Extra, Module, Body, Callee).
callee(Lambda, _, Module, Body, Callee) :- Lambda = >>(_, Goal), !,
    callee(Goal, 0, Module, Body, Callee).
callee(Goal, Extra, Module, Body, Callee) :-
    callable(Goal),
    functor(Goal, Name, Given),
    Arity is Given + Extra,
    functor(Head, Name, Arity),
    (   Callee = Name/Arity
    ;   compound(Goal),
        (   predicate_property(Module:Head, meta_predicate(Modes))
        ->  arg(Position, Goal, Argument), arg(Position, Modes, Mode), extra_arguments(Mode, More),
            callee(Argument, More, Module, Body, Callee)
        ;   \+ predicate_property(Module:Head, number_of_rules(0)),
            calls_a_variable(Module:Head),
            arg(_, Goal, Argument), part(Argument, Part), callable(Part), named(Part, Callee)
        )
    ).

extra_arguments(Mode, Mode) :- integer(Mode).
extra_arguments(^, 0).
extra_arguments(//, 2).
extra_arguments(:, 0).

calls_a_variable(Module:Head) :-
    predicate_property(Module:Head, implementation_module(Home)),
    program_module(Home),
    clause(Home:Head, Body), part(Body, Call), compound(Call),
    predicate_property(Home:Call, meta_predicate(Modes)),
    arg(Position, Modes, Mode), integer(Mode), arg(Position, Call, Goal), var(Goal), !.

named(Term, Name/Arity) :-
    functor(Term, Name, Given),
    Most is Given + 4,
    between(Given, Most, Arity).

part(Term, Term) :- nonvar(Term).
part(Term, Part) :- compound(Term), arg(_, Term, Argument), part(Argument, Part).
