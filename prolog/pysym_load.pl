:- module(pysym_load, [load_source/4, forbid_halt/1, problem_text/2]).

/** <module> Load a program so that its faults are errors

consult/1 prints a syntax error and carries on, obeys halt/0, and is five times slower on facts.
This loader throws pysym(Where, Problem) instead, where Where is File:Line. It uses built-ins
only, since loading a library would cost more than most tasks take.
*/

:- meta_predicate load_source(+, +, +, 2).

%!  load_source(+Name, +Text, +Module, :Directive) is det.
%
%   Add the clauses of Text to Module. Declarations are obeyed here. Each other directive, and
%   each clause for another module, goes to call(Directive, Module, Goal).

load_source(Name, Text, Module, Directive) :-
    setup_call_cleanup(
        open_string(Text, In),
        catch(load_terms(In, Module, Directive, Later), Error, rethrow(Error, Name, In)),
        close(In)),
    forall('$member'(Goal, Later),
           catch(call(Directive, Module, Goal), Late, throw(pysym(Name, Late)))).

rethrow(pysym(Where, Problem), _, _) :- !,
    throw(pysym(Where, Problem)).
rethrow(error(syntax_error(What), stream(_, Line, _, _)), Name, _) :- !,
    throw(pysym(Name:Line, error(syntax_error(What), _))).
rethrow(Error, Name, In) :-
    line_count(In, Line),
    throw(pysym(Name:Line, Error)).

%!  forbid_halt(+Module) is det.
%
%   In Module, halt/0 and halt/1 throw instead of ending the process.

forbid_halt(Module) :-
    forall('$member'(Halt, [halt, halt(_)]),
           ( redefine_system_predicate(Module:Halt),
             assertz(Module:(Halt :- throw(halt_called))) )).

load_terms(In, Module, Directive, Later) :-
    read_term(In, Term, [module(Module)]),
    (   Term == end_of_file
    ->  Later = []
    ;   load_term(Term, Module, Directive, Later, Rest),
        load_terms(In, Module, Directive, Rest)
    ).

load_term(Term, _, _, _, _) :- var(Term), !,
    throw(error(instantiation_error, _)).
load_term((:- initialization(Goal)), _, _, [Goal|Later], Later) :- !.
load_term((:- Goal), Module, Directive, Later, Later) :- !,
    obey(Goal, Module, Directive).
load_term((?- Goal), Module, Directive, Later, Later) :- !,
    obey(Goal, Module, Directive).
load_term((Head --> Body), Module, Directive, Later, Rest) :- !,
    dcg_translate_rule((Head --> Body), Clause),
    load_term(Clause, Module, Directive, Later, Rest).
load_term(Clause, Module, Directive, Later, Later) :-
    ( Clause = (Head :- _) -> true ; Clause = (Head => _) -> true ; Head = Clause ),
    (   ( Head = _:_ ; Head = (_, _) )
    ->  call(Directive, Module, assertz(Clause))
    ;   functor(Head, Name, Arity), sub_atom(Name, 0, 1, _, '$')
    ->  throw(built_in(Name/Arity))
    ;   catch(assertz(Module:Clause), error(permission_error(_, _, _), _),
              ( take_over(Head, Module), assertz(Module:Clause) ))
    ).

% As in consult/1, a program may have its own version of any built-in outside ISO.
take_over(Head, Module) :-
    (   predicate_property(system:Head, iso)
    ->  functor(Head, Name, Arity),
        throw(built_in(Name/Arity))
    ;   redefine_system_predicate(Module:Head)
    ).

obey(Goal, _, _) :- var(Goal), !,
    throw(error(instantiation_error, _)).
obey(Goal, _, _) :- needless(Goal), !.
obey(dynamic(Specs), Module, _) :- !,
    forall(declared(Specs, Name/Arity),
           ( functor(Head, Name, Arity),
             (   predicate_property(system:Head, system), \+ predicate_property(Module:Head, dynamic)
             ->  take_over(Head, Module)
             ;   true
             ),
             dynamic(Module:Name/Arity) )).
obey(table(Specs), Module, _) :- forall(declared(Specs, Spec), plain_indicator(Spec)), !,
    obey(dynamic(Specs), Module, _),
    table(Module:Specs).
obey(op(Priority, Type, Name), Module, _) :- atom(Name), !,
    op(Priority, Type, Module:Name).
obey(Goal, Module, Directive) :-
    call(Directive, Module, Goal).

needless(discontiguous(_)).
needless(encoding(_)).
needless(module(_, _)).
needless(multifile(_)).
needless(style_check(_)).

plain_indicator(Name/Arity) :- atom(Name), integer(Arity).

declared(Specs, _) :- var(Specs), !, throw(error(instantiation_error, _)).
declared((A, B), Spec) :- !, ( declared(A, Spec) ; declared(B, Spec) ).
declared([A|B], Spec) :- !, ( declared(A, Spec) ; declared(B, Spec) ).
declared(Spec, Spec) :- Spec \== [].

%!  problem_text(+Error, -Text) is det.
%
%   Text says what went wrong, and where if that is known.

problem_text(pysym(Where, Problem), Text) :- !,
    problem_text(Problem, Cause),
    format(string(Text), "~w: ~w", [Where, Cause]).
problem_text(halt_called, "halt is not allowed here") :- !.
problem_text(built_in(Indicator), Text) :- !,
    format(string(Text), "~q is built into Prolog and cannot be defined; rename it", [Indicator]).
problem_text(refused(Text), Text) :- !.
problem_text(error(existence_error(procedure, _:Indicator), _), Text) :- !,
    format(string(Text), "unknown predicate ~q", [Indicator]).
problem_text(error(resource_error(_), _), "Prolog ran out of stack") :- !.
problem_text(error(Formal, _), Text) :- !,
    system_message(error(Formal, _), Text).
problem_text(Ball, Text) :-
    format(string(Text), "uncaught exception ~q", [Ball]).

system_message(Error, Text) :-
    '$messages':translate_message(Error, Lines, []),
    with_output_to(string(Raw), print_message_lines(current_output, '', Lines)),
    normalize_space(string(Text), Raw).
